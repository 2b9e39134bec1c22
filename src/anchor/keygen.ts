import { generateKeyPairSync, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { identityOf } from "../record/index.js";
import { codeOf, messageOf } from "../util/index.js";
import { formatInstant, parseInstant, TRUST_FORMAT, type TrustedKey, trustedKeys } from "../verify/index.js";
import { AnchorError } from "./errors.js";

/** How `keygen` lists the new key in a trust file, and which key it retires there. */
export interface KeygenOptions {
  /** A trust file to list the key in. It is made if it is not there. */
  trust?: string;
  /** The key's name in the trust file. The key file's name by default. */
  label?: string;
  /** The label or id of the key that this one replaces. Its window ends, and the new key's starts now. */
  retire?: string;
  /** When the old key's window ends, if servers will use it for a while yet. Now by default. */
  retireAt?: string;
}

/** The key that `keygen` made: its file, its id and its public half. */
export interface NewKey {
  file: string;
  key_id: string;
  public_key: string;
  /** The trust file's entries for this key and for the one that it replaces. */
  listed?: TrustedKey;
  retired?: TrustedKey;
}

/** Writes a new Ed25519 key that only its owner can read. Never overwrites a file. */
export async function keygen(file: string, options: KeygenOptions = {}): Promise<NewKey> {
  checkOptions(file, options);
  const { privateKey } = generateKeyPairSync("ed25519");
  const identity = identityOf(privateKey);
  const { trust, label = basename(file) } = options;
  const change = trust === undefined ? undefined : listKey(trust, { key_id: identity.key_id, label }, options);
  writeKey(file, privateKey.export({ type: "pkcs8", format: "pem" }));
  try {
    if (trust !== undefined)
      replaceFile(trust, `${JSON.stringify({ format: TRUST_FORMAT, keys: change?.keys }, null, 2)}\n`);
  } catch (cause) {
    rmSync(file);
    throw new AnchorError("bad-option", `${trust} cannot be written (${codeOf(cause)}). No key was made.`, { cause });
  }
  return { file, ...identity, listed: change?.keys.at(-1), retired: change?.retired };
}

function checkOptions(file: string, { trust, label, retire, retireAt }: KeygenOptions): void {
  const refuse = (message: string): never => {
    throw new AnchorError("bad-option", message);
  };
  if (trust === undefined && (label ?? retire) !== undefined) refuse("Name the trust file to change, with --trust.");
  if (trust !== undefined && resolve(trust) === resolve(file)) refuse("The key and the trust file need two paths.");
  if (label === "") refuse("The label must not be empty.");
  if (retireAt !== undefined && retire === undefined) refuse("Name the key to retire, with --retire.");
  if (retireAt !== undefined && Number.isNaN(parseInstant(retireAt))) {
    refuse(`${JSON.stringify(retireAt)} is no date, nor a time with a zone such as 2026-01-31T12:00:00Z.`);
  }
}

/**
 * Adds the key to the trust file's list. Unless it replaces a key it has no `valid_from`, so it can sign older runs.
 */
function listKey(trust: string, key: TrustedKey, options: KeygenOptions): { keys: TrustedKey[]; retired?: TrustedKey } {
  const keys = readKeys(trust);
  if (options.retire === undefined) return { keys: [...keys, key] };
  const now = formatInstant(Date.now());
  const named = keys.filter(
    ({ key_id, label }) => key_id === options.retire?.toLowerCase() || label === options.retire,
  );
  const [retired, ...others] = named.filter(({ valid_until }) => valid_until === undefined);
  if (retired === undefined || others.length > 0) {
    const problem = retired ? "several keys in use by that label. Give its key_id" : "no such key in use";
    throw new AnchorError("bad-option", `Cannot retire ${JSON.stringify(options.retire)}: ${trust} has ${problem}.`);
  }
  retired.valid_until = options.retireAt ?? now;
  if (parseInstant(retired.valid_until) < parseInstant(retired.valid_from)) {
    throw new AnchorError("bad-option", `That key's window starts at ${retired.valid_from}. It cannot end earlier.`);
  }
  return { keys: [...keys, { ...key, valid_from: now }], retired };
}

function readKeys(trust: string): TrustedKey[] {
  try {
    return existsSync(trust) ? trustedKeys([readFileSync(trust)]) : [];
  } catch (cause) {
    throw new AnchorError("bad-option", `${trust}: ${messageOf(cause)}`, { cause });
  }
}

function writeKey(file: string, pem: string | Buffer): void {
  try {
    if (!existsSync(dirname(file))) mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, pem, { flag: "wx", mode: 0o600, flush: true });
  } catch (cause) {
    throw codeOf(cause) === "EEXIST"
      ? new AnchorError("file-exists", `${file} exists, and a key is never overwritten. Choose another path.`)
      : new AnchorError("bad-option", `${file} cannot be written (${codeOf(cause)}).`, { cause });
  }
}

function replaceFile(path: string, text: string): void {
  const target = existsSync(path) ? realpathSync(path) : path;
  const draft = `${target}.${randomUUID()}.tmp`;
  try {
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(draft, text, { flush: true });
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}
