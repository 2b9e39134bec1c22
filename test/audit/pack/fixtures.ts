import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { unzipSync } from "fflate";
import { current, run, stage } from "../../../src/entry/record.js";
import { seal } from "../../../src/manage/seal.js";
import type { Report } from "../../../src/verify/report.js";
import { tempDir } from "../../support/project.js";

export const CORPUS = "The whole of the private corpus, which no auditor asked for.";

const load = stage("load", () => CORPUS);

/** Records a run for each id, citing the run `ingest`, which is made if `cited` is not given. */
export async function recordRuns(dir: string, ids: string[], cited?: unknown) {
  const ingest = cited ?? (await (await run({ dir, id: "ingest", stages: [load] }, () => load())).closed);
  const answer = stage("answer", (question: string) => {
    current().from(ingest);
    return `The answer to ${question}.`;
  });
  for (const id of ids) await (await run({ dir, id, stages: [answer] }, () => answer(id))).closed;
  return ingest;
}

/** A sealed store of `ingest` and the runs `run-1` to `run-N`. */
export async function sealedStore(runs = 6) {
  const home = tempDir();
  const store = join(home, "runs");
  const ids = Array.from({ length: runs }, (_, at) => `run-${at + 1}`);
  const ingest = await recordRuns(store, ids);
  const head = (await seal(store)).head!;
  return { home, store, head, ingest, ids: ["ingest", ...ids], out: join(home, "audit.zip") };
}

/** Unpacks with another library than the one that wrote the zip. */
export function unpack(zip: string) {
  const folder = join(tempDir(), "pack");
  for (const [path, bytes] of Object.entries(unzipSync(readFileSync(zip)))) {
    mkdirSync(join(folder, path.endsWith("/") ? path : dirname(path)), { recursive: true });
    if (!path.endsWith("/")) writeFileSync(join(folder, path), bytes);
  }
  return folder;
}

export function codesOf({ rows }: Report, result = "FAIL") {
  return [...new Set(rows.flatMap((row) => (row.result === result ? row.code : [])))].sort();
}
