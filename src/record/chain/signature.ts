// Ed25519 over a chain head, in the form that any verifier of the format checks.

import { createPrivateKey, createPublicKey, type KeyObject, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { canonicalText, digestBytes, SIGNATURE_FORMAT } from "../../format/index.js";
import { codeOf } from "../../util/index.js";
import { RecordError } from "../errors.js";

const MAX_SIGNER_LENGTH = 200;

/** The path of a private key that `stagewire keygen` wrote, alone or with more. */
export type SignOptions =
  | string
  | {
      /** A path, or a key from `crypto.createPrivateKey`. */
      key: string | KeyObject;
      /** A name to put in the signature file. It is not signed: verifiers go by their trust file. */
      signer?: string;
    };

/** Reads the key now, so that a bad one is known before a run starts. The result makes a signature file's text. */
export function prepareSigner(options: SignOptions): (head: string) => string {
  const { key: given, signer } = typeof options === "string" ? { key: options, signer: undefined } : (options ?? {});
  const key = typeof given === "string" ? readPrivateKey(given) : given;
  if (key?.type !== "private" || key.asymmetricKeyType !== "ed25519") {
    const kind = key?.asymmetricKeyType ? `; this one is ${key.type} ${key.asymmetricKeyType}` : "";
    throw new RecordError("bad-key", `Signing needs a private Ed25519 key${kind}. \`stagewire keygen\` makes one.`);
  }
  if (signer !== undefined && !isSignerName(signer)) {
    throw new RecordError("bad-key", `The signer's name must be one line of 1 to ${MAX_SIGNER_LENGTH} characters.`);
  }
  const members = { format: SIGNATURE_FORMAT, alg: "ed25519", ...identityOf(key), ...(signer && { signer }) };
  return (head) => {
    const signature = sign(null, Buffer.from(`${SIGNATURE_FORMAT}:${head}`), key).toString("base64");
    return canonicalText({ ...members, chain_head: head, signature });
  };
}

export function identityOf(privateKey: KeyObject): { public_key: string; key_id: string } {
  const raw = Buffer.from(createPublicKey(privateKey).export({ format: "jwk" }).x as string, "base64url");
  return { public_key: raw.toString("hex"), key_id: digestBytes(raw) };
}

function isSignerName(name: unknown): boolean {
  return typeof name === "string" && name.length <= MAX_SIGNER_LENGTH && /^[^\p{Cc}\p{Cs}]+$/u.test(name);
}

function readPrivateKey(path: string): KeyObject {
  // No message may quote the argument until it is known not to be the key itself.
  if (/-----BEGIN|MC4CAQAwBQYDK2Vw/.test(path)) {
    throw new RecordError("bad-key", "Give the key file's path, or a key from crypto.createPrivateKey, not its text.");
  }
  let pem: string;
  try {
    pem = new TextDecoder().decode(readFileSync(path));
  } catch (cause) {
    const fix = "Check the path, or make a key with `stagewire keygen`";
    throw new RecordError("bad-key", `The key file ${path} cannot be read (${codeOf(cause)}). ${fix}.`, { cause });
  }
  try {
    return createPrivateKey({ key: pem, passphrase: "" });
  } catch (cause) {
    throw new RecordError("bad-key", `The key file ${path} ${keyProblem(pem)}.`, { cause });
  }
}

function keyProblem(pem: string): string {
  if (pem.includes("ENCRYPTED")) return "has a passphrase. Remove it with `openssl pkey`";
  if (pem.includes("PUBLIC KEY")) return "holds a public key. Signing needs the private one";
  if (pem.includes("\0")) return "is binary or UTF-16 text. Save it as PEM in UTF-8";
  return "holds no private key in PKCS #8 PEM. `stagewire keygen` makes one";
}
