import { existsSync, statSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { MANIFEST_FILE } from "../format/index.js";
import { StoreError } from "./errors.js";
import { folderStore } from "./folder-store.js";
import { PRIVATE_MODES } from "./modes.js";
import { idOfArchive } from "./packed/names.js";
import type { Directory, Reader } from "./reader.js";
import { s3Store } from "./s3/store.js";

/** `url` is the location in its one spelling: an absolute path, or `s3://bucket/prefix` with no slash at the end. */
export function parseLocation(location: string): { url: string; bucket?: string; prefix: string } {
  const [, bucket, prefix = ""] = /^s3:\/\/([\w.-]+)(?:\/(.*?))?\/*$/is.exec(location) ?? [];
  if (bucket !== undefined && (prefix === "" || !/(^|\/)\.{0,2}(\/|$)|\p{Cc}/u.test(prefix))) {
    return { url: `s3://${bucket}${prefix && `/${prefix}`}`, bucket, prefix };
  }
  if (typeof location !== "string" || location === "" || /^(s3:|[a-z][a-z\d+.-]+:\/\/)/i.test(location)) {
    throw new StoreError("bad-location", `${JSON.stringify(location)} is neither a folder nor s3://bucket/prefix.`);
  }
  return { url: resolve(location), prefix: "" };
}

/** Opens a folder or `s3://bucket/prefix`. With `create`, a folder that is not there is made. */
export async function openDirectory(location: string, options: { create?: boolean } = {}): Promise<Directory> {
  const { url, bucket, prefix } = parseLocation(location);
  if (bucket !== undefined) return s3Store(url, bucket, prefix);
  if (options.create && !existsSync(url)) await mkdir(url, { recursive: true, mode: PRIVATE_MODES.folder });
  if (!statSync(url, { throwIfNoEntry: false })?.isDirectory()) {
    throw new StoreError("no-store", `There is no folder ${location}. Give the folder that holds the runs.`);
  }
  return folderStore(url);
}

/** A folder or `s3://bucket/prefix` for `verify`, which never connects by itself. */
export function storeReader(location: string): Promise<Reader> {
  return openDirectory(location);
}

/** Splits the path of a run's folder, manifest or archive into its store and its id. Neither need exist. */
export function splitRunLocation(location: string): { store: string; id: string } {
  const { url, bucket } = parseLocation(location);
  const folder = basename(url) === MANIFEST_FILE ? dirname(url) : url;
  // An id may itself end in ".tar", and a bucket cannot be asked from here.
  const isFile = bucket === undefined ? !existsSync(`${folder}/`) : /\.tar\.br(\.age)?$/.test(folder);
  const id = (isFile && idOfArchive(basename(folder))) || basename(folder);
  if (!/^s3:\/\/[^/]+$/.test(folder)) return { store: dirname(folder), id };
  throw new StoreError("no-run", `There is no run at ${location}. Give a run's folder, such as runs/RUN_ID.`);
}
