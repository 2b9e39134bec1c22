// An age X25519 recipient, `age1…`: a public key in Bech32 (BIP 173).
import { createPublicKey, diffieHellman, generateKeyPairSync, type KeyObject } from "node:crypto";

export interface Recipient {
  text: string;
  bytes: Buffer;
  key: KeyObject;
}

const ALPHABET = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
const GENERATOR = [0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3];
/** "age", as the checksum covers it. */
const PREFIX_WORDS = [3, 3, 3, 0, 1, 7, 5];
const MOST_REMEMBERED = 256;

/** A server names the same recipients for every run, and importing a key costs as much as using it. */
const remembered = new Map<string, Recipient>();

/** Throws a `TypeError` that says what is wrong. It never quotes the text, which may be a private key. */
export function parseRecipient(given: unknown): Recipient {
  const text = typeof given === "string" ? given.trim().toLowerCase() : "";
  const recipient = remembered.get(text) ?? decode(text);
  if (remembered.size < MOST_REMEMBERED) remembered.set(text, recipient);
  return recipient;
}

function decode(text: string): Recipient {
  if (text.includes("age-secret-key-")) {
    throw new TypeError("it is a private key. Give its public key, which `age-keygen -y` prints");
  }
  if (!/^age1[02-9ac-hj-np-z]{58}$/.test(text)) {
    throw new TypeError("it is not an X25519 public key of age, which starts with age1 and has 62 characters");
  }
  const words = Array.from(text.slice("age1".length), (character) => ALPHABET.indexOf(character));
  if (checksumOf([...PREFIX_WORDS, ...words]) !== 1) throw new TypeError("its checksum is wrong, so it has a typo");
  const bits = words.map((word) => word.toString(2).padStart(5, "0")).join("");
  const bytes = Buffer.from(Array.from({ length: 32 }, (_, at) => Number.parseInt(bits.slice(8 * at, 8 * at + 8), 2)));
  const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "X25519", x: bytes.toString("base64url") } });
  try {
    diffieHellman({ privateKey: generateKeyPairSync("x25519").privateKey, publicKey: key });
  } catch (cause) {
    throw new TypeError("it is a point of low order, which no private key has", { cause });
  }
  return { text, bytes, key };
}

function checksumOf(words: number[]): number {
  let sum = 1;
  for (const word of words) {
    const top = sum >>> 25;
    sum = GENERATOR.reduce(
      (next, term, bit) => ((top >> bit) & 1 ? next ^ term : next),
      ((sum & 0x1ffffff) << 5) ^ word,
    );
  }
  return sum;
}
