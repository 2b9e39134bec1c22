// Readers over what the user drops on the page or picks.
import { ReadError, type Reader, tableReader, within, withoutLitter, wrapperOf } from "../../files/index.js";
import type { EvidenceSource } from "../model/evidence.js";
import { trustedKindsFor } from "../model/trusted.js";
import { isPartOfEvidence } from "../model/wrong-input.js";

export function pickedSource(files: File[]): EvidenceSource | undefined {
  const [first] = files;
  if (first === undefined) return undefined;
  if (first.webkitRelativePath === "") return { name: first.name, open: async () => first };
  const paths = new Map(files.map((file) => [file.webkitRelativePath, file]));
  return { name: first.webkitRelativePath.replace(/\/.*/s, ""), open: () => unwrap(filesReader(paths)) };
}

type Files = Map<string, File>;
type DroppedItem = DataTransferItem & { getAsFileSystemHandle?(): Promise<FileSystemHandle> };

/** The dropped files, if by their names all are trust files, roots or policies. */
export function droppedTrustedFiles(transfer: DataTransfer | null): File[] | undefined {
  const files = [...(transfer?.files ?? [])];
  const isTrusted = ({ name }: File): boolean => trustedKindsFor(name).length > 0 && !isPartOfEvidence(name);
  return files.length > 0 && files.every(isTrusted) ? files : undefined;
}

/** Call this during the drop event: the transfer is empty afterwards. */
export function droppedSource(transfer: DataTransfer): EvidenceSource | undefined {
  const items: DroppedItem[] = [...transfer.items].filter(({ kind }) => kind === "file");
  const entries = items.flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (transfer.files.length === 1 && !entries[0]?.isDirectory) return pickedSource([...transfer.files]);
  if (entries.length === 0) return undefined;
  // Only Chromium has handles, and only Chromium cannot read entries on a page from file://.
  const handles = items.flatMap((item) => item.getAsFileSystemHandle?.() ?? []);
  return {
    name: entries.map(({ name }) => name).join(", "),
    async open() {
      const files: Files = new Map();
      if (handles.length > 0) for (const handle of handles) await gatherHandle(await handle, "", files);
      else for (const entry of entries) await gatherEntry(entry, files);
      return unwrap(filesReader(files));
    },
  };
}

async function gatherHandle(handle: FileSystemHandle, folder: string, files: Files): Promise<void> {
  const path = folder + handle.name;
  if (handle instanceof FileSystemFileHandle) return void files.set(path, await handle.getFile());
  for await (const child of (handle as FileSystemDirectoryHandle).values())
    await gatherHandle(child, `${path}/`, files);
}

async function gatherEntry(entry: FileSystemEntry, files: Files): Promise<void> {
  if (entry.isFile) {
    const file = await new Promise<File>((done, fail) => (entry as FileSystemFileEntry).file(done, fail));
    return void files.set(entry.fullPath.slice(1), file);
  }
  const folder = (entry as FileSystemDirectoryEntry).createReader();
  const next = (): Promise<FileSystemEntry[]> => new Promise((done, fail) => folder.readEntries(done, fail));
  for (let batch = await next(); batch.length > 0; batch = await next()) {
    await Promise.all(batch.map((child) => gatherEntry(child, files)));
  }
}

async function unwrap(reader: Reader): Promise<Reader> {
  return within(reader, await wrapperOf(reader));
}

function filesReader(files: ReadonlyMap<string, File>): Reader {
  return withoutLitter(
    tableReader(files, (file, path) => {
      async function read(start?: number, end?: number): Promise<Uint8Array> {
        try {
          return new Uint8Array(await file.slice(start, end).arrayBuffer());
        } catch (cause) {
          throw new ReadError("unreadable", `${path} cannot be read`, { cause });
        }
      }
      async function* stream(): AsyncIterable<Uint8Array> {
        const step = 2 ** 22;
        for (let at = 0; at < file.size; at += step) yield await read(at, at + step);
      }
      return { size: file.size, read, stream };
    }),
  );
}
