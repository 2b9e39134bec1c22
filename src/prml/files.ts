// Manifests on disk, their locks and their data sets.
import { createReadStream, readFileSync, statSync, writeFileSync } from "node:fs";
import { format, parse } from "node:path";
import {
  digestHex,
  digestStream,
  MAX_PRML_BYTES,
  type PrmlClaim,
  PrmlError,
  type PrmlManifest,
  prmlManifestOf,
  readPrml,
} from "../format/index.js";
import { codeOf, messageOf } from "../util/index.js";

export interface ManifestFile extends PrmlManifest {
  file: string;
}

export async function loadManifest(file: string): Promise<ManifestFile> {
  const document = await readPrml(textOf(file), file, /\.json$/i.test(file) ? "json" : "yaml");
  return { ...prmlManifestOf(document), file };
}

function textOf(file: string): string {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > MAX_PRML_BYTES)
      throw new Error(`it is not a file of at most ${MAX_PRML_BYTES} bytes`);
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (cause) {
    const reason =
      cause instanceof TypeError && /encod/i.test(cause.message)
        ? "it is not UTF-8"
        : (codeOf(cause) ?? messageOf(cause));
    throw new PrmlError(
      "bad-manifest",
      `${file} cannot be read (${reason}). Give a manifest in YAML or JSON, saved as UTF-8.`,
      { cause },
    );
  }
}

/** The same path that the `falsify` tool uses, so that either tool can check the other's locks. */
function lockFileOf(file: string): string {
  return format({ ...parse(file), base: undefined, ext: ".prml.sha256" });
}

function lockedHash(file: string): string | undefined {
  try {
    return readFileSync(lockFileOf(file), "utf8");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Throws unless the manifest has the hash in its lock, or else the one that is `expected`. */
export function assertLocked({ file, claim }: ManifestFile, expected = lockedHash(file)): void {
  if (expected === undefined) {
    throw new PrmlError(
      "not-locked",
      `${file} is not locked: there is no ${lockFileOf(file)}. Run \`stagewire prml lock\` on it first.`,
    );
  }
  const locked = expected.trim().toLowerCase();
  if (locked === claim.hash) return;
  const problem = /^[\da-f]{64}$/.test(locked)
    ? `has changed since it was locked: its hash is ${claim.hash}, not ${locked}. Restore it, or amend it in a new manifest`
    : `has the hash ${claim.hash}, but its lock is not 64 hex digits alone, in UTF-8`;
  throw new PrmlError("manifest-changed", `${file} ${problem}.`);
}

/** A locked manifest's hash, and the file that holds it. */
export interface Locked {
  hash: string;
  /** The file that holds the hash. */
  lock: string;
  /** The hash that the lock file held before, if it was different. */
  replaced?: string;
}

/** Checks a manifest and writes its hash beside it. Publish or anchor that hash before the evaluation is run. */
export async function lockManifest(file: string): Promise<Locked> {
  const { claim, createdAt, errorAt } = await loadManifest(file);
  if (!/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/.test(createdAt)) {
    throw errorAt(
      ".created_at",
      "a new manifest gives created_at in UTC and whole seconds, as in '2026-05-01T12:00:00Z'",
    );
  }
  const before = lockedHash(file)?.trim().toLowerCase();
  writeFileSync(lockFileOf(file), `${claim.hash}\n`);
  return { hash: claim.hash, lock: lockFileOf(file), ...(before && before !== claim.hash && { replaced: before }) };
}

/** Throws unless the file's plain SHA-256 is the claim's. PRML has no recipe for a folder. */
export async function assertDataset(file: string, { dataset }: PrmlClaim): Promise<void> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new PrmlError(
      "dataset-mismatch",
      `The data set ${file} is not a file. Give the one file whose SHA-256 is dataset.hash.`,
    );
  }
  const found = digestHex((await digestStream(createReadStream(file))).digest);
  if (found === dataset.hash) return;
  const advice = "Give the very bytes that were locked: other line endings are enough to change them";
  throw new PrmlError(
    "dataset-mismatch",
    `The data set ${file} has the SHA-256 ${found}, not ${dataset.hash}. ${advice}.`,
  );
}
