// node-postgres. Its client hands each message from the server to the query that is active, still undecoded.
import type { Method } from "../../../util/index.js";
import { guarded, type Owner } from "../../http/owner.js";
import { applyAs, currentOwner, wrap } from "../../http/transports/hooks.js";
import { majorOf } from "../../modules.js";
import { declareCall, markRecorded } from "../../sockets/index.js";
import type { Adapter } from "../adapter.js";
import { definerOf, isFirstHook } from "../hook-once.js";
import { type Column, postgresPeer, type SqlCall, startSqlCall, UNKNOWN_SERVER } from "./sql-call.js";

interface Client {
  host: string;
  port: number;
  connection: { stream: object; parsedStatements: Record<string, string> };
  _queryQueue?: Query[];
  queryQueue?: Query[];
}

interface Query {
  text?: string;
  name?: string;
  types?: unknown;
  cursor?: Query;
  listenerCount?(event: string): number;
}

type Field = Record<"tableID" | "columnID" | "dataTypeID" | "dataTypeSize" | "dataTypeModifier", number> & {
  name: string;
  format: string;
};

const MAJOR = 8;
const NO_CONNECTION = "the connection failed";

/** What each of a query's handlers tells the call. */
const HANDLERS: Record<string, (call: SqlCall, message: never) => void> = {
  handleRowDescription: (call, { fields }: { fields: Field[] }) => call.columns(fields.map(columnOf)),
  handleDataRow: (call, { fields }: { fields: (string | null)[] }) => call.row(fields),
  handleCommandComplete: (call, { text }: { text: string }) => call.completed(text),
  handlePortalSuspended: () => {},
  handleReadyForQuery: (call) => call.finish(),
  handleError: (call, error: unknown) => call.fail(error),
};

const followed = new WeakMap<Query, { owner: Owner | undefined; call: SqlCall | undefined }>();
/** The client whose `query` method is running, until that has queued its query. */
let entering: Client | undefined;
let submitting: Query | undefined;

export const PG: Adapter = {
  modules: [
    {
      file: /[\\/]pg[\\/]lib[\\/]client\.js$/,
      hook: ({ prototype }, path) => majorOf(path) === MAJOR && hookClient(prototype),
    },
    { file: /[\\/]pg[\\/]lib[\\/]native[\\/]client\.js$/, hook: ({ prototype }) => declareNative(prototype as object) },
    { file: /[\\/]pg-pool[\\/]index\.js$/, hook: ({ prototype }) => hookPool(prototype) },
  ],
  adopt(instance) {
    const { Client, Pool } = instance as Record<string, { prototype?: object } | undefined>;
    const isKnown = hookClient(Client?.prototype ?? instance);
    if (isKnown) hookPool(Pool?.prototype ?? instance);
    return isKnown;
  },
};

const peerOf = ({ host, port }: Client): string => postgresPeer(host, port);

function boundTo(owner: Owner | undefined, callback: Method, look?: (error: unknown) => void): Method {
  return function (this: object, ...args: unknown[]) {
    look?.(args[0]);
    return applyAs(owner, callback as () => unknown, this, args);
  };
}

/** Connects for the current owner, who gets the callback and hears of a failure. The connection itself is nobody's. */
function connectFor(peer: () => string, callback: unknown, connect: (args: unknown[]) => unknown): unknown {
  const owner = currentOwner();
  const declare = (error: unknown): void => void (error && declareCall(owner, peer(), NO_CONNECTION));
  if (typeof callback === "function") return connect([boundTo(owner, callback as Method, declare)]);
  const connecting = connect([]) as Promise<unknown>;
  if (!owner) return connecting;
  return connecting.catch((error) => {
    declare(error);
    throw error;
  });
}

function hookPool(pool: object | undefined): void {
  type Pool = { options: object; Client: new (options: object) => Client; _pendingQueue?: object[] };
  const prototype = definerOf(pool, "newClient") as Pool | undefined;
  if (!prototype || !isFirstHook(prototype)) return;
  const peers = new WeakMap<Pool, string>();
  /** The owner of each request for a client that had to queue. */
  const waiters = new WeakMap<object, Owner | undefined>();
  wrap(prototype, "connect", (connect, self, [callback]) => {
    const result = connectFor(
      () => peers.get(self) ?? UNKNOWN_SERVER,
      callback,
      (args) => connect.apply(self, args),
    );
    const first: Client | undefined = Reflect.get(self, "_clients")?.[0];
    if (first) peers.set(self, peerOf(first));
    const last = self._pendingQueue?.at(-1);
    if (last && !waiters.has(last)) waiters.set(last, currentOwner());
    return result;
  });
  // Whoever frees a slot serves the next in line, but what the pool's hooks run on the connection is for the one who waits.
  const ownerOf = (request: unknown): Owner | undefined =>
    waiters.has(request as object) ? waiters.get(request as object) : currentOwner();
  wrap(prototype, "newClient", (newClient, self, args) => applyAs(ownerOf(args[0]), newClient, self, args));
  wrap(prototype, "_acquireClient", (acquire, self, args) => applyAs(ownerOf(args[1]), acquire, self, args));
}

