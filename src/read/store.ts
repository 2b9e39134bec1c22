// Which of a store's entries are runs, and what their folders say of them before anything is checked.

import { idOfArchive, ReadError, type Reader, within } from "../files/index.js";
import { ERASED_FILE, isRunName, LEDGER_FOLDER, MANIFEST_FILE, OPEN_FILE, RECORDS_FOLDER } from "../format/index.js";
import { compareCodePoints } from "../util/index.js";

/** The folders that may be runs, in code point order. */
export async function runFolders(store: Reader): Promise<string[]> {
  const entries = (await store.list("")) ?? [];
  return entries.flatMap(({ name, folder }) => (folder && isRunName(name) ? name : [])).sort(compareCodePoints);
}

export type FolderKind = "closed" | "unclosed" | "erased" | "unreadable";

/** `undefined` for a folder that is absent or is no run. */
export async function kindOf(folder: Reader): Promise<FolderKind | undefined> {
  try {
    const names = new Set((await folder.list(""))?.map(({ name }) => name));
    if (names.has(ERASED_FILE)) return "erased";
    if (names.has(MANIFEST_FILE)) return "closed";
    return names.has(OPEN_FILE) || names.has(RECORDS_FOLDER) ? "unclosed" : undefined;
  } catch (error) {
    if (error instanceof ReadError) return "unreadable";
    throw error;
  }
}

/** Whether this folder has a ledger, or else holds a run and is none itself. */
export async function isStore(reader: Reader): Promise<boolean> {
  if ((await reader.list(LEDGER_FOLDER)) !== undefined) return true;
  if ((await kindOf(reader)) !== undefined) return false;
  for (const id of await runFolders(reader)) {
    const kind = await kindOf(within(reader, id));
    if (kind !== undefined && kind !== "unreadable") return true;
  }
  // Its packed runs may all be damaged.
  return (await reader.list(""))?.some(({ name, folder }) => !folder && idOfArchive(name)) ?? false;
}
