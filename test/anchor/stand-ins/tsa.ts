// A time-stamp authority that needs only Node, and that can be made to misbehave.
import { generateKeyPairSync, hash, type KeyObject, randomBytes, sign, X509Certificate } from "node:crypto";
import * as asn1 from "asn1js";
import { TimeStampReq } from "pkijs";

const oid = (value: string) => new asn1.ObjectIdentifier({ value });
const sequence = (...value: any[]) => new asn1.Sequence({ value: value.filter(Boolean) });
const set = (...value: any[]) => new asn1.Set({ value });
const tagged = (tagNumber: number, ...value: any[]) =>
  new asn1.Constructed({ idBlock: { tagClass: 3, tagNumber }, value });
const integer = (value: number | bigint) => asn1.Integer.fromBigInt(value);
const octets = (valueHex: Uint8Array) => new asn1.OctetString({ valueHex });
const der = (node: any) => Buffer.from(node.toBER());
const parsed = (bytes: Uint8Array) => asn1.fromBER(bytes).result;
const date = (time: string | number) => new asn1.GeneralizedTime({ valueDate: new Date(time) });
/** `O=Acme/TSA` is an organisation, and then a common name. */
const nameOf = (name: string) =>
  sequence(
    ...name
      .split("/")
      .map((part) =>
        set(
          sequence(
            oid(part.startsWith("O=") ? "2.5.4.10" : "2.5.4.3"),
            new asn1.Utf8String({ value: part.replace("O=", "") }),
          ),
        ),
      ),
  );
const sha256 = (data: Uint8Array) => hash("sha256", data, "buffer");
const yes = () => new asn1.Boolean({ value: true });

const SHA256 = "2.16.840.1.101.3.4.2.1";
const ECDSA_SHA256 = "1.2.840.10045.4.3.2";
const TST_INFO = "1.2.840.113549.1.9.16.1.4";
export const TIME_STAMPING = "1.3.6.1.5.5.7.3.8";
export const SERVER_AUTH = "1.3.6.1.5.5.7.3.1";

export const newKey = () => generateKeyPairSync("ec", { namedCurve: "P-256" });

const extension = (id: string, value: any, critical = true) => sequence(oid(id), critical && yes(), octets(der(value)));
const implicit = (tagNumber: number, content: string | number[]) =>
  new asn1.Primitive({ idBlock: { tagClass: 3, tagNumber }, valueHex: Buffer.from(content) });

export const GENERAL_NAME = {
  email: (address: string) => implicit(1, address),
  dns: (host: string) => implicit(2, host),
  directory: (name: string) => tagged(4, nameOf(name)),
  uri: (uri: string) => implicit(6, uri),
  ip: (...bytes: number[]) => implicit(7, bytes),
};

export const EXTENSION = {
  keyUsage: (bits: number[]) => extension("2.5.29.15", new asn1.BitString({ valueHex: Buffer.from(bits) })),
  subjectAltName: (names: any[]) => extension("2.5.29.17", sequence(...names), false),
  /** `kind` is 0 for permitted names, and 1 for excluded ones. */
  nameConstraints: (kind: number, names: any[]) =>
    extension("2.5.29.30", sequence(tagged(kind, ...names.map((name) => sequence(name))))),
  policy: (id: string) => extension("2.5.29.32", sequence(sequence(oid(id)))),
  requireExplicitPolicy: () => extension("2.5.29.36", sequence(implicit(0, [0]))),
  inhibitAnyPolicy: () => extension("2.5.29.54", integer(0)),
};

export interface TokenOptions {
  version?: number;
  /** The name that the token gives its authority. */
  named?: any;
  /** The serial number that it gives its signer. */
  serial?: number;
}

export interface CertificateOptions {
  issuer?: { name: string; privateKey: KeyObject; id?: number };
  keys?: ReturnType<typeof newKey>;
  ca?: boolean;
  pathLength?: number;
  purposes?: string[];
  critical?: boolean;
  unknownExtension?: boolean;
  until?: string;
  /** It has no basic constraints. */
  bare?: boolean;
  /** Its key identifier, which tells two authorities of one name apart. */
  id?: number;
  extensions?: any[];
}

