import { openAsBlob, realpathSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { codeOf } from "../format/errors.js";
import { MANIFEST_FILE } from "../format/layout.js";
import { LIMITS } from "../format/limits.js";
import { parseEvidence } from "./chain/json.js";
import { isObject } from "./chain/shape.js";
import { folderReader } from "./folder-reader.js";
import { ReadError, type Reader } from "./reader.js";

export type Located = { folder: Reader; store: Reader } | { name: string; record: Uint8Array } | { zip: Blob };

/** What a path on disk names. The path itself is the user's, so a link there is followed. */
export async function locate(path: string): Promise<Located> {
  if (isFolder(path)) return inFolder(path);
  if (basename(path) === MANIFEST_FILE) return inFolder(dirname(path));
  const real = realpathSync(path);
  const blob = await openAsBlob(real);
  if (/\.zip$/i.test(path) || (await blob.slice(0, 4).text()) === "PK\x03\x04") return { zip: blob };

  const record = await folderReader(dirname(real)).read(basename(real), LIMITS.recordBytes);
  const { value } = parseEvidence(record);
  if (!isObject(value) || typeof value.format !== "string" || !value.format.startsWith("stage-receipt-chain/")) {
    return { name: basename(path), record };
  }
  // A manifest under another name.
  const { folder, store } = inFolder(dirname(path));
  const read: Reader["read"] = async (file, maxBytes) =>
    file === MANIFEST_FILE ? record : folder.read(file, maxBytes);
  return { folder: { ...folder, read }, store };
}

function inFolder(path: string): { folder: Reader; store: Reader } {
  return { folder: folderReader(path), store: folderReader(dirname(realpathSync(path))) };
}

function isFolder(path: string): boolean {
  let stats: ReturnType<typeof statSync>;
  try {
    stats = statSync(path);
  } catch (cause) {
    const code = codeOf(cause);
    if (code === "ENOENT" || code === "ENOTDIR")
      throw new ReadError("missing", `there is nothing at ${path}`, { cause });
    throw new ReadError("unreadable", `${path} cannot be read (${code})`, { cause });
  }
  if (stats.isDirectory() || stats.isFile()) return stats.isDirectory();
  throw new ReadError("unreadable", `${path} is neither a file nor a folder`);
}
