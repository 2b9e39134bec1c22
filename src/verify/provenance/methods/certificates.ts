// X.509 paths for time-stamp authorities. pkijs's own path builder is not used: it ignores path lengths, and it
// never ends on two certificates that sign each other, which a stranger's token may hold.
import { BitString } from "asn1js";
import { BasicConstraints, type Extension, ExtKeyUsage, Certificate as Fields } from "pkijs";
import { equalBytes, fromBase64, toUtf8 } from "../../../util/index.js";
import { rootParser } from "../roots.js";
import { schemeOf } from "./algorithms.js";
import { verifySignature } from "./signature.js";

const TIME_STAMPING = "1.3.6.1.5.5.7.3.8";
const ANY_PURPOSE = "2.5.29.37.0";
const KEY_USAGE = "2.5.29.15";
const EXTENDED_KEY_USAGE = "2.5.29.37";
const BASIC_CONSTRAINTS = "2.5.29.19";
/** Extensions that may be critical. The last two, subjectAltName and certificatePolicies, restrict nothing here. */
const UNDERSTOOD = [KEY_USAGE, EXTENDED_KEY_USAGE, BASIC_CONSTRAINTS, "2.5.29.17", "2.5.29.32"];
const SIGNS_CERTIFICATES = 0b100;
const PEM = /-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----/g;
const SEQUENCE = 0x30;

const NAME_PARTS: Record<string, string> = {
  "2.5.4.3": "CN",
  "2.5.4.6": "C",
  "2.5.4.7": "L",
  "2.5.4.8": "ST",
  "2.5.4.10": "O",
  "2.5.4.11": "OU",
  "1.2.840.113549.1.9.1": "emailAddress",
};

export interface Certificate {
  raw: Uint8Array;
  key: Uint8Array;
  /** As in `CN=TSA, O=Example`. */
  subject: string;
  fields: Fields;
}

export function parseCertificate(der: Uint8Array): Certificate {
  const raw = new Uint8Array(der);
  const fields = Fields.fromBER(raw);
  const parts = fields.subject.typesAndValues.map(
    ({ type, value }) => `${NAME_PARTS[type] ?? type}=${value.valueBlock.value}`,
  );
  const key = new Uint8Array(fields.subjectPublicKeyInfo.toSchema().toBER());
  return { raw, key, subject: parts.reverse().join(", "), fields };
}

export const tsaCertificates = rootParser("a certificate file", (file) => {
  const bytes = typeof file === "string" ? toUtf8(file) : file;
  const text = new TextDecoder().decode(bytes);
  const blocks = Array.from(text.matchAll(PEM), ([, base64 = ""]) => fromBase64(base64));
  if (blocks.length === 0 && bytes[0] !== SEQUENCE) {
    throw new Error(text.includes("-\0-\0") ? "it is UTF-16 text. Save it as UTF-8" : "it holds no PEM or DER one");
  }
  return (blocks.length > 0 ? blocks : [bytes]).map(parseCertificate);
});

/** RFC 3161 §2.3: time-stamping is the certificate's only purpose, and that is critical. */
export function isForTimeStamping(certificate: Certificate): boolean {
  const isCritical = extensionOf(certificate, EXTENDED_KEY_USAGE)?.critical === true;
  return isCritical && String(purposesOf(certificate)) === TIME_STAMPING;
}

export function isValidAt({ fields }: Certificate, time: number): boolean {
  return fields.notBefore.value.getTime() <= time && time <= fields.notAfter.value.getTime();
}

/** Breadth-first search for the trusted certificate nearest to `signer`, along a path that was valid at `time`. */
export async function findRoot(
  signer: Certificate,
  others: readonly Certificate[],
  trusted: readonly Certificate[],
  time: number,
): Promise<Certificate | undefined> {
  const unvisited = new Set([...trusted, ...others]);
  let level = [signer];
  for (let between = 0; level.length > 0; between++) {
    const root = level.find((certificate) => trusted.some(({ raw }) => equalBytes(raw, certificate.raw)));
    if (root) return root;
    const below = level.filter(({ fields }) => (fields.extensions ?? []).every(isUnderstood));
    level = [];
    for (const issuer of unvisited) {
      if (!isValidAt(issuer, time) || !mayIssue(issuer, between)) continue;
      if (!(await Promise.all(below.map((child) => issued(issuer, child)))).includes(true)) continue;
      level.push(issuer);
      unvisited.delete(issuer);
    }
  }
  return undefined;
}

async function issued(issuer: Certificate, { fields }: Certificate): Promise<boolean | undefined> {
  const { hash, saltLength } = schemeOf(fields.signatureAlgorithm);
  if (hash === undefined || !fields.issuer.isEqual(issuer.fields.subject)) return false;
  const signature = fields.signatureValue.valueBlock.valueHexView;
  return verifySignature({ key: issuer.key, hash, saltLength, data: fields.tbsView, signature });
}

/** `between` counts the authorities between this one and the signer. */
function mayIssue(issuer: Certificate, between: number): boolean {
  const constraints = extensionOf(issuer, BASIC_CONSTRAINTS)?.parsedValue;
  if (!(constraints instanceof BasicConstraints && constraints.cA)) return false;
  const longest = constraints.pathLenConstraint;
  const usage = extensionOf(issuer, KEY_USAGE);
  const bits = usage?.parsedValue instanceof BitString ? usage.parsedValue.valueBlock.valueHexView[0] : undefined;
  return (
    (usage === undefined || ((bits ?? 0) & SIGNS_CERTIFICATES) !== 0) &&
    (purposesOf(issuer)?.some((purpose) => purpose === TIME_STAMPING || purpose === ANY_PURPOSE) ?? true) &&
    (typeof longest !== "number" || between <= longest)
  );
}

/** The extended key usages. `undefined` if the certificate does not limit them. */
function purposesOf(certificate: Certificate): string[] | undefined {
  const extension = extensionOf(certificate, EXTENDED_KEY_USAGE);
  return extension && (extension.parsedValue instanceof ExtKeyUsage ? extension.parsedValue.keyPurposes : []);
}

function isUnderstood({ critical, extnID }: Extension): boolean {
  return !critical || UNDERSTOOD.includes(extnID);
}

function extensionOf({ fields }: Certificate, id: string): Extension | undefined {
  return fields.extensions?.find(({ extnID }) => extnID === id);
}
