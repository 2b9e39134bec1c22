// The private keys of an identity file, as `age-keygen` writes it.
import { readFile } from "node:fs/promises";
import { codeOf, messageOf } from "../../util/index.js";
import { StoreError } from "../errors.js";
import { ReadError } from "../reader.js";

export interface Identities {
  /** The public keys of those that we can also encrypt to. */
  recipients: string[];
  /** `undefined` if the header is for none of them. Throws a `ReadError` if the header `name` is damaged. */
  fileKeyOf(header: Uint8Array, name: string): Promise<Uint8Array | undefined>;
}

const PRIVATE_KEY = /AGE-SECRET-KEY-/i;

/** For messages, which must never quote a private key. */
export function nameOfIdentity(identity: string): string {
  return PRIVATE_KEY.test(identity) ? "the given identity" : identity;
}

/** `identity` is the file's path, or its text. */
export async function readIdentities(identity: string): Promise<Identities> {
  const refuse = (problem: string): never => {
    throw new StoreError("no-identity", `No identity can be read from ${nameOfIdentity(identity)}: ${problem}.`);
  };
  const text = PRIVATE_KEY.test(identity)
    ? identity
    : await readFile(identity, "utf8").catch((error: unknown) =>
        refuse(codeOf(error) === "ENOENT" ? "there is no such file" : `it cannot be opened (${codeOf(error)})`),
      );
  if (text.includes("\0")) refuse("it is UTF-16 or binary. Save it as UTF-8");
  if (/^(age-encryption\.org|-----BEGIN AGE)/.test(text)) refuse("it is itself encrypted. Decrypt it with `age -d`");

  const { Decrypter, identityToRecipient } = await import("age-encryption");
  const decrypter = new Decrypter();
  const recipients: string[] = [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const key = line.trim().toUpperCase();
    if (key === "" || key.startsWith("#")) continue;
    if (key.startsWith("AGE1")) refuse(`line ${index + 1} is a public key. Give the file that \`age-keygen\` wrote`);
    try {
      decrypter.addIdentity(key);
      recipients.push(await identityToRecipient(key));
    } catch {
      refuse(`line ${index + 1} is not a whole private key of age, which starts with AGE-SECRET-KEY-`);
    }
  }
  if (recipients.length === 0) refuse("it holds no key");
  return {
    recipients: recipients.filter((recipient) => !recipient.startsWith("age1pq1")),
    fileKeyOf: (header, name) =>
      decrypter.decryptHeader(header).catch((cause: unknown) => {
        if (messageOf(cause).startsWith("no identity matched")) return undefined;
        throw new ReadError("undecryptable", `${name} is damaged (${messageOf(cause)})`, { cause });
      }),
  };
}
