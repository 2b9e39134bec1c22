// Walking and viewing the files behind a reader.
import { assertSafePath, type FolderEntry, type Reader, within } from "./reader.js";

const PATH_LENGTH = 1024;

/** What Finder and Explorer leave in any folder that they open or zip. */
const LITTER = /^(__MACOSX|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini)$/;

/** Hides litter from listings. A file that a record names can still be read, whatever it is called. */
export function withoutLitter(reader: Reader): Reader {
  return {
    ...within(reader, ""),
    list: async (path) => (await reader.list(path))?.filter(({ name }) => !LITTER.test(name)),
  };
}

/** The one folder that zipping or dropping a folder wraps around its contents, or "". */
export async function wrapperOf(reader: Reader): Promise<string> {
  const [only, ...others] = (await reader.list("")) ?? [];
  return only?.folder && others.length === 0 ? only.name : "";
}

/** Every file below `folder`, in a fixed order. An empty folder is given as its path and a slash. */
export async function walk(reader: Reader, folder = ""): Promise<string[]> {
  const entries = await reader.list(folder);
  if (entries?.length === 0 && folder !== "") return [`${folder}/`];
  const paths: string[][] = [];
  for (const entry of entries?.toSorted((a, b) => (a.name < b.name ? -1 : 1)) ?? []) {
    const path = folder === "" ? entry.name : `${folder}/${entry.name}`;
    paths.push(entry.folder ? await walk(reader, path) : [path]);
  }
  return paths.flat();
}

/** The inverse of `walk`: a reader's `list` over these paths. */
export function listerOf(paths: Iterable<string>): Reader["list"] {
  const folders = new Map<string, Map<string, FolderEntry>>([["", new Map()]]);
  for (const path of paths) {
    let parent = "";
    const names = path.split("/");
    for (const [depth, name] of names.entries()) {
      const entries = folders.get(parent) ?? new Map();
      folders.set(parent, name === "" ? entries : entries.set(name, { name, folder: depth < names.length - 1 }));
      parent = depth === 0 ? name : `${parent}/${name}`;
    }
  }
  return async (path) => {
    const entries = folders.get(path);
    return entries && [...entries.values()];
  };
}

/** Equal for two paths that would be one file on Windows or macOS. */
export function foldedPath(path: string): string {
  return path.normalize("NFC").toLowerCase();
}

export function isPlainPath(path: string): boolean {
  try {
    assertSafePath(path);
    return path !== "" && path.length <= PATH_LENGTH;
  } catch {
    return false;
  }
}

export function isLitter(path: string): boolean {
  return path.split("/").some((name) => LITTER.test(name));
}

/** Quotes and shortens a path for a message. An archive from a stranger may hold a name of any length. */
export function quotedPath(path: string): string {
  return JSON.stringify(path.slice(0, 200));
}
