import { StagewireError } from "../format/index.js";
import { codeOf } from "../util/index.js";
import type { Seekable } from "./seekable.js";

/**
 * All that reading needs of storage: a folder, a zip, a bucket or memory. Paths are relative, with forward
 * slashes; "" is the root. A path or a link that leaves the root is a `ReadError`, never followed.
 */
export interface Reader {
  /** The whole file. Refuses one of more than `maxBytes` without reading it. */
  read(path: string, maxBytes: number): Promise<Uint8Array>;
  /** The file's SHA-256 digest and its length, computed without holding the whole file. */
  digest(path: string): Promise<{ digest: string; bytes: number }>;
  /** Streams the file. Without this method, the checks inside a file larger than `LIMITS.valueBytes` are NOT RUN. */
  stream?(path: string): AsyncIterable<Uint8Array>;
  /** The file, to be read in parts. Without it, an archive of more than 64 MiB cannot be read. */
  seek?(path: string): Promise<Seekable>;
  /** A folder's own entries, or `undefined` if there is no such folder. */
  list(path: string): Promise<FolderEntry[] | undefined>;
}

/** A folder that may be changed: on disk or in a bucket. Evidence is only ever added or removed. */
export interface Directory extends Reader {
  /** For messages: an absolute path, or `s3://bucket/prefix`. */
  location: string;
  /** Atomic and durable. If the path is taken, changes nothing and gives `false`. */
  create(path: string, content: Uint8Array | { file: string }): Promise<boolean>;
  /** Swaps a file's bytes at once, and leaves no earlier version. It never makes a file that is not there. */
  replace?(path: string, bytes: Uint8Array): Promise<void>;
  /** Every file below a folder, by its path from that folder. */
  walk(folder: string): Promise<{ path: string; bytes: number }[]>;
  /**
   * Removes a file or a folder. With `except`, it empties the folder but for that entry. A link is removed, never
   * followed.
   */
  remove(path: string, except?: string): Promise<void>;
  /** Visits the entries of `list("")` without building the list, which is far cheaper for a million of them. */
  eachEntry?(visit: (entry: FolderEntry) => void): void;
  /** Why the same `remove` would be refused, in a store that can lock files. */
  lockOn?(path: string, except?: string): Promise<string | undefined>;
  /** Whether the store itself has a legal hold on this file. */
  hasLegalHold?(path: string): Promise<boolean>;
  /** The files that a bucket has only some parts of. `undefined` if it may not be asked. */
  unfinishedUploads?(): Promise<{ path: string; abort(): Promise<unknown> }[] | undefined>;
  /** Skips the extra write that tests a bucket's support for conditional writes, where that is already known. */
  trustConditions?(): void;
}

export function isBucket({ location }: Directory): boolean {
  return location.startsWith("s3://");
}

/** A file or folder that a `Reader` lists. */
export interface FolderEntry {
  name: string;
  folder: boolean;
}

/**
 * `left-out`: knowingly absent from this copy of a run, as from a pack or a report.
 * `altered`: the file does not have the digest that its record gives.
 * `undecryptable`: an encrypted run is damaged, or its key is damaged or gone.
 * `ambiguous`: two tools could unpack the archive differently.
 */
export type ReadErrorCode =
  "missing" | "left-out" | "altered" | "unsafe-path" | "too-large" | "unreadable" | "ambiguous" | "undecryptable";

/** A file of the evidence could not be handed out. `code` says why. */
export class ReadError extends StagewireError<ReadErrorCode> {}

export function isMissing(error: unknown): boolean {
  return error instanceof ReadError && error.code === "missing";
}

/** Whether the file is missing, or was knowingly left out of this copy. */
export function isAbsent(error: unknown): boolean {
  return error instanceof ReadError && (error.code === "missing" || error.code === "left-out");
}

/** Whether the file could not be fetched at all. That says nothing for or against the evidence. */
export function isUnreadable(error: unknown): boolean {
  return error instanceof ReadError && error.code === "unreadable";
}

/** A `catch` handler that gives nothing for a file which cannot be read. Any other error, such as an outage, goes on. */
export function unlessReadError(error: unknown): undefined {
  if (!(error instanceof ReadError)) throw error;
}

/** Throws unless `path` stays below the root on every system. */
export function assertSafePath(path: string): void {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
  if (/[\x00-\x1f\\:]|^\/|\/\/|\/$|(^|\/)\.\.?(\/|$)/.test(path)) {
    throw new ReadError("unsafe-path", `${JSON.stringify(path)} is not a plain path inside the folder`);
  }
}

/** A file system's error as a `ReadError`. */
export function asReadError(path: string, cause: unknown): ReadError {
  if (cause instanceof ReadError) return cause;
  const code = codeOf(cause);
  if (code === "EISDIR") return new ReadError("missing", `${path} is a folder, not a file`, { cause });
  return code === "ENOENT" || code === "ENOTDIR" || code === "ENAMETOOLONG"
    ? new ReadError("missing", `${path} is missing`, { cause })
    : new ReadError("unreadable", `${path} cannot be read (${code})`, { cause });
}

export function tooLarge(path: string, bytes: number, maxBytes: number): ReadError {
  return new ReadError("too-large", `${path} has ${bytes} bytes; the limit is ${maxBytes}`);
}

/** The path of `path` inside `folder`. Either may be "". */
function joinPath(folder: string, path: string): string {
  return path === "" || folder === "" ? folder + path : `${folder}/${path}`;
}

/** A reader of one folder of `reader`, or with "" of all of it. */
export function within(reader: Reader, folder: string): Reader {
  const stream = reader.stream?.bind(reader);
  const seek = reader.seek?.bind(reader);
  return {
    ...(seek && { seek: (path) => seek(joinPath(folder, path)) }),
    ...(stream && { stream: (path) => stream(joinPath(folder, path)) }),
    read: async (path, maxBytes) => reader.read(joinPath(folder, path), maxBytes),
    digest: async (path) => reader.digest(joinPath(folder, path)),
    list: async (path) => reader.list(joinPath(folder, path)),
  };
}

/** As `within`, for a folder that may also be changed. */
export function subdirectory(parent: Directory, folder: string): Directory {
  return {
    ...within(parent, folder),
    location: `${parent.location}/${folder}`,
    create: (path, content) => parent.create(joinPath(folder, path), content),
    remove: (path, except) => parent.remove(joinPath(folder, path), except),
    walk: (path) => parent.walk(joinPath(folder, path)),
    replace: parent.replace && (async (path, bytes) => parent.replace?.(joinPath(folder, path), bytes)),
    lockOn: async (path, except) => parent.lockOn?.(joinPath(folder, path), except),
  };
}

/** Streams a file, or yields it whole if the reader cannot stream. */
export async function* piecesOf(reader: Reader, path: string): AsyncIterable<Uint8Array> {
  yield* reader.stream?.(path) ?? [await reader.read(path, Infinity)];
}
