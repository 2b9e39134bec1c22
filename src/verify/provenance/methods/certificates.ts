// X.509 certificates of time-stamp authorities. certificate-path.ts follows them to a root.
import { BitString } from "asn1js";
import { type Extension, ExtKeyUsage, Certificate as Fields } from "pkijs";
import { fromBase64, toUtf8 } from "../../../util/index.js";
import { rootParser } from "../roots.js";

const TIME_STAMPING = "1.3.6.1.5.5.7.3.8";
/** The extensions that are acted on, and so may be critical. */
export const EXTENSIONS = {
  keyUsage: "2.5.29.15",
  subjectAltName: "2.5.29.17",
  basicConstraints: "2.5.29.19",
  nameConstraints: "2.5.29.30",
  certificatePolicies: "2.5.29.32",
  policyMappings: "2.5.29.33",
  policyConstraints: "2.5.29.36",
  extendedKeyUsage: "2.5.29.37",
  inhibitAnyPolicy: "2.5.29.54",
};
/** The key usages digitalSignature and nonRepudiation. */
const SIGNS_DATA = 0xc000;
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

/** RFC 3161 §2.3: time-stamping is the certificate's only purpose, that is critical, and its key does nothing else. */
export function isForTimeStamping(certificate: Certificate): boolean {
  const { critical, parsedValue: purposes } = extensionOf(certificate, EXTENSIONS.extendedKeyUsage) ?? {};
  const usage = keyUsageOf(certificate) ?? SIGNS_DATA;
  const onlySigns = usage !== 0 && (usage & ~SIGNS_DATA) === 0;
  return (
    onlySigns && critical === true && purposes instanceof ExtKeyUsage && String(purposes.keyPurposes) === TIME_STAMPING
  );
}

export function isValidAt({ fields }: Certificate, time: number): boolean {
  return fields.notBefore.value.getTime() <= time && time <= fields.notAfter.value.getTime();
}

/** The first two bytes of the key usage's bits. `undefined` if the certificate does not limit its key. */
export function keyUsageOf(certificate: Certificate): number | undefined {
  const extension = extensionOf(certificate, EXTENSIONS.keyUsage);
  const [high = 0, low = 0] =
    extension?.parsedValue instanceof BitString ? extension.parsedValue.valueBlock.valueHexView : [];
  return extension && (high << 8) | low;
}

export function extensionOf({ fields }: Certificate, id: string): Extension | undefined {
  return fields.extensions?.find(({ extnID }) => extnID === id);
}
