import type { Reader } from "../../files/index.js";
import { StagewireError } from "../../format/index.js";
import { citedRun, locateRun, ownRun, type RunHandle, readRunAt, type StoredRecord } from "../../read/index.js";

export class ShowError extends StagewireError<"no-stage" | "no-exchange"> {}

export type OpenedRun = Awaited<ReturnType<typeof readRunAt>>;

export async function openToShow(run: string | RunHandle): Promise<OpenedRun & { handle: RunHandle }> {
  const handle = typeof run === "string" ? await locateRun(run) : run;
  return { ...(await readRunAt(handle)), reader: readerOf(handle), handle };
}

/** In a pack, content that was left out on purpose must not look like damage. */
function readerOf({ id, files, store }: RunHandle): Reader {
  if (!store.pack) return files;
  return store.pack.cited.some((run) => run.id === id)
    ? citedRun(store.files, id)
    : ownRun(store.files, store.pack, id);
}

/** `name` is a node, such as `tool#2`, or else a record's index. */
export function findStage(run: OpenedRun, name: string): StoredRecord {
  const node = name.normalize().replace(/#1$/, "");
  const found =
    run.records.find((stored) => [name, node].includes(stored.node.normalize())) ??
    run.records.find(({ record }) => record.stage.index === name);
  if (found) return found;
  const gaps = run.records.flatMap(({ record }) => record.emission.gaps);
  const gap = gaps.find((candidate) => (candidate.node ?? candidate.stage) === node);
  if (gap) throw new ShowError("no-stage", `${JSON.stringify(name)} has no record. It is a gap: ${gap.reason}`);
  const names = [...new Set(run.records.map(({ record }) => record.stage.name))];
  const known = names.length > 0 ? `Its stages: ${names.slice(0, 30).join(", ")}` : "It has no record yet";
  const damage = run.problems.length > 0 ? `. It is damaged: ${run.problems[0]}` : "";
  throw new ShowError("no-stage", `The run has no stage ${JSON.stringify(name)}. ${known}${damage}.`);
}
