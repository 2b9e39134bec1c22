import { randomUUID } from "node:crypto";
import { createReadStream, type Dir, lstatSync, mkdirSync, opendirSync, readdirSync } from "node:fs";
import { link, open, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { codeOf } from "../util/index.js";
import { syncFolder } from "./disk.js";
import { folderReader } from "./folder-reader.js";
import { modesIn } from "./modes.js";
import { asReadError, assertSafePath, type Directory, ReadError } from "./reader.js";

/** Starts the name of a file that is still being written. A draft that a killed writer left is no part of the run. */
const DRAFT_PREFIX = ".stagewire-draft-";
/** Ends the name of the folder that holds the new bytes of a file while it is replaced. */
export const REPLACEMENT_SUFFIX = ".new";

export function folderStore(root: string): Directory {
  /** Resolves `path`, and throws if a folder on the way is a link. `absent` lists the folders that do not exist yet. */
  function descend(path: string): { target: string; absent: string[] } {
    assertSafePath(path);
    const names = path.split("/");
    const absent: string[] = [];
    for (let depth = 1; depth < names.length; depth++) {
      const folder = join(root, ...names.slice(0, depth));
      const stats = lstatSync(folder, { throwIfNoEntry: false });
      if (stats === undefined) absent.push(folder);
      else if (!stats.isDirectory()) {
        throw new ReadError("unsafe-path", `${names.slice(0, depth).join("/")} is a link or a file, not a folder`);
      }
    }
    return { target: join(root, path), absent };
  }

  const store: Directory = {
    ...folderReader(root),
    location: root,

    // A hard link is the one call that both refuses a taken name and shows the file only when it is whole.
    async create(path, content) {
      const { target, absent } = descend(path);
      const modes = modesIn(root);
      mkdirSync(dirname(target), { recursive: true, mode: modes.folder });
      // In the run's own folder, so that `erase` takes it along, and never in `anchors/`, which allows only N.json.
      const draft = join(root, path.slice(0, path.indexOf("/") + 1), DRAFT_PREFIX + randomUUID());
      try {
        await writeDurably(draft, content instanceof Uint8Array ? content : createReadStream(content.file), modes.file);
        await link(draft, target);
      } catch (error) {
        if (codeOf(error) === "EEXIST") return false;
        // Another eraser has put its marker here, and swept this draft away with the run.
        if (codeOf(error) === "ENOENT" && lstatSync(target, { throwIfNoEntry: false })) return false;
        // An eraser has removed the draft, since it cannot tell one that is being written from one that a kill left.
        const wasSwept = codeOf(error) === "ENOENT" && (error as NodeJS.ErrnoException).syscall === "link";
        if (wasSwept && !path.includes("/")) return await store.create(path, content);
        throw error;
      } finally {
        await rm(draft, { force: true });
      }
      await Promise.all([target, ...absent].map((entry) => syncFolder(dirname(entry))));
      return true;
    },

    // Whoever deletes the file, then the replacement, then the file again, is sure that it stays away.
    async replace(path, bytes) {
      const { target } = descend(path);
      const replacement = target + REPLACEMENT_SUFFIX;
      const own = `${replacement}/${randomUUID()}`;
      try {
        mkdirSync(replacement, { recursive: true, mode: modesIn(dirname(target)).folder });
        await writeFile(own, bytes, { flush: true, mode: modesIn(dirname(target)).file });
        if (lstatSync(target, { throwIfNoEntry: false })) await rename(own, target);
        await syncFolder(dirname(target));
      } catch (error) {
        if (codeOf(error) !== "ENOENT" || lstatSync(target, { throwIfNoEntry: false })) throw error;
      } finally {
        await rm(replacement, { recursive: true, force: true });
      }
    },

    eachEntry(visit) {
      const folder = openListing(root);
      try {
        for (let entry = folder.readSync(); entry; entry = folder.readSync())
          visit({ name: entry.name, folder: entry.isDirectory() });
      } finally {
        folder.closeSync();
      }
    },

    async walk(folder) {
      const { target, absent } = descend(`${folder}/*`);
      return absent.length > 0 ? [] : filesBelow(dirname(target), "");
    },

    async remove(path, except) {
      if (path === "") throw new ReadError("unsafe-path", "the store itself cannot be removed");
      const { target } = descend(except === undefined ? path : `${path}/${except}`);
      const names =
        except === undefined ? [basename(target)] : readdirSync(dirname(target)).filter((name) => name !== except);
      for (const name of names) await rm(join(dirname(target), name), { recursive: true, force: true });
    },
  };
  return store;
}

/** Removes a folder by way of a draft's name, so that neither a reader nor a kill sees half of it. */
export async function removeAtOnce(store: Directory, name: string): Promise<void> {
  const draft = DRAFT_PREFIX + randomUUID();
  await rename(join(store.location, name), join(store.location, draft)).catch((error: unknown) => {
    if (codeOf(error) !== "ENOENT") throw error;
  });
  await store.remove(draft);
}

/** Removes the drafts at the top of a store. Each may be a whole run, which a killed `push` left. */
export async function removeDrafts(store: Directory): Promise<void> {
  const drafts: string[] = [];
  store.eachEntry?.(({ name }) => name.startsWith(DRAFT_PREFIX) && drafts.push(name));
  for (const name of drafts) await store.remove(name);
}

function openListing(root: string): Dir {
  try {
    return opendirSync(root, { bufferSize: 1024 });
  } catch (error) {
    throw asReadError("", error);
  }
}

function filesBelow(folder: string, prefix: string): { path: string; bytes: number }[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const [file, path] = [join(folder, entry.name), prefix + entry.name];
    if (entry.name.startsWith(DRAFT_PREFIX)) return [];
    if (entry.isDirectory()) return filesBelow(file, `${path}/`);
    if (!entry.isFile()) throw new ReadError("unsafe-path", `${path} is a link or a device, not a regular file`);
    // Another process may have removed it since the listing.
    const stats = lstatSync(file, { throwIfNoEntry: false });
    return stats ? { path, bytes: stats.size } : [];
  });
}

async function writeDurably(
  file: string,
  content: Uint8Array | AsyncIterable<Uint8Array>,
  mode: number,
): Promise<void> {
  const handle = await open(file, "wx", mode);
  try {
    await writeFile(handle, content);
    await handle.sync();
  } finally {
    await handle.close();
  }
}
