// RFC 5280 §4.2.1.10. pkijs's own check skips a root's constraints, lets a lower authority widen those of a higher
// one, and finds a directory name anywhere in a subject instead of at its start.
import type { OctetString } from "asn1js";
import { AltName, type GeneralName, NameConstraints, type RelativeDistinguishedNames } from "pkijs";
import { type Certificate, EXTENSIONS, extensionOf } from "./certificates.js";

/** The forms of a GeneralName, by their tags. */
const [EMAIL, DNS, DIRECTORY, URI, IP_ADDRESS] = [1, 2, 4, 6, 7];
const EMAIL_ATTRIBUTE = "1.2.840.113549.1.9.1";

type CertifiedName = Pick<GeneralName, "type" | "value">;

/** Whether every name of `certificate` lies within what `authority` may certify. */
export function isWithinConstraints(certificate: Certificate, authority: Certificate): boolean {
  const extension = extensionOf(authority, EXTENSIONS.nameConstraints);
  if (!extension) return true;
  const constraints = extension.parsedValue;
  if (!(constraints instanceof NameConstraints) || "parsingError" in constraints) return false;
  const { permittedSubtrees = [], excludedSubtrees = [] } = constraints;
  if ([...permittedSubtrees, ...excludedSubtrees].some(({ minimum, maximum }) => minimum || maximum !== undefined))
    return false;
  return namesOf(certificate).every((name) => {
    const [permitted = [], excluded = []] = [permittedSubtrees, excludedSubtrees].map((subtrees) =>
      subtrees.filter(({ base }) => base.type === name.type).map(({ base }) => liesIn(name, base)),
    );
    return (permitted.length === 0 || permitted.includes(true)) && excluded.every((lies) => lies === false);
  });
}

/** Whether `name` is the certificate's subject, or one of its alternative names. */
export function hasName(certificate: Certificate, name: GeneralName): boolean {
  return namesOf(certificate).some(({ type, value }) => {
    if (type !== name.type) return false;
    if (type === DIRECTORY) return value.isEqual(name.value);
    return typeof value === "string"
      ? value === name.value
      : String(new Uint8Array(value.toBER())) === String(new Uint8Array(name.value.toBER()));
  });
}

function namesOf(certificate: Certificate): CertifiedName[] {
  const { subject } = certificate.fields;
  const alternatives = extensionOf(certificate, EXTENSIONS.subjectAltName)?.parsedValue;
  const emails = subject.typesAndValues.filter(({ type }) => type === EMAIL_ATTRIBUTE);
  return [
    ...(subject.typesAndValues.length > 0 ? [{ type: DIRECTORY, value: subject }] : []),
    ...emails.map(({ value }) => ({ type: EMAIL, value: value.valueBlock.value })),
    ...(alternatives instanceof AltName ? alternatives.altNames : []),
  ];
}

/** `undefined` for a name that cannot be compared, which is then neither permitted nor clear of an exclusion. */
function liesIn({ type, value }: CertifiedName, { value: base }: CertifiedName): boolean | undefined {
  switch (type) {
    case DIRECTORY:
      return startsWith(value, base);
    case DNS:
      return base === "" || isHost(value, base) || isHost(value, `.${base}`);
    case EMAIL: {
      const at = value.lastIndexOf("@") + 1;
      if (at === 0) return undefined;
      if (!base.includes("@")) return isHost(value.slice(at), base);
      return base.startsWith(value.slice(0, at)) && isHost(value.slice(at), base.slice(at));
    }
    case URI: {
      const host = URL.canParse(value) ? new URL(value).hostname : "";
      return host === "" ? undefined : isHost(host, base);
    }
    case IP_ADDRESS:
      return isInNetwork(value, base);
    default:
      return undefined;
  }
}

function startsWith(name: RelativeDistinguishedNames, base: RelativeDistinguishedNames): boolean {
  return base.typesAndValues.every((part, at) => name.typesAndValues[at]?.isEqual(part));
}

/** A base that starts with a dot stands for every host below it. */
function isHost(host: string, base: string): boolean {
  return base.startsWith(".")
    ? host.toLowerCase().endsWith(base.toLowerCase())
    : host.toLowerCase() === base.toLowerCase();
}

/** `network` is an address followed by its mask. */
function isInNetwork(address: OctetString, network: OctetString): boolean {
  const [bytes, base] = [address.valueBlock.valueHexView, network.valueBlock.valueHexView];
  const differs = (byte: number, at: number): number => (byte ^ Number(base[at])) & Number(base[bytes.length + at]);
  return base.length === 2 * bytes.length && !bytes.some(differs);
}