function hookClient(client: object | undefined): boolean {
  const prototype = definerOf(client, "_pulseQueryQueue") as Client | undefined;
  if (!prototype || !("_attachListeners" in prototype)) return false;
  if (!isFirstHook(prototype)) return true;
  wrap(prototype, "connect", (connect, self, [callback]) => {
    guarded(currentOwner(), () => claim(self));
    return connectFor(
      () => peerOf(self),
      callback,
      (args) => applyAs(undefined, connect, self, args),
    );
  });
  wrap(prototype, "query", (query, self, args) => {
    entering = self;
    try {
      const result = query.apply(self, args);
      if (entering) declareCall(currentOwner(), peerOf(self), "the client did not send a query");
      return result;
    } finally {
      entering = undefined;
    }
  });
  wrap(prototype, "_pulseQueryQueue", (pulse, self, args) => {
    if (entering === self) {
      entering = undefined;
      guarded(currentOwner(), () => follow(self));
    }
    return pulse.apply(self, args);
  });
  return true;
}

function claim({ connection }: Client): void {
  markRecorded(connection.stream);
  const prototype = Object.getPrototypeOf(connection) as object;
  if (!isFirstHook(prototype)) return;
  // With TLS, this is given the socket that replaces the first.
  wrap(prototype, "attachListeners", (attach, self, args) => {
    markRecorded(args[0] as object);
    return attach.apply(self, args);
  });
  wrap(prototype, "bind", (bind, self, [given, ...rest]) => {
    const query = submitting;
    const call = query && followed.get(query)?.call;
    if (!call) return bind.call(self, given, ...rest);
    // The driver's own mapper is watched, since calling it again would run the application's `toPostgres` twice.
    const config = given as { values?: unknown[]; valueMapper?(value: unknown, index: number): unknown };
    const sent = [...(config.values ?? [])];
    const valueMapper = (value: unknown, i: number): unknown => (sent[i] = config.valueMapper?.(value, i));
    const result = bind.call(self, config.valueMapper ? { ...config, valueMapper } : config, ...rest);
    call.bound(sent, Array.isArray(query.types) ? query.types : []);
    return result;
  });
}

/** Starts the call for the query that the client has just queued. */
function follow(client: Client): void {
  claim(client);
  const query = (client._queryQueue ?? client.queryQueue)?.at(-1) as Query;
  const owner = currentOwner();
  if (!owner && !followed.has(query)) return;
  const text = query.text ?? query.cursor?.text ?? client.connection.parsedStatements[query.name ?? ""];
  const isHooked = followed.has(query);
  followed.set(query, { owner, call: startSqlCall(owner, peerOf(client), text) });
  if (isHooked) return;
  wrap(query, "submit", (submit, self, args) => {
    submitting = self;
    try {
      return submit.apply(self, args);
    } finally {
      submitting = undefined;
    }
  });
  for (const [name, tell] of Object.entries(HANDLERS)) {
    wrap(query, name, (handle, self, args) => {
      const { owner, call } = followed.get(query) ?? {};
      if (call) guarded(owner, () => tell(call, args[0] as never));
      // The application's callbacks and listeners run here, and what they do belongs to the query's stage.
      const isQuiet = name === "handleDataRow" && !query.listenerCount?.("row");
      return isQuiet ? handle.apply(self, args) : applyAs(owner, handle, self, args);
    });
  }
}

function columnOf(field: Field): Column {
  const { name, dataTypeID: type, tableID: table, columnID: number, dataTypeSize: size } = field;
  const column: Column = { modifier: field.dataTypeModifier, name, number, size, table, type };
  return field.format === "binary" ? { format: "binary", ...column } : column;
}

/** libpq's socket is not one of Node's, so nothing else would notice it. */
function declareNative(prototype: object): void {
  if (!isFirstHook(prototype)) return;
  wrap(prototype as Client, "query", (query, self, args) => {
    declareCall(currentOwner(), peerOf(self), "pg-native is not recorded");
    return query.apply(self, args);
  });
}
