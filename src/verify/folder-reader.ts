import { closeSync, constants, fstatSync, openSync, readdirSync, readFileSync, readSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { codeOf } from "../format/errors.js";
import { createSha256 } from "../format/sha256.js";
import { assertSafePath, ReadError, type Reader } from "./reader.js";

/** Reads synchronously: for small files that is five times as fast as the thread pool. */
export function folderReader(root: string): Reader {
  let realRoot: string | undefined;

  function locate(path: string): string {
    assertSafePath(path);
    realRoot ??= join(realpathSync.native(root), sep);
    const real = realpathSync.native(join(root, path));
    if (!(real + sep).startsWith(realRoot))
      throw new ReadError("unsafe-path", `${path} is a link that leaves the folder`);
    return real;
  }

  function withFile<T>(path: string, use: (descriptor: number, size: number) => T): T {
    let descriptor: number | undefined;
    try {
      // Without O_NONBLOCK, opening a named pipe would wait for ever.
      descriptor = openSync(locate(path), constants.O_RDONLY | constants.O_NONBLOCK);
      const stats = fstatSync(descriptor);
      if (!stats.isFile()) throw new ReadError("unreadable", `${path} is not a regular file`);
      return use(descriptor, stats.size);
    } catch (error) {
      throw asReadError(path, error);
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  return {
    read: async (path, maxBytes) =>
      withFile(path, (descriptor, size) => {
        if (size > maxBytes) throw new ReadError("too-large", `${path} has ${size} bytes; the limit is ${maxBytes}`);
        return readFileSync(descriptor);
      }),
    digest: async (path) => withFile(path, digestFile),
    async list(path) {
      try {
        const entries = readdirSync(locate(path), { withFileTypes: true });
        return entries.map((entry) => ({ name: entry.name, folder: entry.isDirectory() }));
      } catch (error) {
        const failure = asReadError(path, error);
        if (failure.code === "missing") return undefined;
        throw failure;
      }
    },
  };
}

function digestFile(descriptor: number, size: number): { digest: string; bytes: number } {
  const buffer = Buffer.allocUnsafe(Math.min(size + 1, 2 ** 18));
  const state = createSha256();
  let bytes = 0;
  for (let read = readSync(descriptor, buffer); read > 0; read = readSync(descriptor, buffer)) {
    state.update(buffer.subarray(0, read));
    bytes += read;
  }
  return { digest: `sha256:${state.hex()}`, bytes };
}

function asReadError(path: string, cause: unknown): ReadError {
  if (cause instanceof ReadError) return cause;
  const code = codeOf(cause);
  return code === "ENOENT" || code === "ENOTDIR"
    ? new ReadError("missing", `${path} is missing`, { cause })
    : new ReadError("unreadable", `${path} cannot be read (${code})`, { cause });
}
