// The types of what a location names, and finding it inside a zip, an archive or a `Reader`. Runs in a browser too.

import { StoreError } from "./errors.js";
import { idOfArchive } from "./packed/names.js";
import { readArchive } from "./packed/reader.js";
import { archiveOfRun } from "./packed/run-directory.js";
import { mapBounded } from "./pool.js";
import { type Directory, ReadError, type Reader, within } from "./reader.js";
import { readingAhead, type Seekable, seekableBlob } from "./seekable.js";
import { walk, wrapperOf } from "./tree.js";
import { zipReader } from "./zip-reader.js";

/** A folder, wherever it lies. */
export interface LocatedFolder {
  files: Directory;
  name: string;
  /** Set if the location names a packed run in this folder, and not the folder itself. */
  packedRun?: string;
  /** `undefined` at the top of a bucket, a zip or a `Reader`. */
  parent(): Promise<LocatedFolder | undefined>;
}

/** A file that is no archive, such as one record. */
export interface LoneFile {
  file: Blob;
  name: string;
}

export type Located = LocatedFolder | LoneFile;

/** A `Directory` over files that cannot be changed, such as those of a zip. Writing to it throws. */
export function readOnly(reader: Reader, location: string): Directory {
  const refuse = async (): Promise<never> => {
    throw new StoreError("store-refused", `${location} can only be read. Give the folder or bucket that it came from.`);
  };
  async function walkFiles(folder: string): ReturnType<Directory["walk"]> {
    const files = within(reader, folder);
    const paths = (await walk(files)).filter((path) => !path.endsWith("/"));
    return mapBounded(paths, async (path) => ({ path, bytes: (await files.digest(path)).bytes }));
  }
  return { ...within(reader, ""), location, create: refuse, remove: refuse, walk: walkFiles };
}

/** The folder `path` of `top`, which lies at `location`. */
export function placeIn(top: Reader, location: string, path = ""): LocatedFolder {
  const slash = path.lastIndexOf("/");
  return {
    files: readOnly(within(top, path), path === "" ? location : `${location}/${path}`),
    name: path.slice(slash + 1),
    parent: async () => (path === "" ? undefined : placeIn(top, location, path.slice(0, Math.max(slash, 0)))),
  };
}

/** `parent` with its `packedRun` set, if `name` is the id or the file name of a packed run there. */
export async function packedIn(parent: LocatedFolder | undefined, name: string): Promise<LocatedFolder | undefined> {
  for (const id of new Set([idOfArchive(name) ?? name, name])) {
    const file = parent && (await archiveOfRun(parent.files, id));
    if (!parent || file === undefined || (name !== id && name !== file)) continue;
    return { ...parent, packedRun: id };
  }
  return undefined;
}

/** A zip or the folder `inner` of it, a packed run that stands alone, or else a lone file. */
export async function locateInFile(
  file: Blob,
  location: string,
  inner = "",
  contents = seekableBlob(file),
): Promise<Located> {
  if (inner === "" && /\.tar(\.br)?$/i.test(location)) return locateArchive(contents, location);
  if (inner === "" && /\.tar\.br\.age$/i.test(location)) {
    throw new StoreError(
      "no-keys",
      `${location} is an encrypted run, and can be read only in its store, with its key.`,
    );
  }
  const isZip = /\.zip$/i.test(location) || (await file.slice(0, 2).text()) === "PK";
  if (isZip) return locateInZip(await zipReader(contents), location, inner);
  if (inner === "") return { file, name: fileNameOf(location) };
  throw nothingAt(`${location}/${inner}`);
}

async function locateArchive(file: Seekable, location: string): Promise<LocatedFolder> {
  const archive = await readArchive(readingAhead(file), fileNameOf(location), /\.br$/i.test(location));
  return placeIn(archive.files, location);
}

/** If one folder wraps all of the zip's contents, `inner` may leave its name out. */
async function locateInZip(zip: Reader, location: string, inner: string): Promise<LocatedFolder> {
  const wrapper = await wrapperOf(zip);
  for (const path of [[wrapper, inner].filter(Boolean).join("/"), inner]) {
    const place = placeIn(zip, location, path);
    const packed = await packedIn(await place.parent(), place.name);
    if (packed || (await zip.list(path))) return packed ?? place;
  }
  throw nothingAt(`${location}/${inner}`);
}

function fileNameOf(location: string): string {
  return location.replace(/^.*[\\/]/s, "");
}

export function nothingAt(location: string, options?: ErrorOptions): ReadError {
  return new ReadError("missing", `there is nothing at ${location}`, options);
}
