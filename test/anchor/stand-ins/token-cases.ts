// Tokens under generated chains, each with whether RFC 3161 and RFC 5280 accept it. The suite `anchors` asks openssl too.
import { hash } from "node:crypto";
import {
  type CertificateOptions,
  certify,
  EXTENSION,
  GENERAL_NAME,
  SERVER_AUTH,
  TIME_STAMPING,
  type TokenOptions,
  timeStampAuthority,
} from "./tsa.js";

interface Shape extends TokenOptions {
  top?: CertificateOptions;
  middle?: CertificateOptions;
  middleName?: string;
  leaf?: CertificateOptions;
  leafName?: string;
}

export const STAMPED = Buffer.from("hello");

export function tokenOf({ top, middle, middleName = "O=Acme/Middle", leaf, leafName = "O=Acme/TSA", ...token }: Shape) {
  const root = certify("Root", { ca: true, ...top });
  const intermediate = certify(middleName, { ca: true, issuer: root, ...middle });
  const signer = certify(leafName, { issuer: intermediate, purposes: [TIME_STAMPING], ...leaf });
  const authority = timeStampAuthority({ signer, embed: [signer, intermediate], ...token });
  return { root, token: authority.stamp(hash("sha256", STAMPED, "buffer")) };
}

const { directory, dns, email, uri, ip } = GENERAL_NAME;
const usage = (...bits: number[]) => ({ extensions: [EXTENSION.keyUsage(bits)] });
const only = (...names) => ({ extensions: [EXTENSION.nameConstraints(0, names)] });
const never = (...names) => ({ extensions: [EXTENSION.nameConstraints(1, names)] });
const alias = (...names) => ({ extensions: [EXTENSION.subjectAltName(names)] });
const NETWORK = ip(10, 0, 0, 0, 255, 0, 0, 0);

export const TOKEN_CASES: [string, boolean, Shape][] = [
  ["a plain path", true, {}],
  ["a key for signatures", true, { leaf: usage(0x80) }],
  ["a key for non-repudiation", true, { leaf: usage(0x40) }],
  ["a key for agreement", false, { leaf: usage(0x08) }],
  ["a key for signatures and encryption", false, { leaf: usage(0xa0) }],
  ["a key for signatures and deciphering", false, { leaf: usage(0x80, 0x80) }],
  ["a signer that may certify", false, { leaf: { ca: true, ...usage(0x84) } }],
  ["a signer that is called an authority but may only sign", true, { leaf: { ca: true, ...usage(0x80) } }],
  ["a signer with two purposes", false, { leaf: { purposes: [TIME_STAMPING, SERVER_AUTH] } }],
  ["a purpose that is not critical", false, { leaf: { critical: false } }],
  ["an expired signer", false, { leaf: { until: "2021-01-01" } }],
  ["an expired intermediate", false, { middle: { until: "2021-01-01" } }],
  ["an expired root", false, { top: { until: "2021-01-01" } }],
  ["an intermediate that is no authority", false, { middle: { ca: false } }],
  ["a root that is no authority", false, { top: { ca: false } }],
  ["a root that only its key usage makes one", true, { top: { bare: true, ...usage(0x04) } }],
  ["an intermediate that only its key usage makes one", false, { middle: { bare: true, ...usage(0x04) } }],
  ["an intermediate that may not certify", false, { middle: usage(0x80) }],
  ["an intermediate with another purpose", true, { middle: { purposes: ["1.2.840.113583.1.1.5"], critical: false } }],
  ["an unknown critical extension in the signer", false, { leaf: { unknownExtension: true } }],
  ["an unknown critical extension in the intermediate", false, { middle: { unknownExtension: true } }],
  ["an unknown critical extension in the root", false, { top: { unknownExtension: true } }],
  ["a critical inhibitAnyPolicy", true, { middle: { extensions: [EXTENSION.inhibitAnyPolicy()] } }],
  ["a path as long as the root allows", true, { top: { pathLength: 1 } }],
  ["a longer path", false, { top: { pathLength: 0 } }],
  [
    "a root's new key, which adds no length",
    true,
    { top: { pathLength: 0, id: 1 }, middle: { id: 2 }, middleName: "Root" },
  ],
  ["a permitted subject", true, { top: only(directory("O=Acme")), middle: only(directory("O=ACME")) }],
  ["a subject outside the root's", false, { top: only(directory("O=Acme")), leafName: "O=Other/TSA" }],
  [
    "a subject that only a lower authority permits",
    false,
    { top: only(directory("O=Acme")), middle: only(directory("O=Other")), leafName: "O=Other/TSA" },
  ],
  ["a subject that has the permitted part later", false, { middle: only(directory("TSA")) }],
  ["an excluded subject", false, { middle: never(directory("O=Acme")) }],
  ["another subject than the excluded", true, { middle: never(directory("O=Other")) }],
  ["an alternative subject outside", false, { middle: only(directory("O=Acme")), leaf: alias(directory("O=Other")) }],
  ["a permitted host", true, { middle: only(dns("acme.example")), leaf: alias(dns("tsa.ACME.example")) }],
  ["a host that only ends alike", false, { middle: only(dns("acme.example")), leaf: alias(dns("notacme.example")) }],
  [
    "one host of two outside",
    false,
    { middle: only(dns("a.example")), leaf: alias(dns("a.example"), dns("b.example")) },
  ],
  ["a host where all are excluded", false, { middle: never(dns("")), leaf: alias(dns("a.example")) }],
  ["a permitted mailbox", true, { middle: only(email("a.example")), leaf: alias(email("tsa@a.example")) }],
  ["a mailbox on a host below", false, { middle: only(email("a.example")), leaf: alias(email("tsa@b.a.example")) }],
  ["an excluded mailbox", false, { middle: never(email("tsa@a.example")), leaf: alias(email("tsa@A.example")) }],
  ["a permitted URI", true, { middle: only(uri(".a.example")), leaf: alias(uri("https://tsa.a.example/x")) }],
  ["a URI outside", false, { middle: only(uri(".a.example")), leaf: alias(uri("https://a.example/")) }],
  ["a permitted address", true, { middle: only(NETWORK), leaf: alias(ip(10, 1, 2, 3)) }],
  ["an address outside", false, { middle: only(NETWORK), leaf: alias(ip(11, 1, 2, 3)) }],
  ["version 2", false, { version: 2 }],
  ["the signer's name", true, { named: directory("O=Acme/TSA") }],
  ["the signer's alternative name", true, { named: dns("a.example"), leaf: alias(dns("a.example")) }],
  ["another authority's name", false, { named: directory("O=Acme/Other") }],
  ["another serial number than the signer's", false, { serial: 0 }],
];
