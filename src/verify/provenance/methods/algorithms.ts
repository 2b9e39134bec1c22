// The hashes and signature schemes that certificates and tokens name.
import { sha1 } from "@noble/hashes/legacy.js";
import { sha256, sha384, sha512 } from "@noble/hashes/sha2.js";
import { type AlgorithmIdentifier, RSASSAPSSParams } from "pkijs";

export const DIGESTS = { sha1, sha256, sha384, sha512 };
export type HashName = keyof typeof DIGESTS;

export const SHA256_OID = "2.16.840.1.101.3.4.2.1";

/** The hashes that a time-stamp token may use, by OID. */
export const HASHES: Record<string, HashName> = {
  [SHA256_OID]: "sha256",
  "2.16.840.1.101.3.4.2.2": "sha384",
  "2.16.840.1.101.3.4.2.3": "sha512",
};

const RSA_PSS = "1.2.840.113549.1.1.10";

/** The hash of each RSA, ECDSA and EdDSA signature scheme, by OID. */
const HASH_OF_SCHEME: Record<string, string> = {
  "1.2.840.113549.1.1.5": "sha1",
  "1.2.840.113549.1.1.14": "sha224",
  "1.2.840.113549.1.1.11": "sha256",
  "1.2.840.113549.1.1.12": "sha384",
  "1.2.840.113549.1.1.13": "sha512",
  "1.2.840.10045.4.1": "sha1",
  "1.2.840.10045.4.3.1": "sha224",
  "1.2.840.10045.4.3.2": "sha256",
  "1.2.840.10045.4.3.3": "sha384",
  "1.2.840.10045.4.3.4": "sha512",
  "1.3.101.112": "sha512",
  "1.3.101.113": "shake256",
};

export function schemeOf({ algorithmId, algorithmParams }: AlgorithmIdentifier): {
  hash?: string;
  saltLength?: number;
} {
  if (algorithmId !== RSA_PSS) return { hash: HASH_OF_SCHEME[algorithmId] };
  const { hashAlgorithm, saltLength } = new RSASSAPSSParams({ schema: algorithmParams });
  return { hash: HASHES[hashAlgorithm.algorithmId], saltLength };
}
