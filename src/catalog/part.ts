// A part holds some runs of one day, as one Parquet file for each table. Parts are replaced, never changed.

import { type Directory, type Reader, unlessReadError } from "../files/index.js";
import { digestBytes, digestHex } from "../format/index.js";
import type { CallRow, Candidate, Columns, RunRow, RunRows, StageRow } from "../read/index.js";
import { groupBy } from "../util/index.js";
import { encodeKeys, Keys } from "./keys.js";
import { type CatalogRows, type ChunkRow, type DocumentRow, sizeOf, type UseRow } from "./lineage-rows.js";
import {
  ALL_COLUMNS,
  columnsIn,
  decodeColumn,
  encodeTable,
  isLineageTable,
  type LineageTable,
  TABLES,
  type Table,
} from "./tables.js";

export const CATALOG_FOLDER = "_catalog";
/** A part is read and written in memory. It is closed once it has this many rows, in all its tables together. */
export const FULL_ROWS = 100_000;

export interface CatalogPart {
  /** The UTC day on which its runs started. */
  day: string;
  rows: number;
  /** How many of its runs have not had their uses looked for. */
  untraced: number;
  /** A table of lineage that has no rows has no file. */
  files: Partial<Record<PartFile, string>>;
}

type PartFile = Table | "keys";

/** A file of the catalog is gone or altered. The runs' own files still give every answer. */
export class DamagedCatalog extends Error {}

/** Relative to the catalog's folder. */
function pathOf(part: CatalogPart, file: PartFile): string {
  return `${file}/day=${part.day}/${part.files[file]}`;
}

export function pathsOf(part: CatalogPart): string[] {
  return (Object.keys(part.files) as PartFile[]).map((file) => pathOf(part, file));
}

/** Named by content, so that two `seal` processes doing the same work write the same file. */
function fileName(file: PartFile, version: number, bytes: Uint8Array): string {
  return `${version}-${bytes.length}-${digestHex(digestBytes(bytes)).slice(0, 16)}.${file === "keys" ? file : "parquet"}`;
}

/** The version of the catalog that a file was written for, and its length. */
export function parseFileName(path: string): { version: number; bytes: number } {
  const [, version, bytes] = /(?:^|\/)(\d+)-(\d+)-[0-9a-f]{16}\.(?:parquet|keys)$/.exec(path) ?? [];
  return { version: Number(version), bytes: Number(bytes) };
}

export function dayOf(time: number | null): string {
  return new Date(time ?? 0).toISOString().slice(0, 10);
}

export async function writeParts(store: Directory, version: number, runs: CatalogRows[]): Promise<CatalogPart[]> {
  const parts: CatalogPart[] = [];
  for (const [day, ofDay] of groupBy(runs, ({ run }) => dayOf(run.started))) {
    let [start, rows] = [0, 0];
    for (const [index, run] of ofDay.entries()) {
      rows += sizeOf(run);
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
  size: Pick<CatalogPart, "day" | "rows">,
  runs: CatalogRows[],
): Promise<CatalogPart> {
  const untraced = runs.filter(({ tracing = "untraced" }) => tracing === "untraced").length;
  const part: CatalogPart = { ...size, untraced, files: {} };
  async function add(file: PartFile, bytes: Uint8Array): Promise<void> {
    part.files[file] = fileName(file, version, bytes);
    await store.create(`${CATALOG_FOLDER}/${pathOf(part, file)}`, bytes);
  }
  for (const table of TABLES) {
    if (!isLineageTable(table) || runs.some((run) => run[table]?.length))
      await add(table, await encodeTable(table, runs));
  }
  if (untraced < runs.length) await add("keys", encodeKeys(runs));
  return part;
}

/** Reads each file once, and decodes only the columns that are asked for. */
export class PartReader {
  private readonly files = new Map<PartFile, Uint8Array>();

  constructor(
    private readonly store: Reader,
    readonly part: CatalogPart,
  ) {}

  async bytes(table: PartFile): Promise<Uint8Array> {
    if (table !== "keys" && this.part.files[table] === undefined) return encodeTable(table, []);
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

  /** All that the part holds, to write it again. */
  async everything(): Promise<CatalogRows[]> {
    const [runs, keys] = [await this.runs(ALL_COLUMNS), await this.keys()];
    if (!keys) return runs;
    const byRun = async <Row extends { run_id: string }>(table: LineageTable): Promise<Map<string, Row[]>> =>
      groupBy(await this.rows<Row>(table, columnsIn(table)), ({ run_id }) => run_id);
    const documents = await byRun<DocumentRow>("documents");
    const [chunks, uses] = [await byRun<ChunkRow>("chunks"), await byRun<UseRow>("uses")];
    return runs.map((rows, position) => {
      const { id } = rows.run;
      const tracing = keys.tracingOf(position);
      return { ...rows, documents: documents.get(id), chunks: chunks.get(id), uses: uses.get(id), tracing };
    });
  }

  /** `undefined` if none of its runs was traced. */
  async keys(): Promise<Keys | undefined> {
    return this.part.files.keys === undefined ? undefined : new Keys(await this.bytes("keys"));
  }

  /** The rows that have one of these values in a column. The table is read only if the key file says that it may. */
  async lookUp<Row>(
    table: "documents" | "chunks",
    column: "document" | "digest",
    values: readonly string[],
    columns = columnsIn(table),
  ): Promise<Row[]> {
    const positions = (await this.keys())?.find(
      table === "documents" ? "documents.document" : `chunks.${column}`,
      values,
    );
    if (!positions?.length) return [];
    const wanted = new Set<unknown>(values);
    const rows = await this.rows<Record<string, unknown>>(
      table,
      [...new Set([column, "run_id", ...columns])],
      positions,
    );
    return rows.filter((row) => wanted.has(row[column])) as Row[];
  }

  async ingestIds(): Promise<string[]> {
    return (await decodeColumn(await this.bytes("documents"), "run_id")) as string[];
  }

  private async rows<Row>(table: Table, columns: string[], positions?: number[]): Promise<Row[]> {
    const rows: Record<string, unknown>[] = [];
    for (const name of columns) {
      const values = await decodeColumn(await this.bytes(table), name, positions);
      for (let index = 0; index < values.length; index++) {
        const row = rows[index] ?? {};
        row[name] = values[index] ?? null;
        rows[index] = row;
      }
    }
    return rows as Row[];
  }

  private async checked(table: PartFile): Promise<Uint8Array> {
    const path = `${CATALOG_FOLDER}/${pathOf(this.part, table)}`;
    const stated = parseFileName(path);
    const bytes = await this.store.read(path, stated.bytes).catch(unlessReadError);
    if (bytes && fileName(table, stated.version, bytes) === this.part.files[table]) return bytes;
    throw new DamagedCatalog(`${path} is missing or altered`);
  }
}
