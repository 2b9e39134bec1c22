// A PostgreSQL server that answers from the run. It asks for no password, and stores nothing.
import type { Socket } from "node:net";
import { type ResultSet, readStatement } from "../../capture/index.js";
import { BodyReader, dataRows, errorResponse, int, message, rowDescription } from "./postgres-messages.js";
import type { AnsweredCall } from "./recorded.js";
import type { StoredRequest } from "./request.js";
import { playingTape } from "./tape.js";

const [CANCEL_REQUEST, SSL_REQUEST] = [80877102, 80877103];
const PROTOCOL = 3;
const [TEXT, OID] = [25, 26];
const SETTINGS = {
  server_version: "17.0",
  client_encoding: "UTF8",
  DateStyle: "ISO, MDY",
  integer_datetimes: "on",
  standard_conforming_strings: "on",
  default_transaction_read_only: "off",
  in_hot_standby: "off",
};

/** Postgres.js asks for the array types as it connects, which no run records. These are the built-in ones. */
const ARRAY_TYPES: ResultSet = {
  columns: ["oid", "typarray"].map((name) => ({ name, type: OID })),
  rows: `16:1000 17:1001 18:1002 19:1003 20:1016 21:1005 23:1007 25:1009 26:1028 114:199 142:143 600:1017 603:1020 650:651
    700:1021 701:1022 790:791 829:1040 869:1041 1042:1014 1043:1015 1082:1182 1083:1183 1114:1115 1184:1185 1186:1187
    1266:1270 1560:1561 1562:1563 1700:1231 2950:2951 3614:3643 3802:3807 3904:3905 3906:3907 3908:3909 3910:3911`
    .split(/\s+/)
    .map((pair) => pair.split(":") as [string, string])
    .map(([oid, typarray]) => ({ oid, typarray })),
  command: "SELECT",
};

interface Answer {
  sets: ResultSet[];
  error?: Record<string, string>;
  /** The run's connection broke before the server answered. */
  isLost?: boolean;
}

interface Prepared {
  text: string;
  types: number[];
  /** The description that the client holds, if it asked for one. */
  described?: Buffer;
}

/** Whether a client's first bytes are a start-up message or, on a connection that was already open, a query. */
export function speaksPostgres(first: Buffer): boolean {
  if (first.length < 5) return false;
  if (first[0] === 0) {
    const code = first.length < 8 ? 0 : first.readUInt32BE(4);
    return code >>> 16 === PROTOCOL || code === SSL_REQUEST || code === CANCEL_REQUEST;
  }
  // The high byte of a message's length is no letter, unlike the second byte of an HTTP method.
  return "QPBCDX".includes(first.toString("latin1", 0, 1)) && first.readUInt8(1) < 0x04;
}

export function servePostgres(socket: Socket): void {
  const session = new Session(socket);
  let pending: Buffer = Buffer.alloc(0);
  socket.on("data", (chunk: Buffer) => {
    pending = Buffer.concat([pending, chunk]);
    socket.cork();
    try {
      while (pending.length >= 5 && socket.writable) {
        // Only the messages that open a connection have no type.
        const start = pending[0] === 0 ? 0 : 1;
        const end = start + Math.max(4, pending.readUInt32BE(start));
        if (pending.length < end) break;
        session.receive(pending.toString("latin1", 0, start), new BodyReader(pending.subarray(start + 4, end)));
        pending = pending.subarray(end);
      }
    } catch {
      socket.destroy();
    }
    socket.uncork();
  });
  socket.resume();
}

class Session {
  readonly #statements = new Map<string, Prepared>();
  readonly #portals = new Map<string, { statement: Prepared; answer: Answer; sent: number }>();
  #status: "I" | "T" | "E" = "I";
  /** After an error, the protocol skips all up to the next Sync. */
  #isSkipping = false;

  constructor(private readonly socket: Socket) {}

  receive(type: string, body: BodyReader): void {
    if (type === "") this.#open(body.int32());
    else if (type === "X") this.socket.end();
    else if (type === "S") this.#ready();
    else if (this.#isSkipping) return;
    else if (type === "B") this.#bind(body);
    else if (type === "Q") this.#query(body.text());
    else if (type === "P") this.#parse(body);
    else if (type === "D") this.#describe(body.bytes(1).toString(), body.text());
    else if (type === "E") this.#execute(body.text(), body.int32());
    else if (type === "C") this.#send(message("3"));
  }

  #send(...messages: Buffer[]): void {
    this.socket.write(Buffer.concat(messages));
  }

