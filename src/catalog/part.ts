// A part holds some runs of one day, as one Parquet file for each table. Parts are replaced, never changed.

import { type Directory, type Reader, unlessReadError } from "../files/index.js";
import { digestBytes, digestHex } from "../format/index.js";
import type { CallRow, Candidate, Columns, RunRow, RunRows, StageRow } from "../read/index.js";
import { groupBy } from "../util/index.js";
import { decodeColumn, encodeTable, TABLES, type Table } from "./tables.js";

export const CATALOG_FOLDER = "_catalog";
/** A part is read and written in memory. It is closed once it has this many rows, in all its tables together. */
export const FULL_ROWS = 100_000;

export interface CatalogPart {
  /** The UTC day on which its runs started. */
  day: string;
  rows: number;
  files: Record<Table, string>;
}

/** A file of the catalog is gone or altered. The runs' own files still give every answer. */
export class DamagedCatalog extends Error {}

/** Relative to the catalog's folder. */
export function pathOf(part: CatalogPart, table: Table): string {
  return `${table}/day=${part.day}/${part.files[table]}`;
}

/** Named by content, so that two `seal` processes doing the same work write the same file. */
function fileName(version: number, bytes: Uint8Array): string {
  return `${version}-${bytes.length}-${digestHex(digestBytes(bytes)).slice(0, 16)}.parquet`;
}

/** The version of the catalog that a file was written for, and its length. */
export function parseFileName(path: string): { version: number; bytes: number } {
  const [, version, bytes] = /(?:^|\/)(\d+)-(\d+)-[0-9a-f]{16}\.parquet$/.exec(path) ?? [];
  return { version: Number(version), bytes: Number(bytes) };
}

export function dayOf(time: number | null): string {
  return new Date(time ?? 0).toISOString().slice(0, 10);
}

export async function writeParts(store: Directory, version: number, runs: RunRows[]): Promise<CatalogPart[]> {
  const parts: CatalogPart[] = [];
  for (const [day, ofDay] of groupBy(runs, ({ run }) => dayOf(run.started))) {
    let [start, rows] = [0, 0];
    for (const [index, { stages, calls }] of ofDay.entries()) {
      rows += 1 + stages.length + calls.length;
      // Split only at twice the full size, so that a freshly merged part is not split again.
      if (rows < 2 * FULL_ROWS && index < ofDay.length - 1) continue;
      parts.push(await writePart(store, version, { day, rows }, ofDay.slice(start, index + 1)));
      [start, rows] = [index + 1, 0];
    }
  }
  return parts;
}

async function writePart(
  store: Directory,
  version: number,
  size: Omit<CatalogPart, "files">,
  runs: RunRows[],
): Promise<CatalogPart> {
  const part: CatalogPart = { ...size, files: { runs: "", stages: "", calls: "" } };
  for (const table of TABLES) {
    const bytes = await encodeTable(table, runs);
    part.files[table] = fileName(version, bytes);
    await store.create(`${CATALOG_FOLDER}/${pathOf(part, table)}`, bytes);
  }
  return part;
}

/** Reads each file once, and decodes only the columns that are asked for. */
export class PartReader {
  private readonly files = new Map<Table, Uint8Array>();

  constructor(
    private readonly store: Reader,
    readonly part: CatalogPart,
  ) {}

  async bytes(table: Table): Promise<Uint8Array> {
    const bytes = this.files.get(table) ?? (await this.checked(table));
    this.files.set(table, bytes);
    return bytes;
  }

  async column<Name extends keyof RunRow>(name: Name): Promise<RunRow[Name][]> {
    return (await decodeColumn(await this.bytes("runs"), name)) as RunRow[Name][];
  }

  /** The runs at these positions, as the ledger has them. */
  async sealedAt(positions: readonly number[]): Promise<(Candidate & { started: number })[]> {
    if (positions.length === 0) return [];
    const [ids, heads, batches, starts] = await Promise.all(
      ["id", "head", "batch", "started"].map(async (name) => decodeColumn(await this.bytes("runs"), name, positions)),
    );
    return positions.map((_, at) => ({
      id: String(ids?.[at]),
      present: true,
      sealed: { head: String(heads?.[at]), batch: Number(batches?.[at]) },
      started: Number(starts?.[at]),
    }));
  }

  /** The part's runs, with only the `wanted` columns filled in. */
  async runs(...wanted: Partial<Columns>[]): Promise<RunRows[]> {
    const columnsOf = (table: keyof Columns): string[] => [
      ...new Set(wanted.flatMap((columns): string[] => columns[table] ?? [])),
    ];
    const stages = await this.rows<StageRow>("stages", columnsOf("stages"));
    const calls = await this.rows<CallRow>("calls", columnsOf("calls"));
    const counts = [...(stages.length > 0 ? ["records"] : []), "exchanges"];
    const runs = await this.rows<RunRow>("runs", [...new Set([...columnsOf("run"), ...counts])]);
    if (stages.length + calls.length === 0) return runs.map((run) => ({ run, stages, calls }));
    let [stage, call] = [0, 0];
    return runs.map((run) => {
      stage += run.records ?? 0;
      call += run.exchanges;
      return {
        run,
        stages: stages.length > 0 ? stages.slice(stage - run.records, stage) : stages,
        calls: calls.slice(call - run.exchanges, call),
      };
    });
  }

  private async rows<Row>(table: Table, columns: string[]): Promise<Row[]> {
    const rows: Record<string, unknown>[] = [];
    for (const name of columns) {
      const values = await decodeColumn(await this.bytes(table), name);
      for (let index = 0; index < values.length; index++) {
        const row = rows[index] ?? {};
        row[name] = values[index] ?? null;
        rows[index] = row;
      }
    }
    return rows as Row[];
  }

  private async checked(table: Table): Promise<Uint8Array> {
    const path = `${CATALOG_FOLDER}/${pathOf(this.part, table)}`;
    const stated = parseFileName(path);
    const bytes = await this.store.read(path, stated.bytes).catch(unlessReadError);
    if (bytes && fileName(stated.version, bytes) === this.part.files[table]) return bytes;
    throw new DamagedCatalog(`${path} is missing or altered`);
  }
}
