// Writes the header of an age file, which wraps the file key for each recipient.
import { createHmac, diffieHellman, generateKeyPairSync, type KeyObject } from "node:crypto";
import { deriveKey, encryptChunk } from "./primitives.js";
import { parseRecipient, type Recipient } from "./recipient.js";

export const FILE_KEY_BYTES = 16;
/** In the note of a header that another tool wrote first. */
export const UNKNOWN_NONCE = "unknown";
const NO_SALT = new Uint8Array();
const ZERO_NONCE = new Uint8Array(12);

/** What an X25519 stanza does not tell. It goes in a stanza of our own, which other tools skip. */
export interface HeaderNote {
  /** The payload's nonce, in hex. Two headers with the same one open the same payload. */
  nonce: string;
  to: string[];
}

/** Give the payload's `nonce` for a header that is stored apart from it, and it gets a `HeaderNote`. */
export function ageHeader(fileKey: Uint8Array, to: readonly string[], nonce?: string): Buffer {
  const recipients = to.map(parseRecipient);
  const note = nonce ? `-> stagewire ${nonce} ${to.join(" ")}\n\n` : "";
  const text = `age-encryption.org/v1\n${recipients.map((each) => stanzaFor(each, fileKey)).join("")}${note}---`;
  const mac = createHmac("sha256", deriveKey(fileKey, NO_SALT, "header")).update(text);
  return Buffer.from(`${text} ${base64(mac.digest())}\n`);
}

/** `undefined` if another tool wrote the header. */
export function noteIn(header: Uint8Array): HeaderNote | undefined {
  const [, nonce, to] = /^-> stagewire (\w+) (.+)$/m.exec(Buffer.from(header).toString()) ?? [];
  return nonce && to ? { nonce, to: to.split(" ") } : undefined;
}

/** Either header may have been rekeyed since it was copied. */
export function openSamePayload(ours: Uint8Array, theirs: Uint8Array): boolean {
  const nonce = noteIn(ours)?.nonce ?? UNKNOWN_NONCE;
  return Buffer.compare(ours, theirs) === 0 || (nonce !== UNKNOWN_NONCE && nonce === noteIn(theirs)?.nonce);
}

function stanzaFor(recipient: Recipient, fileKey: Uint8Array): string {
  // Exporting the public key afterwards can deadlock Node, if the garbage collector runs meanwhile.
  const { publicKey, privateKey } = generateKeyPairSync("x25519", {
    publicKeyEncoding: { format: "jwk" },
  } as never) as unknown as { publicKey: { x: string }; privateKey: KeyObject };
  const share = Buffer.from(publicKey.x, "base64url");
  const secret = diffieHellman({ privateKey, publicKey: recipient.key });
  const wrapKey = deriveKey(secret, Buffer.concat([share, recipient.bytes]), "age-encryption.org/v1/X25519");
  return `-> X25519 ${base64(share)}\n${base64(Buffer.concat(encryptChunk(wrapKey, ZERO_NONCE, fileKey)))}\n`;
}

function base64(bytes: Buffer): string {
  return bytes.toString("base64").replaceAll("=", "");
}
