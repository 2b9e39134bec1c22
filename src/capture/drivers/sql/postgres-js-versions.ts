// Where versions 3 and 4 of Postgres.js keep a query's statement, parameters and columns, and how each shows its cells.
import { postgresPeer } from "./sql-call.js";

type Parser = ((text: string) => unknown) & { array?: boolean };

export interface DriverColumn {
  name: string;
  /** The server's name, where the application transforms names. */
  _name?: string;
  type: number;
  table: number;
  number: number;
  parser?: Parser | null;
}

/** Version 4's account of one round trip. */
interface Exchange {
  query: Query;
  columns?: DriverColumn[];
  values?: unknown[];
  params?: number[];
  entry?: { oids?: number[] };
}

export interface Query {
  executed: boolean;
  state: object | null;
  isRaw?: unknown;
  onlyDescribe?: boolean;
  cursorFn?: unknown;
  // Version 3.
  canceller?: unknown;
  string?: string;
  parameters?: unknown[];
  statement?: { types: number[]; columns?: DriverColumn[] };
  // Version 4.
  parts?: Query[];
  built?: { text: string; values: unknown[]; oids: number[] };
  source?: Exchange;
  connection?: { host: string; port: number; sent: Exchange[]; pending: Exchange[] };
  ownParsers?: ((column: DriverColumn, index: number) => Parser | undefined) | Record<number, Parser>;
}

/** A query that a connection has taken. */
interface QueryView {
  text: string | undefined;
  peer?: string;
  /** Has the text of each cell kept for `takeCells` as the driver decodes it. */
  tapCells(isInRow: () => boolean): void;
  /** Of the row that has just been decoded. */
  columns(): DriverColumn[] | undefined;
  parameters(): [values: readonly unknown[], types: readonly unknown[]];
}

export interface Dialect {
  isInternal(query: Query): boolean;
  view(query: Query, carrier: Query): QueryView;
}

export function dialectOf(query: Query): Dialect | undefined {
  const has = (...keys: string[]): boolean => keys.every((key) => key in query);
  if (has("handle", "state", "canceller", "signature")) return VERSION_3;
  return has("handle", "state", "wire", "ownParsers", "parts", "source") ? VERSION_4 : undefined;
}

let cells: string[] = [];

/** The cells that were decoded since the last call. A null is a hole. */
export function takeCells(): string[] {
  const taken = cells;
  cells = [];
  return taken;
}

function tapping(parser: Parser | null | undefined, index: number, skip = 0): Parser {
  return (text) => {
    cells[index] = text;
    try {
      return parser ? parser(text.slice(skip)) : text;
    } catch (error) {
      // The row ends here, and nobody will take its cells.
      cells = [];
      throw error;
    }
  };
}

const tappedColumns = new WeakMap<DriverColumn[], DriverColumn[]>();

const VERSION_3: Dialect = {
  // Its queries for types and for a standby's state cannot be cancelled.
  isInternal: (query) => !query.canceller,
  view(query) {
    let { statement } = query;
    function tapped(columns: DriverColumn[]): Query["statement"] {
      // An array's parser is given the text after its first brace.
      const copies =
        tappedColumns.get(columns) ??
        columns.map((column, i) => ({ ...column, parser: tapping(column.parser, i, column.parser?.array ? 1 : 0) }));
      tappedColumns.set(columns, copies);
      return { types: [], ...statement, columns: copies };
    }
    return {
      text: query.string,
      tapCells: (isInRow) =>
        Object.defineProperty(query, "statement", {
          get: () => (isInRow() && statement?.columns ? tapped(statement.columns) : statement),
          set(next) {
            statement = next;
          },
        }),
      columns: () => statement?.columns,
      parameters: () => [query.parameters ?? [], statement?.types ?? []],
    };
  },
};

/** The driver compiles a reader for each list of parsers, so those of a column stay the same. */
const tappedParsers = new WeakMap<DriverColumn, Parser>();

const VERSION_4: Dialect = {
  isInternal: () => false,
  view(query, { connection }) {
    let exchange: Exchange | undefined;
    return {
      text: query.built?.text,
      peer: connection && postgresPeer(connection.host, connection.port),
      // With parsers of its own, a query also asks for every column as text.
      tapCells() {
        const own = query.ownParsers;
        query.ownParsers = (column, i) => {
          if (typeof own === "function") return tapping(own(column, i), i);
          if (own && column.type in own) return tapping(own[column.type], i);
          if (!tappedParsers.has(column)) tappedParsers.set(column, tapping(column.parser, i));
          return tappedParsers.get(column);
        };
        // A query that fails is never told its exchange, which the connection is about to list.
        void Promise.resolve().then(() => {
          const isOwn = (each: Exchange): boolean => each.query === query;
          exchange = connection?.sent.findLast(isOwn) ?? connection?.pending.findLast(isOwn);
        });
      },
      columns: () => connection?.sent[0]?.columns,
      parameters() {
        const { values, params, entry } = (query.source?.values ? query.source : exchange) ?? {};
        return [values ?? query.built?.values ?? [], params ?? entry?.oids ?? query.built?.oids ?? []];
      },
    };
  },
};
