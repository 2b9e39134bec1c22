// Finds where a tar's entries lie. The library parses each header; this file refuses what tools would unpack
// differently.
import type { TarHeader } from "modern-tar";
import { messageOf } from "../../util/index.js";
import { ReadError } from "../reader.js";
import { PIECE_BYTES, type Seekable } from "../seekable.js";
import { foldedPath, isPlainPath, quotedPath } from "../tree.js";
import { paddingOf, TAR_BLOCK } from "./tar-header.js";

const MOST_ENTRIES = 4_000_000;
/** One header with its long name or pax records. */
const MOST_HEADER_BYTES = 16 * TAR_BLOCK;
const TYPE_AT = 156;
/** Tools differ on every other type, and the library takes one that it does not know for a file. */
const PLAIN_TYPES = "\x0005";
const EXTENSION_TYPES = "xL";

/** Even a repeated `import()` resolves the name again, which costs as much as indexing a small tar. */
let library: Promise<typeof import("modern-tar")> | undefined;

export interface TarEntry {
  start: number;
  size: number;
  /** Where the next entry begins. */
  end: number;
}

export interface TarIndex {
  /** The whole entries, in order. The path of a folder ends in a slash. */
  entries: Map<string, TarEntry>;
  /** Whether the two blocks that end a tar are there. */
  isEnded: boolean;
}

/** A tar that is cut short gives what it holds. One that is damaged or could mislead is a `ReadError`. */
export async function indexTar(tar: Seekable, name: string): Promise<TarIndex> {
  library ??= import("modern-tar");
  const { unpackTar } = await library;
  const entries = new Map<string, TarEntry>();
  const admit = admission(name);

  /** The library cannot parse a single header, so it is given one more block at a time until it reports an entry. */
  async function headerAt(at: number): Promise<{ header: TarHeader; blocks: Uint8Array } | undefined> {
    for (let length = TAR_BLOCK; at + length <= tar.size; length += TAR_BLOCK) {
      if (length > MOST_HEADER_BYTES)
        throw new ReadError("too-large", `${name} has a header of more than ${length} bytes`);
      const blocks = await tar.read(at, at + length);
      let header: TarHeader | undefined;
      // Throwing stops the library before it makes an `Error`, with a costly stack, for the body that it was not given.
      const filter = (found: TarHeader): never => {
        header = found;
        throw found;
      };
      await unpackTar(blocks, { strict: true, filter }).catch((cause: unknown) => {
        if (header || messageOf(cause).includes("truncated")) return;
        throw new ReadError("unreadable", `${name} is no tar, or is damaged at byte ${at} (${messageOf(cause)})`, {
          cause,
        });
      });
      if (header) return { header, blocks };
    }
    return undefined;
  }

  let at = 0;
  while (!isZeros(await tar.read(at, at + TAR_BLOCK))) {
    const found = await headerAt(at);
    if (found === undefined) return { entries, isEnded: false };
    const { header, blocks } = found;
    const path = admit(header, blocks);
    const start = at + blocks.length;
    at = start + header.size + paddingOf(header.size);
    if (at > tar.size) return { entries, isEnded: false };
    if (path !== "") entries.set(path, { start, size: header.size, end: at });
  }
  for (let from = at; from < tar.size; from += PIECE_BYTES) {
    if (!isZeros(await tar.read(from, from + PIECE_BYTES))) throw trailingData(name);
  }
  return { entries, isEnded: tar.size >= at + 2 * TAR_BLOCK };
}

export function trailingData(name: string): ReadError {
  return ambiguous(name, "it has data after its end");
}

function ambiguous(name: string, why: string): ReadError {
  return new ReadError("ambiguous", `two tools could unpack ${name} differently: ${why}`);
}

function isZeros(bytes: Uint8Array): boolean {
  return bytes.every((byte) => byte === 0);
}

/** Makes a function that checks each entry in turn and gives its path. The top folder's path is "". */
function admission(name: string): (header: TarHeader, blocks: Uint8Array) => string {
  /** By folded path: an entry, or a folder that entries imply. */
  const seen = new Map<string, { path: string; kind: "file" | "folder" | "implied" }>();
  function claim(path: string, kind: "file" | "folder" | "implied"): void {
    const other = seen.get(foldedPath(path));
    const kinds = [kind, other?.kind];
    if (other && (other.path !== path || kinds.includes("file") || !kinds.includes("implied"))) {
      throw ambiguous(name, `it holds ${quotedPath(path)} twice, if letter case is ignored as Windows does`);
    }
    if (!other || kind !== "implied") seen.set(foldedPath(path), { path, kind });
    if (seen.size > MOST_ENTRIES) throw new ReadError("too-large", `${name} has more than ${MOST_ENTRIES} entries`);
    if (!other && path.includes("/")) claim(path.slice(0, path.lastIndexOf("/")), "implied");
  }
  return (header, blocks) => {
    const isFolder = header.type === "directory";
    // `tar -C run .` starts each name with "./".
    const path = header.name.replace(/^\.(\/|$)/, "").replace(/(?<=.)\/$/, "");
    const own = blocks.subarray(-TAR_BLOCK);
    if (!PLAIN_TYPES.includes(typeOf(own)) || !(isPlainPath(path) || (isFolder && path === ""))) {
      throw new ReadError(
        "unsafe-path",
        `the entry ${quotedPath(header.name)} of ${name} is a link, or is not a plain path inside it`,
      );
    }
    if (!isReadAlike(header, blocks)) throw ambiguous(name, `the header of ${quotedPath(path)} is not a plain one`);
    claim(path, isFolder ? "folder" : "file");
    return isFolder && path !== "" ? `${path}/` : path;
  };
}

/** No global or stacked extension, no sparse file, and no folder that claims to have bytes. */
function isReadAlike({ type, pax = {} }: TarHeader, blocks: Uint8Array): boolean {
  const own = blocks.subarray(-TAR_BLOCK);
  const extension = blocks.length - 2 * TAR_BLOCK;
  const isOneExtension =
    EXTENSION_TYPES.includes(typeOf(blocks)) && sizeOf(blocks) + paddingOf(sizeOf(blocks)) === extension;
  return (
    (blocks.length === TAR_BLOCK || isOneExtension) &&
    !Object.keys(pax).some((key) => key.startsWith("GNU.")) &&
    (type !== "directory" || (sizeOf(own) === 0 && Number(pax.size ?? 0) === 0))
  );
}

function typeOf(header: Uint8Array): string {
  return String.fromCharCode(header[TYPE_AT] ?? 0);
}

function sizeOf(header: Uint8Array): number {
  return Number.parseInt(String.fromCharCode(...header.subarray(124, 136)), 8);
}
