// SQL over the catalog's tables, by DuckDB. It gets a checked copy of them in a temporary folder, and can reach nothing else.
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type OnProgress, type Reader, removeOnExit, StoreError } from "../files/index.js";
import { locateEvidence, type RunRows, type Unsearched } from "../read/index.js";
import { codeOf, groupBy, messageOf } from "../util/index.js";
import { dayOf } from "./part.js";
import { scanRows } from "./scan.js";
import { type CatalogSnapshot, withSnapshot } from "./snapshot.js";
import { ALL_COLUMNS, encodeTable, TABLES, type Table } from "./tables.js";

export interface SqlResult {
  columns: string[];
  rows: Record<string, unknown>[];
  /** Runs whose rows are missing, wholly or in part. */
  unsearched: Unsearched[];
}

/** The part of DuckDB's API that we use. Its own types come only with 100 MB of binaries. */
interface DuckDb {
  DuckDBInstance: {
    create(
      path: string,
      settings: Record<string, string>,
    ): Promise<{ connect(): Promise<Connection>; closeSync(): void }>;
  };
}

interface Connection {
  runAndReadAll(
    sql: string,
  ): Promise<{ deduplicatedColumnNames(): string[]; getRowObjectsJS(): Record<string, unknown>[] }>;
  closeSync(): void;
}

const PEER = "@duckdb/node-api";

export async function querySql(
  location: string | Blob | Reader,
  query: string,
  onProgress?: OnProgress,
): Promise<SqlResult> {
  const place = await locateEvidence(location);
  const duckDb = await loadDuckDb();
  const scratch = await mkdtemp(join(tmpdir(), "stagewire-sql-"));
  const release = removeOnExit(scratch);
  try {
    return await withSnapshot(place, async (snapshot) => {
      const folder = await mkdtemp(join(scratch, "tables-"));
      const unsearched = await copyTables(snapshot, folder, query, onProgress);
      return { ...(await ask(duckDb, folder, query)), unsearched };
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
    release();
  }
}

async function loadDuckDb(): Promise<DuckDb> {
  try {
    // The hints stop an application's bundler from resolving this optional package.
    return await import(/* webpackIgnore: true */ /* @vite-ignore */ PEER);
  } catch (cause) {
    if (!codeOf(cause)?.endsWith("MODULE_NOT_FOUND")) throw cause;
    throw new StoreError("duckdb-missing", `SQL needs DuckDB. Install it beside stagewire: npm install ${PEER}`, {
      cause,
    });
  }
}

async function copyTables(
  snapshot: CatalogSnapshot,
  folder: string,
  query: string,
  onProgress?: OnProgress,
): Promise<Unsearched[]> {
  let files = 0;
  async function add(day: string, bytesOf: (table: Table) => Promise<Uint8Array>): Promise<void> {
    for (const table of TABLES) {
      const partition = join(folder, table, `day=${day}`);
      await mkdir(partition, { recursive: true });
      await writeFile(join(partition, `${files++}.parquet`), await bytesOf(table));
    }
  }
  const rest: RunRows[] = [];
  const unsearched = await scanRows(snapshot, {
    filters: {},
    columns: ALL_COLUMNS,
    // Finding a run's uses is slow, so it is done only for a query that may need them.
    lineage: { traces: /\buses\b/i.test(query) },
    take: (rows) => rest.push(rows),
    takePart: (reader) => add(reader.part.day, (table) => reader.bytes(table)),
    onProgress,
  });
  for (const [day, runs] of groupBy(rest, ({ run }) => dayOf(run.started)))
    await add(day, (table) => encodeTable(table, runs));
  // An empty store has tables too.
  if (files === 0) await add(dayOf(null), (table) => encodeTable(table, []));
  return unsearched;
}

async function ask({ DuckDBInstance }: DuckDb, folder: string, query: string): Promise<Omit<SqlResult, "unsearched">> {
  const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;
  const database = await DuckDBInstance.create(":memory:", {
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
    temp_directory: join(folder, "spill"),
  });
  const connection = await database.connect();
  try {
    const views = TABLES.map(
      (table) =>
        `CREATE VIEW ${table} AS FROM read_parquet(${literal(join(folder, table, "*/*.parquet"))}, hive_partitioning = true);`,
    );
    await connection.runAndReadAll(`${views.join("\n")}
      SET TimeZone = 'UTC';
      SET allowed_directories = [${literal(folder)}];
      SET enable_external_access = false;
      SET lock_configuration = true;`);
    const result = await connection.runAndReadAll(query).catch((cause: unknown) => {
      throw new StoreError(
        "bad-query",
        `${messageOf(cause)}\nThe tables are ${TABLES.join(", ")}. \`DESCRIBE runs\` lists one's columns.`,
        { cause },
      );
    });
    return {
      columns: result.deduplicatedColumnNames(),
      rows: JSON.parse(JSON.stringify(result.getRowObjectsJS(), withoutBigInts)),
    };
  } finally {
    connection.closeSync();
    database.closeSync();
  }
}

/** DuckDB returns counts and sums as BIGINT. They become numbers, or text if they are too large. */
function withoutBigInts(_: string, value: unknown): unknown {
  if (typeof value !== "bigint") return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}
