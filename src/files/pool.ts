/** Told how many items of a long task are done, and how many there are. */
export type OnProgress = (done: number, total: number) => void;

/** Hides a bucket's latency, and keeps the runs in hand few. */
const WIDTH = 16;

/** `Promise.all` with a bound. After a failure it starts nothing more, and rejects once the rest have settled. */
export async function mapBounded<Item, Result>(
  items: readonly Item[],
  work: (item: Item, index: number) => Promise<Result>,
  onProgress?: OnProgress,
  width = WIDTH,
): Promise<Result[]> {
  const results = new Array<Result>(items.length);
  const failures: unknown[] = [];
  let next = 0;
  let done = 0;
  async function worker(): Promise<void> {
    while (next < items.length && failures.length === 0) {
      const index = next++;
      try {
        results[index] = await work(items[index] as Item, index);
        done++;
        onProgress?.(done, items.length);
      } catch (error) {
        failures.push(error);
      }
    }
  }
  await Promise.all(Array.from({ length: Math.min(width, items.length) }, worker));
  if (failures.length > 0) throw failures[0];
  return results;
}

/** Yields the results in order, and works on at most `width` items ahead. So only that many results are held. */
export async function* mapAhead<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
  width = WIDTH,
): AsyncGenerator<Result> {
  const started: Promise<Result>[] = [];
  try {
    for (const item of items) {
      const result = work(item);
      // A failure is thrown in its turn, and must not count as unhandled until then.
      result.catch(() => {});
      if (started.push(result) === width) yield started.shift() as Promise<Result>;
    }
    while (started.length > 0) yield started.shift() as Promise<Result>;
  } finally {
    await Promise.allSettled(started);
  }
}

/** Limits how many tasks run at once. The others wait in order. */
export class Semaphore {
  readonly #waiting: (() => void)[] = [];
  #free: number;

  constructor(atOnce: number) {
    this.#free = atOnce;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  async take<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#free++;
    }
  }
}
