// When each instrument's version, settings or code first changed, and when a vendor began to answer with another model.

import type { OnProgress, Reader } from "../files/index.js";
import { isSourceVersion } from "../format/index.js";
import {
  checkFilters,
  compareRuns,
  type Filters,
  locateEvidence,
  type RunRow,
  type SetupItem,
  sameName,
  type Unsearched,
} from "../read/index.js";
import { memoized } from "../util/index.js";
import { scanRows } from "./scan.js";
import { type CatalogSnapshot, withSnapshotFor } from "./snapshot.js";

/** Which runs `listChanges` compares. `stage` also chooses among the changes. */
export interface ChangesOptions extends Filters {
  /** Called for each run that could not be read or judged in full. A change may have come earlier, in such a run. */
  onUnsearched?: (run: Unsearched) => void;
  /** Called as the work goes on, with how much is done and how much there is. */
  onProgress?: OnProgress;
}

/** The first use of a new version, setting, code or model. */
export interface SetupChange {
  /** The stage's name. */
  stage: string;
  /** `code` is the digest of the function's source, which stands for the version of a stage that names no instrument. */
  what: "version" | "config" | "code" | "model";
  /** The old value: a string, or for `config` the settings as JSON. */
  from: unknown;
  /** The new value. */
  to: unknown;
  /** The id of the last run before `after` that had the old value. */
  before: string;
  /** The id of the first run that had the new value. */
  after: string;
  /** The instrument's id, or for `model` the model that was requested. */
  subject: string;
  /** When `after` started, in UTC. */
  started: string;
}

type RunSetup = Pick<RunRow, "id" | "started" | "setup">;

/** The changes among the runs that pass the filters, oldest first. Going back to an earlier value is not listed. */
export async function listChanges(store: string | Blob | Reader, options: ChangesOptions = {}): Promise<SetupChange[]> {
  checkFilters(options);
  const { stage, onProgress, onUnsearched } = options;
  const place = await locateEvidence(store);
  async function collect(snapshot: CatalogSnapshot): Promise<{ runs: RunSetup[]; unsearched: Unsearched[] }> {
    const runs: RunSetup[] = [];
    const unsearched = await scanRows(snapshot, {
      filters: options,
      columns: { run: ["id", "started", "setup"] },
      take: ({ run }) => runs.push(run),
      onProgress,
    });
    return { runs, unsearched };
  }
  const { runs, unsearched } = await withSnapshotFor(place, options, collect);
  for (const run of unsearched) onUnsearched?.(run);
  const changes = changesAmong(runs.sort((a, b) => compareRuns(a, b)));
  return changes.filter((change) => stage === undefined || sameName(change.stage, stage));
}

/** The values that one stage's version, settings or model has had. */
interface History {
  seen: Set<string>;
  lastRun?: string;
  lastValue?: unknown;
}

function changesAmong(runs: RunSetup[]): SetupChange[] {
  const historyOf = memoized((_key: string): History => ({ seen: new Set() }));
  const itemsOf = memoized((setup: string) =>
    (JSON.parse(setup) as SetupItem[]).map((item) => ({
      item,
      text: JSON.stringify(item[3]),
      history: historyOf(JSON.stringify(item.slice(0, 3))),
    })),
  );
  const changes: SetupChange[] = [];
  for (const run of runs) {
    const items = itemsOf(run.setup);
    for (const { item, text, history } of items) {
      if (history.seen.has(text)) continue;
      history.seen.add(text);
      if (history.lastRun !== undefined) changes.push(changeOf(item, history.lastValue, history.lastRun, run));
    }
    // Only now, so that two values within one run are never compared with each other.
    for (const { item, history } of items) {
      history.lastRun = run.id;
      history.lastValue = item[3];
    }
  }
  return changes;
}

function changeOf([stage, subject, what, to]: SetupItem, from: unknown, before: string, run: RunSetup): SetupChange {
  const isCode = what === "version" && isSourceVersion(String(from)) && isSourceVersion(String(to));
  const started = new Date(run.started ?? 0).toISOString();
  return { stage, what: isCode ? "code" : what, from, to, before, after: run.id, subject, started };
}
