// A run and its continuations are one request, so they are replayed together.
import { openCited, type SourceRun } from "../diff/index.js";
import { continuationId } from "../format/index.js";
import { type StoredRun, statedHead } from "../read/index.js";
import { type Closed, clearTimeout, setTimeout } from "../record/index.js";

/** How much longer than in the recording a replay waits for late work to start. */
const GRACE_MS = 2000;

/** The first run of the series that `source` belongs to, and then its continuations in order. */
export async function openSeries(source: SourceRun): Promise<[SourceRun, ...SourceRun[]]> {
  const { continues, cites: [origin] = [] } = source.run.records[0]?.record.stagewire ?? {};
  const first = continues && origin ? await openCited(source, origin) : source;
  const series: [SourceRun, ...SourceRun[]] = [first];
  for (let last = first; first.store; ) {
    const id = continuationId(first.citation.id, series.length);
    const head = await statedHead(first.store.run(id).files);
    if (head === null) break;
    const next = await openCited(first, { id, head });
    if (next.run.records[0]?.record.stagewire?.continues?.head !== last.citation.head) break;
    series.push(next);
    last = next;
  }
  return series;
}

/** The continuations that a replay's own pipeline opens. */
export class LateRuns {
  readonly #recorded: StoredRun[];
  readonly #opened: Promise<Closed>[] = [];
  #wake = (): void => {};

  constructor(series: SourceRun[]) {
    this.#recorded = series.map(({ run }) => run);
  }

  add(closed: Promise<Closed>): void {
    this.#opened.push(closed);
    this.#wake();
  }

  /** Waits for as many as were recorded, each for as long as it took to start then, and for all of them to close. */
  async closed(): Promise<Closed[]> {
    const closed: Closed[] = [];
    for (let i = 0; ; i++) {
      const [before, next] = this.#recorded.slice(i, i + 2);
      if (before && next && this.#opened[i] === undefined) await this.#nextOpening(startOf(next) - startOf(before));
      const opened = this.#opened[i];
      if (opened === undefined) return closed;
      closed.push(await opened);
    }
  }

  #nextOpening(recordedDelay: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.max(recordedDelay, 0) + GRACE_MS);
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

export function startOf({ records }: StoredRun): number {
  return records.reduce((first, { record }) => Math.min(first, Date.parse(record.time.started)), Infinity);
}
