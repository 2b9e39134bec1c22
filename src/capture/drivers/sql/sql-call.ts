// One statement and the server's answer, in the form that every PostgreSQL driver's calls are stored in.
import { guarded, type Owner } from "../../http/owner.js";
import { declareCall } from "../../sockets/index.js";
import { type DriverCall, startDriverCall } from "../calls.js";
import { renamedIn } from "./renamed.js";
import { readStatement, type Statement } from "./statement.js";

/** As in the protocol's RowDescription. A driver that drops a member leaves it out. */
export interface Column {
  name: string;
  type: number;
  table?: number;
  number?: number;
  size?: number;
  modifier?: number;
  format?: "binary";
}

type Cell = string | null;

export interface ResultSet {
  columns?: Column[];
  rows?: Record<string, Cell>[];
  /** How many more of its rows are in the output `rest`. */
  more?: number;
  /** The server's tag, such as `INSERT 0 1`. A cursor that was closed early has none. */
  command?: string;
}

/** The version is that of the wire protocol. */
const INSTRUMENT = { id: "postgres", version: "3" };
/** About how much of a call's rows its result holds. Later rows go to disk as they come. */
const RESULT_BYTES = 2 ** 20;
const CELL_OVERHEAD = 16;

/** The members of an ErrorResponse as `pg` calls them, and as `postgres` does where that differs. */
const ERROR_FIELDS = `severity code message detail hint position internalPosition:internal_position
  internalQuery:internal_query where schema:schema_name table:table_name column:column_name dataType:data_type_name
  constraint:constraint_name file line routine`
  .split(/\s+/)
  .map((names) => names.split(":") as [string, string?]);

/** A null, a failed check and a view's check: their `detail` lists the whole row, with no names to find its secrets by. */
const QUOTES_ROW = ["23502", "23514", "44000"];

export const UNKNOWN_SERVER = "postgres://unknown";

export function postgresPeer(host: unknown, port: unknown): string {
  const name = String(host);
  return `postgres://${name.startsWith("/") ? encodeURIComponent(name) : name.includes(":") ? `[${name}]` : name}:${port}`;
}

/** The key under which a stored row holds each column's cell. A name that is taken gets the column's number, as in `id#3`. */
export function rowKeysOf(columns: readonly Column[]): string[] {
  const taken = new Set(["__proto__"]);
  return columns.map(({ name }, i) => {
    const key = taken.has(name) ? `${name}#${i + 1}` : name;
    taken.add(key);
    return key;
  });
}

/** Starts the call, or declares it if it cannot be recorded. Never throws. */
export function startSqlCall(owner: Owner | undefined, peer: string, text: unknown): SqlCall | undefined {
  if (!owner) return undefined;
  const statement = typeof text === "string" ? guarded(owner, () => readStatement(text)) : undefined;
  const why = statement ? statement.unsupported : "this kind of query is not recorded";
  if (statement && !why) {
    const call = startDriverCall(owner, () => ({
      stage: "stagewire.sql",
      instrument: INSTRUMENT,
      peer,
      args: { statement: statement.text },
      plain: statement.hasLiterals ? [] : ["statement"],
    }));
    if (call) return new SqlCall(call, statement);
  }
  declareCall(owner, peer, why ?? "the run does not record drivers");
  return undefined;
}

export class SqlCall {
  readonly #call: DriverCall;
  readonly #statement: Statement;
  #sets: ResultSet[] = [];
  #open: ResultSet | undefined;
  /** Each column's key and index, by key, since a value in that order needs no note of its order. */
  #keys: [string, number][] = [];
  #bytes = 0;
  #isBound = false;

  constructor(call: DriverCall, statement: Statement) {
    this.#call = call;
    this.#statement = statement;
  }

  /** The parameters as they were sent: text, bytes or null. Only the first call counts. */
  bound(values: readonly unknown[], types: readonly unknown[] = []): void {
    if (this.#isBound || values.length === 0) return;
    this.#isBound = true;
    const parameters = values.map((value, i) => {
      const [name, type] = [this.#statement.names[i], types[i]];
      return { ...(name && { name }), ...(type ? { type } : {}), value: value ?? null };
    });
    this.#call.argument("parameters", parameters);
  }

  columns(columns: Column[]): ResultSet {
    this.#open = { columns, rows: [] };
    this.#sets.push(this.#open);
    this.#keys = rowKeysOf(columns).map((key, i) => [key, i]);
    this.#keys.sort(([a], [b]) => (a < b ? -1 : 1));
    return this.#open;
  }

  row(cells: readonly (Cell | undefined)[]): void {
    const set = this.#open;
    if (!set) return;
    const isFull = this.#bytes > RESULT_BYTES;
    const row: Record<string, Cell> = {};
    for (const [key, i] of this.#keys) {
      row[key] = cells[i] ?? null;
      this.#bytes += (cells[i]?.length ?? 0) + key.length + CELL_OVERHEAD;
    }
    this.#nameSecrets(row);
    if (isFull) {
      set.more = (set.more ?? 0) + 1;
      this.#call.item(row);
    } else set.rows?.push(row);
  }

  #nameSecrets(row: Record<string, Cell>): void {
    const { renamed } = this.#statement;
    if (!renamed) return;
    for (const [column, cell] of Object.entries(row))
      for (const [text, name] of cell ? renamedIn(renamed, column, cell) : []) this.#call.secret(text, name);
  }

  completed(command: string): void {
    if (this.#open) this.#open.command = command;
    else this.#sets.push({ command });
    this.#open = undefined;
  }

  reached(peer: string): void {
    this.#call.reached(peer);
  }

  /** `given` is for a driver that tells of its result sets only at the end. */
  finish(given?: ResultSet[]): void {
    const seen = this.#take();
    const sets = given ?? seen;
    this.#call.finish(sets.length > 1 ? { results: sets } : (sets[0] ?? {}));
  }

  fail(thrown: unknown): void {
    const results = this.#take().filter(({ rows, command }) => command ?? rows?.length);
    const error = serverError(thrown);
    if (typeof error?.detail === "string" && QUOTES_ROW.includes(error.code as string)) this.#call.secret(error.detail);
    const reply = { ...(error && { error }), ...(results.length > 0 && { results }) };
    this.#call.fail(thrown, error || results.length > 0 ? reply : undefined);
  }

  /** Lets go of the rows, since the application may keep its query for long. */
  #take(): ResultSet[] {
    this.#open = undefined;
    return this.#sets.splice(0);
  }
}

function serverError(thrown: unknown): Record<string, unknown> | undefined {
  const error: Record<string, unknown> = Object(thrown);
  if (typeof error.severity !== "string") return undefined;
  const fields = ERROR_FIELDS.map(([name, other = name]) => [name, error[name] ?? error[other]]);
  return Object.fromEntries(fields.filter(([, value]) => typeof value === "string"));
}
