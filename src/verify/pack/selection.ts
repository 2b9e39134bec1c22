// How a pack's runs came to be in it.

import { drawRuns, type SealedRun } from "../../format/index.js";
import type { LedgerEntry } from "../../ledger/index.js";
import type { Draw, PackMember, PackStatement } from "../../read/index.js";
import { counted } from "../../util/index.js";
import { fail, notRun, pass, type Row } from "../report.js";

type Ledger = ReadonlyMap<string, LedgerEntry>;

export interface Population {
  /** The number of the last batch. */
  batch: number;
  runs: SealedRun[];
  /** How many runs up to that batch, in the period or not, go by their batch's time for want of their own. */
  undated: number;
}

/**
 * The runs sealed up to the batch whose digest is the head, that ended in the period. Erased ones stay, or erasing
 * would steer the draw. `undefined` if the ledger has no such batch.
 */
export function populationAt(
  ledger: Ledger,
  terms: Pick<Draw, "ledger_head" | "since" | "until">,
): Population | undefined {
  const { ledger_head, since, until } = terms;
  const batches = [...ledger.values()].flatMap(({ sealed, erased }) => [sealed?.batch, erased?.batch]);
  const last = batches.find((batch) => batch?.digest === ledger_head);
  if (last === undefined) return undefined;
  const all = [...ledger].flatMap(([id, { sealed }]) =>
    sealed && sealed.batch.number <= last.number ? { id, ...sealed } : [],
  );
  const runs = all.flatMap(({ id, head, batch, ended = batch.time }) =>
    (since && ended < since) || (until && ended >= until) ? [] : { id, head },
  );
  return { batch: last.number, runs, undated: all.filter(({ ended }) => ended === undefined).length };
}

/** The first row says whether the draw gives these runs. */
export function checkSelection({ draw, runs }: PackStatement, ledger: Ledger): Row[] {
  if (draw === null) {
    const detail = "whoever made this pack chose its runs. They are no sample, and show nothing of the other runs";
    return [notRun("selection", "pack-runs-chosen", detail)];
  }
  const population = populationAt(ledger, draw);
  if (population === undefined) {
    return [
      fail("draw", "draw-head-unknown", `the draw names the ledger head ${draw.ledger_head}, which no batch has`),
    ];
  }
  return [checkDraw(draw, population, runs), ...(draw.since || draw.until ? [periodRow(population)] : [])];
}

function checkDraw(draw: Draw, population: Population, runs: PackMember[]): Row {
  const drawn = drawRuns(population.runs, draw.seed, Number(draw.count));
  const terms = termsOf(draw, population);
  const place = (drawn.length < runs.length ? runs : drawn).findIndex((_, at) => drawn[at]?.id !== runs[at]?.id);
  if (place < 0) return pass("draw", `these are the runs drawn by ${terms}. Compare the terms with your own notes`);
  const [wanted, found] = [drawn, runs].map((list) => list[place]?.id ?? "no run");
  return fail("draw", "draw-mismatch", `by ${terms}, draw ${place + 1} is ${wanted}, but the pack has ${found}`);
}

function termsOf({ seed, count, ledger_head, since, until }: Draw, { batch, runs }: Population): string {
  const period = [since && `at or after ${since}`, until && `before ${until}`].filter(Boolean).join(" and ");
  const ledger = `batch ${batch}, a population of ${runs.length}${period && ` that ended ${period}`}`;
  return `the seed ${JSON.stringify(seed)}, the count ${count} and the ledger head ${ledger_head} (${ledger})`;
}

function periodRow({ undated }: Population): Row {
  const byBatch = undated > 0 ? `. For ${counted(undated, "run")} it gives no end, so the batch's time stands in` : "";
  const detail = `the period goes by the ledger's stated times. For the runs that were not drawn, only \`stagewire verify STORE\` checks those${byBatch}`;
  return notRun("period", "draw-period-stated", detail);
}