export function certify(name: string, options: CertificateOptions = {}) {
  const { keys = newKey(), ca, pathLength, purposes, critical = true, until = "2099-01-01" } = options;
  const issuer = options.issuer ?? { name, ...keys };
  const serial = randomBytes(4).readUInt32BE() + 1;
  const body = sequence(
    tagged(0, integer(2)),
    integer(serial),
    sequence(oid(ECDSA_SHA256)),
    nameOf(issuer.name),
    sequence(new asn1.UTCTime({ valueDate: new Date("2020-01-01") }), date(until)),
    nameOf(name),
    parsed(keys.publicKey.export({ type: "spki", format: "der" })),
    tagged(
      3,
      sequence(
        options.id && extension("2.5.29.14", octets(Buffer.of(options.id)), false),
        options.issuer?.id && extension("2.5.29.35", sequence(implicit(0, [options.issuer.id])), false),
        ...(options.extensions ?? []),
        !options.bare && extension("2.5.29.19", sequence(ca && yes(), pathLength !== undefined && integer(pathLength))),
        purposes && extension("2.5.29.37", sequence(...purposes.map(oid)), critical),
        options.unknownExtension && extension("1.2.3.4.5", sequence()),
      ),
    ),
  );
  const signature = new asn1.BitString({ valueHex: sign("sha256", der(body), issuer.privateKey) });
  const certificate = new X509Certificate(der(sequence(body, sequence(oid(ECDSA_SHA256)), signature)));
  return {
    name,
    id: options.id,
    issuer: issuer.name,
    serial,
    ...keys,
    der: certificate.raw,
    pem: certificate.toString(),
  };
}

export type Certified = ReturnType<typeof certify>;

export function timeStampAuthority(
  options: { root?: Certified; signer?: Certified; embed?: Certified[] } & TokenOptions = {},
) {
  const root = options.root ?? certify("Test root", { ca: true });
  const signer = options.signer ?? certify("Test TSA", { issuer: root, purposes: [TIME_STAMPING] });
  const authority = {
    root,
    signer,
    /** The authority's clock. */
    now: () => Date.now(),

    /** A whole DER response for a SHA-256 imprint, accurate to one second. */
    stamp(imprint: Uint8Array, nonce?: bigint, key = signer.privateKey) {
      const content = der(
        sequence(
          integer(options.version ?? 1),
          oid("1.2.3.4.1"),
          sequence(sequence(oid(SHA256)), octets(imprint)),
          integer(randomBytes(4).readUInt32BE()),
          date(Math.floor(authority.now() / 1000) * 1000),
          sequence(integer(1)),
          nonce !== undefined && integer(nonce),
          options.named && tagged(0, options.named),
        ),
      );
      const attributes = [
        sequence(oid("1.2.840.113549.1.9.3"), set(oid(TST_INFO))),
        sequence(oid("1.2.840.113549.1.9.4"), set(octets(sha256(content)))),
        sequence(oid("1.2.840.113549.1.9.16.2.47"), set(sequence(sequence(sequence(octets(sha256(signer.der))))))),
      ];
      const signerInfo = sequence(
        integer(1),
        sequence(nameOf(signer.issuer), integer(options.serial ?? signer.serial)),
        sequence(oid(SHA256)),
        tagged(0, ...attributes),
        sequence(oid(ECDSA_SHA256)),
        octets(sign("sha256", der(set(...attributes)), key)),
      );
      const certificates = (options.embed ?? [signer]).map((certificate) => parsed(certificate.der));
      const signedData = sequence(
        integer(3),
        set(sequence(oid(SHA256))),
        sequence(oid(TST_INFO), tagged(0, octets(content))),
        certificates.length > 0 && tagged(0, ...certificates),
        set(signerInfo),
      );
      return der(sequence(sequence(integer(0)), sequence(oid("1.2.840.113549.1.7.2"), tagged(0, signedData))));
    },

    handler(body: Buffer) {
      const { messageImprint, nonce } = TimeStampReq.fromBER(new Uint8Array(body));
      return authority.stamp(messageImprint.hashedMessage.valueBlock.valueHexView, nonce?.toBigInt());
    },
  };
  return authority;
}

export const refusal = (reason: string) =>
  der(sequence(sequence(integer(2), sequence(new asn1.Utf8String({ value: reason })))));
