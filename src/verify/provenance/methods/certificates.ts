// X.509 paths for time-stamp authorities. pkijs's own path builder is not used: it ignores path lengths, and it
// never ends on two certificates that sign each other, which a stranger's token may hold.
import { X509Certificate } from "node:crypto";
import { BasicConstraints, Certificate, type Extension } from "pkijs";
import { rootParser } from "../roots.js";

const TIME_STAMPING = "1.3.6.1.5.5.7.3.8";
const ANY_PURPOSE = "2.5.29.37.0";
const EXTENDED_KEY_USAGE = "2.5.29.37";
const BASIC_CONSTRAINTS = "2.5.29.19";
/** Key usage, other names and policies do not narrow a path that asks for no name and no policy. */
const UNDERSTOOD = [EXTENDED_KEY_USAGE, BASIC_CONSTRAINTS, "2.5.29.15", "2.5.29.17", "2.5.29.32"];
const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const SEQUENCE = 0x30;

export const tsaCertificates = rootParser("a certificate file", (file) => {
  const bytes = Buffer.from(file);
  const blocks = bytes.toString("latin1").match(PEM);
  if (blocks === null && bytes[0] !== SEQUENCE) {
    throw new Error(bytes.includes("-\0-\0") ? "it is UTF-16 text. Save it as UTF-8" : "it holds no PEM or DER one");
  }
  return (blocks ?? [bytes]).map((block) => new X509Certificate(block));
});

export function nameOf(certificate: X509Certificate): string {
  return JSON.stringify(certificate.subject?.split("\n").reverse().join(", ") ?? "");
}

/** RFC 3161 §2.3: time-stamping is the certificate's only purpose, and that is critical. */
export function isForTimeStamping(certificate: X509Certificate): boolean {
  const critical = extensionsOf(certificate).find(({ extnID }) => extnID === EXTENDED_KEY_USAGE)?.critical;
  return critical === true && String(certificate.keyUsage) === TIME_STAMPING;
}

export function isValidAt(certificate: X509Certificate, time: number): boolean {
  return Date.parse(certificate.validFrom) <= time && time <= Date.parse(certificate.validTo);
}

/** The trusted certificate nearest to `signer` on a path that held at `time`. Visits each certificate once. */
export function findRoot(
  signer: X509Certificate,
  others: readonly X509Certificate[],
  trusted: readonly X509Certificate[],
  time: number,
): X509Certificate | undefined {
  const unvisited = new Set([...trusted, ...others]);
  let level = [signer];
  for (let between = 0; level.length > 0; between++) {
    const root = level.find((certificate) => trusted.some(({ raw }) => raw.equals(certificate.raw)));
    if (root) return root;
    const below = level.filter((certificate) => extensionsOf(certificate).every(isUnderstood));
    level = [...unvisited].filter(
      (issuer) => below.some((child) => issued(issuer, child)) && isValidAt(issuer, time) && mayIssue(issuer, between),
    );
    for (const issuer of level) unvisited.delete(issuer);
  }
  return undefined;
}

function issued(issuer: X509Certificate, child: X509Certificate): boolean {
  return child.checkIssued(issuer) && child.verify(issuer.publicKey);
}

/** `between` counts the authorities between this one and the signer. */
function mayIssue(issuer: X509Certificate, between: number): boolean {
  const constraints = extensionsOf(issuer).find(({ extnID }) => extnID === BASIC_CONSTRAINTS)?.parsedValue;
  const longest = constraints instanceof BasicConstraints ? constraints.pathLenConstraint : undefined;
  const purposeFits = issuer.keyUsage?.some((purpose) => purpose === TIME_STAMPING || purpose === ANY_PURPOSE) ?? true;
  return issuer.ca && purposeFits && (typeof longest !== "number" || between <= longest);
}

function isUnderstood({ critical, extnID }: Extension): boolean {
  return !critical || UNDERSTOOD.includes(extnID);
}

function extensionsOf(certificate: X509Certificate): Extension[] {
  return Certificate.fromBER(new Uint8Array(certificate.raw)).extensions ?? [];
}
