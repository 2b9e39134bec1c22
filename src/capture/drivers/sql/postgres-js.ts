// Postgres.js 3 and 4. Its connections are closures, so all is read off the query, whose members they use as they go.
import type { Method } from "../../../util/index.js";
import { guarded, type Owner } from "../../http/owner.js";
import { applyAs, currentOwner, wrap } from "../../http/transports/hooks.js";
import { majorOf } from "../../modules.js";
import { declareCall, markReadRecorded } from "../../sockets/index.js";
import type { Adapter } from "../adapter.js";
import { isFirstHook } from "../hook-once.js";
import { type Dialect, type DriverColumn, dialectOf, type Query, takeCells } from "./postgres-js-versions.js";
import { type Column, type ResultSet, type SqlCall, startSqlCall, UNKNOWN_SERVER } from "./sql-call.js";

type Result = unknown[] & { command?: string | null; count?: number | null; columns?: DriverColumn[] | null };

export const POSTGRES_JS: Adapter = {
  modules: [
    {
      file: /[\\/]postgres\d?[\\/](cjs[\\/])?src[\\/]index\.js$/,
      hook: (exports, path) => [3, 4].includes(majorOf(path)) && POSTGRES_JS.adopt(exports),
    },
  ],
  adopt(instance) {
    const given = Reflect.get(instance, "default") ?? instance;
    if (typeof given !== "function") return false;
    // Neither a client nor a query connects before a query is awaited.
    const sql = given.toCamel && given.PostgresError ? given({ host: "localhost", max: 1, min: 0 }) : given;
    const query: Query | undefined = sql.typed && sql.unsafe?.("");
    const dialect = query && dialectOf(query);
    if (dialect) hookQueries(Object.getPrototypeOf(query), dialect);
    return dialect !== undefined;
  },
};

function hookQueries(prototype: Query, dialect: Dialect): void {
  if (!isFirstHook(prototype)) return;
  wrap(prototype, "handle", (handle, query, args) => {
    const owner = currentOwner();
    if (!owner || query.executed || dialect.isInternal(query)) return handle.apply(query, args);
    guarded(owner, () => follow(query, owner, dialect));
    // A connection that this opens will serve other stages too.
    return applyAs(undefined, handle, query, args);
  });
}

function follow(query: Query, owner: Owner, dialect: Dialect): void {
  if (!query.parts) return void new FollowedQuery(query, query, owner, dialect);
  const parts = query.parts.map((part) => new FollowedQuery(part, query, owner, dialect));
  // The parts of a batch that are skipped after an error hear of it from nowhere else.
  before(query, "reject", (error) => {
    for (const part of parts) guarded(owner, () => part.failed(error));
  });
}

/** The peer of each connection that has answered, by its backend's key. */
const peers = new WeakMap<object, string>();

class FollowedQuery {
  readonly #query: Query;
  readonly #owner: Owner;
  readonly #dialect: Dialect;
  #call: SqlCall | undefined;
  #isSent = false;
  #isAnswered = false;
  #isInRow = false;
  #columns: DriverColumn[] | undefined;
  /** The result sets that have rows. */
  readonly #sets: ResultSet[] = [];
  #view: ReturnType<Dialect["view"]> | undefined;

