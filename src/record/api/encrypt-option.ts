// Checks the `encrypt` option of a run.
import { resolve } from "node:path";
import { canBePacked, type Encryption, parseRecipient } from "../../files/index.js";
import { messageOf } from "../../util/index.js";
import { misuse } from "../errors.js";
import { checkKeys, checkText } from "./checks.js";
import type { RunOptions } from "./options.js";

/** No message here may quote a value, which could be a private key or an address with a password. */
export function encryptionOf({ encrypt, packed }: RunOptions<unknown>, id: string): Encryption | undefined {
  if (encrypt === undefined) return undefined;
  if (!Array.isArray(encrypt?.to) || encrypt.to.length === 0)
    throw misuse('encrypt must name at least one public key of age, as in { to: ["age1…"] }.');
  checkKeys("encrypt", encrypt, ["to", "keys"]);
  if (packed === false) throw misuse("An encrypted run is always packed. Leave out packed: false.");
  if (!canBePacked(id)) throw misuse(`A run with the id ${id} cannot be packed, nor encrypted. Give it another id.`);
  const to = encrypt.to.map((given, index) => {
    try {
      return parseRecipient(given).text;
    } catch (error) {
      throw misuse(`encrypt.to[${index}] cannot be used: ${messageOf(error)}.`);
    }
  });
  const keys = encrypt.keys === undefined ? undefined : checkText("encrypt.keys", encrypt.keys);
  if (keys?.includes("://")) {
    throw misuse(
      "encrypt.keys must be the path of a folder on this machine. " +
        'To keep the keys in a bucket, add push: pushTo("s3://…", { keys: "s3://…" }) of stagewire/store.',
    );
  }
  return { to, keys: keys && resolve(keys) };
}
