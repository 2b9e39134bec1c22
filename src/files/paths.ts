// Finds what a path or an s3:// address names. The user gave it, so symbolic links in it are followed.

import { accessSync, constants, lstatSync, openAsBlob, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { isObject, LIMITS, MANIFEST_FILE, parseEvidence, versionOf } from "../format/index.js";
import { codeOf } from "../util/index.js";
import { seekableFile } from "./folder-reader.js";
import { folderStore } from "./folder-store.js";
import { idOfArchive } from "./packed/names.js";
import { isBesideArchive } from "./packed/run-directory.js";
import { hasArchive } from "./packed/writer.js";
import { type Located, type LocatedFolder, locateInFile, nothingAt, packedIn } from "./place.js";
import { ReadError, type Reader } from "./reader.js";
import { openDirectory, parseLocation } from "./store.js";

export async function locatePath(location: string): Promise<Located> {
  const { url, bucket } = parseLocation(location);
  if (bucket === undefined) return locateOnDisk(location);
  const place = await placeInBucket(basename(url) === MANIFEST_FILE ? dirname(url) : url);
  const entries = await place.files.list("");
  if (!isBesideArchive(entries)) return place;
  // The credentials may not allow a look at the prefix above. The location is then an empty store.
  const packed = await packedIn(await place.parent(), place.name).catch((error: unknown) => {
    if (codeOf(error) !== "store-refused") throw error;
  });
  return packed ?? place;
}

async function placeInBucket(url: string): Promise<LocatedFolder> {
  const isTop = parseLocation(url).prefix === "";
  const parent = async (): Promise<LocatedFolder | undefined> => (isTop ? undefined : placeInBucket(dirname(url)));
  return { files: await openDirectory(url), name: basename(url), parent };
}

/** A folder, a packed run, a run's manifest, a zip, a folder inside a zip, or a lone file. */
export async function locateOnDisk(location: string): Promise<Located> {
  return (await packedOnDisk(location)) ?? locateAsItIs(location);
}

async function packedOnDisk(location: string): Promise<LocatedFolder | undefined> {
  const path = resolve(basename(location) === MANIFEST_FILE ? dirname(location) : location);
  const isFile =
    idOfArchive(basename(path)) !== undefined && statsOf(path)?.isFile() && !lstatSync(path).isSymbolicLink();
  return isFile || hasArchive(path) ? packedIn(placeOnDisk(dirname(path)), basename(path)) : undefined;
}

async function locateAsItIs(location: string): Promise<Located> {
  const inner: string[] = [];
  let path = location;
  let stats = statsOf(path);
  for (; stats === undefined && dirname(path) !== path; stats = statsOf(path)) {
    inner.unshift(basename(path));
    path = dirname(path);
  }
  if (stats === undefined || (stats.isDirectory() && inner.length > 0)) throw nothingAt(location);
  if (stats.isDirectory()) return placeOnDisk(path);
  if (!stats.isFile()) throw new ReadError("unreadable", `${path} is neither a file nor a folder`);
  const file = await openAsBlob(path);
  if (inner.length === 0 && (basename(path) === MANIFEST_FILE || (await isManifest(file))))
    return placeOfManifest(path);
  if (inner.at(-1) === MANIFEST_FILE) inner.pop();
  // Node's Blob wraps a file's size at 4 GiB, so an archive is not read through it.
  return locateInFile(file, path, inner.join("/"), seekableFile(resolve(path), stats.size));
}

function placeOnDisk(path: string): LocatedFolder {
  const real = realpathSync.native(path);
  const parent = async (): Promise<LocatedFolder | undefined> =>
    dirname(real) === real ? undefined : placeOnDisk(dirname(real));
  return { files: folderStore(resolve(path)), name: basename(real), parent };
}

/** A manifest may have been saved under another name. */
function placeOfManifest(path: string): LocatedFolder {
  const { files, ...place } = placeOnDisk(dirname(path));
  const read: Reader["read"] = (file, maxBytes) => files.read(file === MANIFEST_FILE ? basename(path) : file, maxBytes);
  return { ...place, files: { ...files, read } };
}

async function isManifest(file: Blob): Promise<boolean> {
  if (file.size > LIMITS.recordBytes || (await file.slice(0, 1).text()) !== "{") return false;
  const { value } = parseEvidence(new Uint8Array(await file.arrayBuffer()));
  return isObject(value) && versionOf(value.format, "stage-receipt-chain") !== undefined;
}

function statsOf(path: string): Stats | undefined {
  try {
    accessSync(path, constants.R_OK);
    return statSync(path);
  } catch (cause) {
    if (codeOf(cause) === "ENOENT" || codeOf(cause) === "ENOTDIR") return undefined;
    throw new ReadError("unreadable", `${path} cannot be read (${codeOf(cause)})`, { cause });
  }
}