  /** `carrier` is the batch that the query is part of, or else the query. */
  constructor(query: Query, carrier: Query, owner: Owner, dialect: Dialect) {
    this.#query = query;
    this.#owner = owner;
    this.#dialect = dialect;
    // A connection sets `state` as it takes the query.
    let { state } = query;
    Object.defineProperty(query, "state", {
      get: () => state,
      set: (backend) => {
        state = backend;
        if (backend && !this.#isSent) guarded(owner, () => this.#sent(carrier));
      },
    });
    before(query, "resolve", (result) => guarded(owner, () => this.#resolved(result as Result)));
    before(query, "reject", (error) => guarded(owner, () => this.failed(error)));
    intercept(query, "cursorFn", (fn) => this.#bound(fn));
    // For each row, the driver reads `isRaw`, decodes the cells, and then reads `forEachFn`.
    intercept(query, "isRaw", (isRaw) => {
      this.#isInRow = true;
      return isRaw;
    });
    intercept(query, "forEachFn", (fn) => {
      if (this.#isInRow) guarded(owner, () => this.#row());
      return this.#bound(fn);
    });
  }

  #bound(fn: unknown): unknown {
    return fn && ((...args: unknown[]) => applyAs(this.#owner, fn as () => unknown, this.#query, args));
  }

  #sent(carrier: Query): void {
    const query = this.#query;
    this.#isSent = true;
    const view = this.#dialect.view(query, carrier);
    const peer = view.peer ?? peers.get(query.state as object) ?? UNKNOWN_SERVER;
    const isPlain = query.isRaw !== true && !query.onlyDescribe;
    this.#isInRow = false;
    this.#call = startSqlCall(this.#owner, peer, isPlain ? view.text : undefined);
    if (!this.#call) return;
    this.#view = view;
    view.tapCells(() => this.#isInRow);
  }

  /** Call while the server's answer is being read. */
  #answered(): void {
    if (this.#isAnswered) return;
    this.#isAnswered = true;
    const peer = markReadRecorded()?.replace(/^tcp:/, "postgres:");
    if (!peer || this.#view?.peer) return;
    peers.set(this.#query.state as object, peer);
    this.#call?.reached(peer);
  }

  #row(): void {
    this.#isInRow = false;
    const [call, columns] = [this.#call, this.#view?.columns()];
    const cells = takeCells();
    if (!call || !columns) return;
    if (columns !== this.#columns) {
      this.#answered();
      this.#columns = columns;
      this.#sets.push(call.columns(columns.map(columnOf)));
    }
    call.row(cells);
  }

  #end(): SqlCall | undefined {
    const call = this.#call;
    if (this.#view) call?.bound(...this.#view.parameters());
    this.#call = this.#view = undefined;
    this.#isInRow = false;
    return call;
  }

  #resolved(given: Result): void {
    if (!this.#isSent) this.failed(undefined);
    if (!this.#call) return;
    this.#answered();
    const results = "command" in given ? [given] : (given as Result[]);
    const sets = results.map(({ columns, command, count, length }): ResultSet => {
      const withRows = columns?.length && (results.length === 1 || count || length) ? this.#sets.shift() : undefined;
      const set = withRows ?? (columns?.length ? { columns: columns.map(columnOf), rows: [] } : {});
      const tag = [command, command === "INSERT" ? 0 : null, count].filter((part) => part !== null).join(" ");
      return command ? { ...set, command: tag } : set;
    });
    this.#end()?.finish(this.#sets.length > 0 ? undefined : sets);
    this.#sets.length = 0;
  }

  failed(error: unknown): void {
    if (!this.#isSent) declareCall(this.#owner, UNKNOWN_SERVER, "the client sent no query that could be recorded");
    this.#isSent = true;
    if (this.#call && Object(error).severity === "ERROR") this.#answered();
    this.#end()?.fail(error);
    this.#sets.length = 0;
  }
}

/** Makes each read of a member go through `view`, whatever the driver assigns to it later. */
function intercept(query: Query, key: string, view: (value: unknown) => unknown): void {
  let value: unknown = Reflect.get(query, key);
  Object.defineProperty(query, key, {
    configurable: true,
    get: () => view(value),
    set(next) {
      value = next;
    },
  });
}

function before(query: Query, key: "resolve" | "reject", look: (outcome: unknown) => void): void {
  intercept(query, key, (settle) => (outcome: unknown) => {
    look(outcome);
    return Reflect.apply(settle as Method, query, [outcome]);
  });
}

function columnOf({ name, _name = name, number, table, type }: DriverColumn): Column {
  return { name: _name, number, table, type };
}
