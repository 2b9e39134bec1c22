import { statSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { MANIFEST_FILE } from "../format/layout.js";
import { kindOf, NUMBERED_FILE_BYTES, numberedFiles } from "../verify/ledger/runs.js";
import { type Reader, within } from "../verify/reader.js";
import { StoreError } from "./errors.js";
import { folderStore } from "./folder.js";

/** A folder of runs, on disk or in a bucket. Files are only ever added or removed. */
export interface Store extends Reader {
  /** An absolute path, or `s3://bucket/prefix`. */
  location: string;
  /** Atomic and durable. If the path is taken, changes nothing and gives `false`. */
  create(path: string, content: Uint8Array | { file: string }): Promise<boolean>;
  stream(path: string): AsyncIterable<Uint8Array>;
  /** Every file below a folder, by its path from that folder. */
  walk(folder: string): Promise<{ path: string; bytes: number }[]>;
  /** A file, or a folder with all in it. A link is removed, never followed. */
  remove(path: string): Promise<void>;
}

const isUrl = (location: string): boolean => /^[a-z][a-z0-9+.-]+:\/\//i.test(location);

/** Opens a folder or `s3://bucket/prefix`. With `create`, a folder that is not there is made. */
export async function openStore(location: string, options: { create?: boolean } = {}): Promise<Store> {
  if (location === "" || isUrl(location)) {
    throw new StoreError("bad-location", `${JSON.stringify(location)} is neither a folder nor s3://bucket/prefix.`);
  }
  const root = resolve(location);
  if (options.create) await mkdir(root, { recursive: true });
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    throw new StoreError("no-store", `There is no folder ${location}. Give the folder that holds the runs.`);
  }
  return folderStore(root);
}

/** Finds a run by its folder or its manifest. `id` is the name of its folder in `store`. */
export async function locateRun(location: string): Promise<{ store: Store; id: string; reader: Reader }> {
  const path = isUrl(location) ? location.replace(/\/+$/, "") : resolve(location);
  const folder = basename(path) === MANIFEST_FILE ? dirname(path) : path;
  const missing = new StoreError("no-run", `There is no run at ${location}. Give a run's folder, such as runs/RUN_ID.`);
  const store = await openStore(dirname(folder)).catch((error: unknown) => {
    throw error instanceof StoreError && error.code === "no-store" ? missing : error;
  });
  const id = basename(folder);
  const reader = within(store, id);
  if ((await kindOf(reader)) === undefined) throw missing;
  return { store, id, reader };
}

/** Adds the next free `N.json` to a folder such as `anchors/`, unless one there has the same bytes. */
export async function addNumbered(
  store: Store,
  folder: string,
  bytes: Uint8Array,
): Promise<{ path: string; added: boolean }> {
  let tried = 0;
  for (;;) {
    const files = await numberedFiles(store, folder);
    for (const { path } of files) {
      if (Buffer.compare(await store.read(path, NUMBERED_FILE_BYTES), bytes) === 0) return { path, added: false };
    }
    tried = Math.max(tried, files.at(-1)?.number ?? 0) + 1;
    const path = `${folder}/${tried}.json`;
    if (await store.create(path, bytes)) return { path, added: true };
  }
}
