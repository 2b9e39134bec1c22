// The tables as Parquet bytes. Their libraries load on first use.
import type { CallRow, Columns, RunRow, StageRow } from "../read/index.js";
import type { CatalogRows, ChunkRow, DocumentRow, UseRow } from "./lineage-rows.js";

type Schema<Row> = Record<keyof Row, "STRING" | "INT32" | "BOOLEAN" | "TIMESTAMP">;

const SCHEMAS = {
  runs: {
    id: "STRING",
    head: "STRING",
    batch: "INT32",
    started: "TIMESTAMP",
    ended: "TIMESTAMP",
    outcome: "STRING",
    complete: "BOOLEAN",
    tags: "STRING",
    replaced_tags: "STRING",
    cites: "STRING",
    traces: "STRING",
    setup: "STRING",
    missing_calls: "STRING",
    records: "INT32",
    exchanges: "INT32",
  } satisfies Schema<RunRow>,
  stages: {
    run_id: "STRING",
    node: "STRING",
    stage: "STRING",
    instrument: "STRING",
    version: "STRING",
    config: "STRING",
    outcome: "STRING",
    started: "TIMESTAMP",
    ended: "TIMESTAMP",
  } satisfies Schema<StageRow>,
  calls: {
    run_id: "STRING",
    node: "STRING",
    stage: "STRING",
    exchange: "INT32",
    started: "TIMESTAMP",
    ended: "TIMESTAMP",
    origin: "STRING",
    status: "INT32",
    api: "STRING",
    model: "STRING",
    requested_model: "STRING",
    input_tokens: "INT32",
    output_tokens: "INT32",
    cached_input_tokens: "INT32",
    cache_write_tokens: "INT32",
    cache_write_1h_tokens: "INT32",
    job: "STRING",
    job_result: "INT32",
    job_results_file: "STRING",
  } satisfies Schema<CallRow>,
  documents: {
    run_id: "STRING",
    document: "STRING",
    version: "STRING",
    started: "TIMESTAMP",
    ended: "TIMESTAMP",
    ok: "BOOLEAN",
    list_file: "STRING",
    list_digest: "STRING",
  } satisfies Schema<DocumentRow>,
  chunks: {
    run_id: "STRING",
    document: "STRING",
    version: "STRING",
    digest: "STRING",
    start_byte: "INT32",
    end_byte: "INT32",
  } satisfies Schema<ChunkRow>,
  uses: {
    run_id: "STRING",
    digest: "STRING",
    retrieved: "BOOLEAN",
    prompted: "BOOLEAN",
    cited: "BOOLEAN",
  } satisfies Schema<UseRow>,
} as const;

const ROWS_IN_GROUP = 4096;

const LINEAGE_TABLES = ["documents", "chunks", "uses"] as const;
export type LineageTable = (typeof LINEAGE_TABLES)[number];

export const TABLES = ["runs", "stages", "calls", ...LINEAGE_TABLES] as const;
export type Table = (typeof TABLES)[number];

export function isLineageTable(table: Table): table is LineageTable {
  return LINEAGE_TABLES.some((each) => each === table);
}

export function columnsIn(table: Table): string[] {
  return Object.keys(SCHEMAS[table]);
}

/** Each column's name and its Parquet type. */
export function columnTypesIn(table: Table): [name: string, type: string][] {
  return Object.entries(SCHEMAS[table]);
}

export const ALL_COLUMNS = {
  run: columnsIn("runs"),
  stages: columnsIn("stages"),
  calls: columnsIn("calls"),
} as Columns;

/** All tables keep the order of `runs`, so that a run's rows are found again by counting. */
export async function encodeTable(table: Table, runs: readonly CatalogRows[]): Promise<Uint8Array> {
  const { parquetWriteBuffer } = await import("hyparquet-writer");
  const rows = runs.flatMap((each): object | object[] => each[table === "runs" ? "run" : table] ?? []) as Record<
    string,
    unknown
  >[];
  const columnData = Object.entries(SCHEMAS[table]).map(([name, type]) => ({
    name,
    type,
    data: rows.map((row) => row[name]),
    // A digest does not compress.
    codec: name === "head" || name.endsWith("digest") ? ("UNCOMPRESSED" as const) : undefined,
  }));
  return new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: ROWS_IN_GROUP }));
}

/** Decodes one column. With `positions`, returns only those rows and decodes only their row groups. */
export async function decodeColumn(
  bytes: Uint8Array,
  column: string,
  positions?: readonly number[],
): Promise<unknown[]> {
  const { parquetScan } = await import("hyparquet");
  const slice = (start: number, end?: number): ArrayBuffer => new Uint8Array(bytes.subarray(start, end)).buffer;
  const parsers = { timestampFromMilliseconds: Number };
  const scan = await parquetScan({ file: { byteLength: bytes.length, slice }, columns: [column], parsers });
  const groups: unknown[][] = [];
  for (const { rowStart, rowEnd } of scan.ranges) {
    const wanted = positions?.filter((position) => position >= rowStart && position < rowEnd);
    if (wanted?.length === 0) continue;
    const group = await scan.readColumn({ column, rowStart, rowEnd });
    groups.push(
      wanted?.map((position) => group[position - rowStart]) ??
        (Array.isArray(group) ? group : Array.from<unknown>(group)),
    );
  }
  // `flat` is several times slower.
  return ([] as unknown[]).concat(...groups);
}