  #open(code: number): void {
    if (code === CANCEL_REQUEST) this.socket.end();
    // The replay's TLS is a new plain connection, on which the client starts again.
    else if (code === SSL_REQUEST) this.#send(Buffer.from("S"));
    else {
      const settings = Object.entries(SETTINGS).map((setting) => message("S", ...setting));
      this.#send(message("R", int(4, 0)), ...settings, message("K", int(4, 1), int(4, 1)));
      this.#ready();
    }
  }

  #ready(): void {
    this.#isSkipping = false;
    this.#send(message("Z", Buffer.from(this.#status)));
  }

  #query(text: string): void {
    const answer = answerTo(text, []);
    for (const set of answer.sets) {
      if (set.columns) this.#send(rowDescription(set.columns), Buffer.concat(dataRows(set, set.rows ?? [])));
      if (set.command || !answer.error) this.#complete(set);
    }
    this.#fail(answer);
    this.#ready();
  }

  #parse(body: BodyReader): void {
    this.#statements.set(body.text(), { text: body.text(), types: body.list(() => body.int32()) });
    this.#send(message("1"));
  }

  #bind(body: BodyReader): void {
    const [portal, name, formats] = [body.text(), body.text(), body.list(() => body.int16())];
    const values = body.list((i) => {
      const length = body.int32();
      if (length < 0) return null;
      return (formats[i] ?? formats[0]) ? body.bytes(length) : body.bytes(length).toString();
    });
    const statement = this.#statements.get(name) ?? preparedEarlier(values);
    this.#portals.set(portal, { statement, answer: answerTo(statement.text, values), sent: 0 });
    this.#send(message("2"));
  }

  #describe(kind: string, name: string): void {
    const portal = kind === "P" ? this.#portals.get(name) : undefined;
    const statement = portal?.statement ?? this.#statements.get(name) ?? preparedEarlier([]);
    const foreseen = portal ? undefined : playingTape()?.foresee(requestOf(statement.text, []));
    if (!portal) {
      const recorded = (foreseen?.args[1] ?? []) as { type?: number }[];
      const length = readStatement(statement.text).parameterCount;
      const types = Array.from({ length }, (_, i) => statement.types[i] || recorded[i]?.type || TEXT);
      this.#send(message("t", int(2, length), ...types.map((type) => int(4, type))));
    }
    statement.described = rowDescription((portal?.answer ?? answerOf(statement.text, foreseen)).sets[0]?.columns);
    this.#send(statement.described);
  }

  #execute(name: string, limit: number): void {
    const portal = this.#portals.get(name);
    if (!portal) throw new Error("no such portal");
    const { statement, answer, sent } = portal;
    const [set = {}] = answer.sets;
    // A statement may have been described before any run that holds it.
    const description = rowDescription(set.columns);
    if (set.columns && statement.described?.equals(description) === false) {
      statement.described = description;
      this.#send(description);
    }
    const rows = set.rows?.slice(sent, limit > 0 ? sent + limit : undefined) ?? [];
    portal.sent += rows.length;
    this.#send(Buffer.concat(dataRows(set, rows)));
    if (limit > 0 && rows.length === limit) this.#send(message("s"));
    else if (answer.error || answer.isLost) this.#fail(answer);
    else this.#complete(set);
  }

  #complete({ command, columns, rows = [] }: ResultSet): void {
    if (/^(BEGIN|START)/.test(command ?? "")) this.#status = "T";
    else if (/^(COMMIT|ROLLBACK)/.test(command ?? "")) this.#status = "I";
    this.#send(command || columns ? message("C", command ?? `SELECT ${rows.length}`) : message("I"));
  }

  #fail({ error, isLost }: Answer): void {
    if (isLost) this.socket.destroy();
    if (!error) return;
    this.#send(errorResponse(error));
    this.#isSkipping = true;
    if (this.#status === "T") this.#status = "E";
  }
}

function requestOf(text: string, values: unknown[]): StoredRequest {
  const { text: statement, names } = readStatement(text);
  const parameters = values.map((value, i) => ({ name: names[i], value }));
  return { stage: "stagewire.sql", id: "postgres", args: [statement, parameters] };
}

/** A statement that was prepared before the replay comes with no text, so it is one that the pipeline is waiting for. */
function preparedEarlier(values: unknown[]): Prepared {
  const tape = playingTape();
  const awaited = tape?.awaitedStatements().filter((text) => readStatement(text).parameterCount === values.length);
  return { text: awaited?.find((text) => tape?.holds(requestOf(text, values))) ?? awaited?.[0] ?? "", types: [] };
}

function answerTo(text: string, values: unknown[]): Answer {
  return answerOf(text, playingTape()?.take(requestOf(text, values)));
}

function answerOf(text: string, call: AnsweredCall | undefined): Answer {
  if (!call) return { sets: [emptySet(text)] };
  if (call.result === undefined) return { sets: [], isLost: true };
  const { error, results } = call.result as { error?: Answer["error"]; results?: ResultSet[] };
  const rest = [...(call.rest ?? [])] as NonNullable<ResultSet["rows"]>;
  const sets = (results ?? (error ? [] : [call.result as ResultSet])).map((set) =>
    set.more ? { ...set, rows: set.rows?.concat(rest.splice(0, set.more)) } : set,
  );
  return { sets, error };
}

/** What a database with no rows says. */
function emptySet(text: string): ResultSet {
  if (/\btyparray\b/.test(text)) return ARRAY_TYPES;
  const verb = /[a-z]+/i.exec(text)?.[0].toUpperCase();
  if (verb === "INSERT") return { command: "INSERT 0 0" };
  return { command: /^(SELECT|UPDATE|DELETE)$/.test(verb ?? "") ? `${verb} 0` : verb };
}
