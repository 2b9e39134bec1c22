// The path from a time-stamp's signer to a trusted certificate, by RFC 5280 §6. pkijs validates each path: its dates,
// its authorities and its policies. We add what pkijs lacks: path lengths, name constraints, unknown critical
// extensions, and a search that ends even if two certificates sign each other, as they may in a stranger's token.
import { BasicConstraints, CertificateChainValidationEngine, Extension, type Certificate as Fields } from "pkijs";
import { equalBytes } from "../../../util/index.js";
import { schemeOf } from "./algorithms.js";
import { type Certificate, EXTENSIONS, extensionOf, keyUsageOf } from "./certificates.js";
import { isWithinConstraints } from "./name-constraints.js";
import { verifySignature } from "./signature.js";

const SIGNS_CERTIFICATES = 0x0400;
/** Certificates of one name can form more paths than could ever be tried. No real authority's come near this. */
const MAX_SIGNATURES = 256;

/** Breadth-first search for the trusted certificate nearest to `signer`, along a path that was valid at `time`. */
export async function findRoot(
  signer: Certificate,
  others: readonly Certificate[],
  trusted: readonly Certificate[],
  time: number,
): Promise<Certificate | undefined> {
  const candidates = [...trusted, ...others.filter((other) => !isAmong(trusted, other))];
  const paths = [[signer]];
  let signatures = 0;
  for (const path of paths) {
    const top = path.at(-1) ?? signer;
    if (!isUnderstood(top)) continue;
    if (isAmong(trusted, top) && (await isValidPath(path, time))) return top;
    for (const issuer of candidates) {
      if (!top.fields.issuer.isEqual(issuer.fields.subject) || isAmong(path, issuer)) continue;
      if (++signatures > MAX_SIGNATURES) break;
      if (mayCertify(issuer, path) && (await hasSigned(issuer, top))) paths.push([...path, issuer]);
    }
  }
  return undefined;
}

/** `path` runs from the signer to a trusted certificate, and each has signed the one before it. */
async function isValidPath(path: Certificate[], time: number): Promise<boolean> {
  const chain = path.map((certificate, at) => forEngine(certificate, at === path.length - 1));
  // A signer that is itself trusted has no path.
  if (chain.length === 1) return true;
  const engine = new CertificateChainValidationEngine({
    trustedCerts: chain.slice(-1),
    certs: chain.slice(0, -1).reverse(),
    checkDate: new Date(time),
    findIssuer: async (child) => chain.slice(chain.indexOf(child) + 1).slice(0, 1),
  });
  return (await engine.verify()).result;
}

/** Leaves out the name constraints, which are checked already. An old root that does not say so is an authority. */
function forEngine(certificate: Certificate, isRoot: boolean): Fields {
  const { fields } = certificate;
  const extensions = (fields.extensions ?? []).filter(({ extnID }) => extnID !== EXTENSIONS.nameConstraints);
  const isImplied =
    fields.version === 0 ? isSelfIssued(certificate) : (keyUsageOf(certificate) ?? 0) & SIGNS_CERTIFICATES;
  if (isRoot && isImplied && !extensionOf(certificate, EXTENSIONS.basicConstraints)) {
    extensions.push(
      new Extension({ extnID: EXTENSIONS.basicConstraints, parsedValue: new BasicConstraints({ cA: true }) }),
    );
  }
  return Object.create(fields, { extensions: { value: extensions } });
}

/** Whether the issuer's own limits allow the certificates below it. An authority's renewals of itself do not count. */
function mayCertify(issuer: Certificate, below: Certificate[]): boolean {
  const counted = below.filter((certificate, at) => at === 0 || !isSelfIssued(certificate));
  const longest = extensionOf(issuer, EXTENSIONS.basicConstraints)?.parsedValue?.pathLenConstraint;
  if (typeof longest === "number" && counted.length - 1 > longest) return false;
  return counted.every((certificate) => isWithinConstraints(certificate, issuer));
}

async function hasSigned(issuer: Certificate, { fields }: Certificate): Promise<boolean | undefined> {
  const { hash, saltLength } = schemeOf(fields.signatureAlgorithm);
  const signature = fields.signatureValue.valueBlock.valueHexView;
  return hash !== undefined && verifySignature({ key: issuer.key, hash, saltLength, data: fields.tbsView, signature });
}

/** An extension that we know must be readable and stand once. Any other must not be critical. */
function isUnderstood(certificate: Certificate): boolean {
  return (certificate.fields.extensions ?? []).every((extension) =>
    Object.values(EXTENSIONS).includes(extension.extnID)
      ? extension === extensionOf(certificate, extension.extnID) &&
        extension.parsedValue &&
        !extension.parsedValue.parsingError
      : !extension.critical,
  );
}

function isSelfIssued({ fields }: Certificate): boolean {
  return fields.issuer.isEqual(fields.subject);
}

function isAmong(certificates: readonly Certificate[], { raw }: Certificate): boolean {
  return certificates.some((other) => equalBytes(other.raw, raw));
}
