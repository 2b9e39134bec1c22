import {
  closeSync,
  constants,
  createReadStream,
  fstatSync,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
} from "node:fs";
import { join, sep } from "node:path";
import { createSha256 } from "../util/index.js";
import { withOpenFile } from "./disk.js";
import { asReadError, assertSafePath, ReadError, type Reader, tooLarge } from "./reader.js";
import type { Seekable } from "./seekable.js";

// Without O_NONBLOCK, opening a named pipe would wait for ever.
const READ = constants.O_RDONLY | constants.O_NONBLOCK;
const CHUNK_BYTES = 2 ** 18;
const MOST_KNOWN_FOLDERS = 2 ** 20;

/** Reads synchronously: for small files that is five times as fast as the thread pool. */
export function folderReader(root: string): Reader {
  let realRoot: string | undefined;
  /** Folders seen to lie inside the root. They are not resolved again, and a file in one needs only O_NOFOLLOW. */
  const inside = new Set<string>();

  function resolve(path: string): string {
    realRoot ??= join(realpathSync.native(root), sep);
    const real = realpathSync.native(realRoot + path);
    if ((real + sep).startsWith(realRoot)) return real;
    throw new ReadError("unsafe-path", `${path} is a link that leaves the folder`);
  }

  function remember(folder: string): void {
    if (inside.size >= MOST_KNOWN_FOLDERS) inside.clear();
    inside.add(folder);
  }

  function open(path: string): number {
    assertSafePath(path);
    if (constants.O_NOFOLLOW === undefined) return openSync(resolve(path), READ);
    const folder = path.slice(0, Math.max(path.lastIndexOf("/"), 0));
    if (!inside.has(folder)) {
      resolve(folder);
      remember(folder);
    }
    try {
      return openSync(realRoot + path, READ | constants.O_NOFOLLOW);
    } catch {
      return openSync(resolve(path), READ);
    }
  }

  function withFile<T>(path: string, use: (descriptor: number) => T): T {
    let descriptor: number | undefined;
    try {
      descriptor = open(path);
      return use(descriptor);
    } catch (error) {
      throw asReadError(path, error);
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  return {
    read: async (path, maxBytes) => withFile(path, (descriptor) => readFile(path, descriptor, maxBytes)),
    digest: async (path) => withFile(path, (descriptor) => digestFile(path, descriptor)),
    seek: async (path) => ({
      size: withFile(path, (descriptor) => regularSize(path, descriptor)),
      read: async (start, end) => withFile(path, (descriptor) => readPart(descriptor, start, end - start)),
    }),
    async *stream(path) {
      try {
        withFile(path, (descriptor) => regularSize(path, descriptor));
        yield* createReadStream(path, { fd: open(path), highWaterMark: CHUNK_BYTES });
      } catch (error) {
        throw asReadError(path, error);
      }
    },
    async list(path) {
      try {
        assertSafePath(path);
        return readdirSync(inside.has(path) ? realRoot + path : resolve(path), { withFileTypes: true }).map((entry) => {
          const folder = entry.isDirectory();
          if (folder) remember(path === "" ? entry.name : `${path}/${entry.name}`);
          return { name: entry.name, folder };
        });
      } catch (error) {
        const failure = asReadError(path, error);
        if (failure.code === "missing") return undefined;
        throw failure;
      }
    },
  };
}

/** A file that the user named, so links are followed. It is opened for each read, and so needs no closing. */
export function seekableFile(path: string, size: number): Seekable {
  return {
    size,
    async read(start, end) {
      const length = Math.max(0, Math.min(end, size) - start);
      // Not a Buffer, whose `slice` does not copy.
      return new Uint8Array(withOpenFile(path, READ, (descriptor) => readPart(descriptor, start, length)));
    },
  };
}

function readFile(path: string, descriptor: number, maxBytes: number): Uint8Array {
  const size = regularSize(path, descriptor);
  if (size > maxBytes) throw tooLarge(path, size, maxBytes);
  return readPart(descriptor, 0, size);
}

function readPart(descriptor: number, start: number, size: number): Uint8Array {
  const bytes = Buffer.allocUnsafe(size);
  let filled = 0;
  for (let read = -1; read !== 0 && filled < size; filled += read) {
    read = readSync(descriptor, bytes, filled, size - filled, start + filled);
  }
  return bytes.subarray(0, filled);
}

function digestFile(path: string, descriptor: number): { digest: string; bytes: number } {
  const chunk = Buffer.allocUnsafe(Math.min(regularSize(path, descriptor) + 1, CHUNK_BYTES));
  const state = createSha256();
  let bytes = 0;
  for (let read = readSync(descriptor, chunk); read > 0; read = readSync(descriptor, chunk)) {
    state.update(chunk.subarray(0, read));
    bytes += read;
  }
  return { digest: `sha256:${state.hex()}`, bytes };
}

function regularSize(path: string, descriptor: number): number {
  const stats = fstatSync(descriptor);
  if (stats.isDirectory()) throw new ReadError("missing", `${path} is a folder, not a file`);
  if (!stats.isFile()) throw new ReadError("unreadable", `${path} is not a regular file`);
  return stats.size;
}
