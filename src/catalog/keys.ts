// A part's key file: a 32-bit hash of each digest and document name, in the order of the rows. Scanning it takes a
// few milliseconds where decoding the column would take seconds. A hit is only a hint, which the row itself settles.
import { type CatalogRows, TRACINGS } from "./lineage-rows.js";

/** The file has the length of each list, and then the lists, all as little-endian 32-bit integers. */
const LISTS = {
  "documents.document": ({ documents = [] }) => documents.map(({ document }) => keyOf(document)),
  "chunks.document": ({ chunks = [] }) => chunks.map(({ document }) => keyOf(document)),
  "chunks.digest": ({ chunks = [] }) => chunks.map(({ digest }) => keyOf(digest)),
  "uses.digest": ({ uses = [] }) => uses.map(({ digest }) => keyOf(digest)),
  "runs.uses": ({ uses = [] }) => [uses.length],
  "runs.tracing": ({ tracing = "untraced" }) => [TRACINGS.indexOf(tracing)],
} satisfies Record<string, (rows: CatalogRows) => number[]>;

type KeyList = keyof typeof LISTS;
const NAMES = Object.keys(LISTS) as KeyList[];

/** FNV-1a. */
function keyOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash | 0;
}

export function encodeKeys(runs: readonly CatalogRows[]): Uint8Array {
  const lists = NAMES.map((name) => runs.flatMap(LISTS[name]));
  const numbers = lists.map(({ length }) => length).concat(...lists);
  const view = new DataView(new ArrayBuffer(4 * numbers.length));
  for (const [at, number] of numbers.entries()) view.setInt32(4 * at, number, true);
  return new Uint8Array(view.buffer);
}

export class Keys {
  readonly #lists = new Map<KeyList, DataView>();

  constructor({ buffer, byteOffset }: Uint8Array) {
    const lengths = new DataView(buffer, byteOffset, 4 * NAMES.length);
    let start = byteOffset + lengths.byteLength;
    for (const [at, name] of NAMES.entries()) {
      const list = new DataView(buffer, start, 4 * lengths.getInt32(4 * at, true));
      this.#lists.set(name, list);
      start += list.byteLength;
    }
  }

  /** The positions of the rows that may have one of these values, in order. */
  find(name: Exclude<KeyList, `runs.${string}`>, values: readonly string[]): number[] {
    const list = this.#lists.get(name) as DataView;
    const keys = new Set(values.map(keyOf));
    // Rules most keys out faster than the set does.
    const byHighBits = new Uint8Array(2 ** 16);
    for (const key of keys) byHighBits[key >>> 16] = 1;
    const positions: number[] = [];
    for (let at = 0, end = list.byteLength; at < end; at += 4) {
      const key = list.getInt32(at, true);
      if (byHighBits[key >>> 16] === 1 && keys.has(key)) positions.push(at / 4);
    }
    return positions;
  }

  tracingOf(run: number): (typeof TRACINGS)[number] {
    return TRACINGS[this.#lists.get("runs.tracing")?.getInt32(4 * run, true) ?? 0] ?? "untraced";
  }

  /** The positions of the runs that may have used one of these digests. */
  runsUsing(digests: readonly string[]): Set<number> {
    const counts = this.#lists.get("runs.uses") as DataView;
    const runs = new Set<number>();
    let [run, end] = [-1, 0];
    for (const row of this.find("uses.digest", digests)) {
      while (end <= row) end += counts.getInt32(4 * ++run, true);
      runs.add(run);
    }
    return runs;
  }
}
