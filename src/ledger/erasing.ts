// An empty file in the ledger's folder says that an erasure is under way. Until it ends, a run that has both a
// tombstone and content is no fault of the store.

import { type Directory, isDenied, type Reader } from "../files/index.js";
import { LEDGER_FOLDER } from "../format/index.js";

const NOTICE = /^erasing-(\d+)-/;
/** A killed eraser leaves its notice behind, so one counts for only this many milliseconds. */
const LIFETIME = 3_600_000;

async function notices(store: Reader): Promise<string[]> {
  return ((await store.list(LEDGER_FOLDER)) ?? []).map(({ name }) => name).filter((name) => NOTICE.test(name));
}

/** `path` is from the top of the store. */
export function isErasingNotice(path: string): boolean {
  return NOTICE.test(path.slice(`${LEDGER_FOLDER}/`.length));
}

export async function isErasing(store: Reader): Promise<boolean> {
  return (await notices(store)).some((name) => Math.abs(Date.now() - Number(NOTICE.exec(name)?.[1])) < LIFETIME);
}

/** Runs `work` under a notice. If `work` finishes what earlier erasers began, their notices go too. */
export async function whileErasing(store: Directory, finishesAll: boolean, work: () => Promise<void>): Promise<void> {
  const over = finishesAll ? await notices(store) : [];
  const own = `erasing-${Date.now()}-${Math.random().toString(36).slice(2)}`;
  const remove = (name: string): Promise<void> =>
    store.remove(`${LEDGER_FOLDER}/${name}`).catch((error: unknown) => {
      // A locked bucket keeps the notice, which then expires.
      if (!isDenied(error)) throw error;
    });
  // The notice only spares other readers a false alarm, so not even a full disk may stop the erasure here.
  await store.create(`${LEDGER_FOLDER}/${own}`, new Uint8Array()).catch(() => {});
  try {
    await work();
    for (const name of over) await remove(name);
  } finally {
    await remove(own);
  }
}
