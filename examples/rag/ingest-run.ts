import { openRun } from "stagewire/read";
import type { Index } from "./types.ts";

/** The index that an earlier run built, checked against its digest, with the id and head by which to cite that run. */
export async function readIndex(dir: string): Promise<Index> {
  const { id, head, stages } = await openRun(dir);
  const snapshot = await stages.find(({ name }) => name === "indexing")?.result();
  if (head && snapshot instanceof Uint8Array) return { snapshot, builtBy: { id, head } };
  throw new Error(`${dir} built no index. Give --index the folder that --ingest printed.`);
}
