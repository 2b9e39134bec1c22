import type { Row } from "../report.js";

/** How many of each kind of failure a report names. */
export const SHOWN_FAILURES = 100;

interface Group {
  /** The earliest by `order`, so that the report does not depend on which read came back first. */
  kept: { order: number; row: Row }[];
  limit: number;
  total: number;
}

/** Keeps the first rows of each kind and counts the rest, so that a report stays short however large the store. */
export class Tally {
  readonly #groups = new Map<string, Group>();
  readonly #noun: { one: string; many: string };

  constructor(one: string, many: string) {
    this.#noun = { one, many };
  }

  /** Takes the rows of one run or batch. Of each kind it counts the first, and shows `limitOf` that kind in all. */
  add(order: number, rows: readonly Row[], limitOf: (row: Row) => number): void {
    const counted = new Set<string>();
    for (const row of rows) {
      const key = `${row.result} ${row.name} ${row.code}`;
      const limit = limitOf(row);
      if (limit === 0 || counted.has(key)) continue;
      counted.add(key);
      const group = this.#groups.get(key) ?? { kept: [], limit, total: 0 };
      this.#groups.set(key, group);
      group.total++;
      group.kept.splice(group.kept.findLastIndex((other) => other.order < order) + 1, 0, { order, row });
      group.kept.length = Math.min(group.kept.length, limit);
    }
  }

  /** By result, then by check. */
  rows(): Row[] {
    return [...this.#groups].sort(([a], [b]) => (a < b ? -1 : 1)).flatMap(([, group]) => this.#rowsOf(group));
  }

  #rowsOf({ kept, total }: Group): Row[] {
    const rows = kept.map(({ row }) => row);
    const { run, subject, ...kind } = rows[0] as Row;
    const counted = (n: number): string => `${n.toLocaleString("en")} ${n === 1 ? this.#noun.one : this.#noun.many}`;
    if (total === rows.length) return rows;
    if (rows.length > 1)
      return [...rows, { ...kind, detail: `likewise for a further ${counted(total - rows.length)}` }];
    return [{ ...kind, detail: `${counted(total)}, such as ${run ?? subject}: ${kind.detail}` }];
  }
}
