// The other end of every connection made during a replay. Each is a real socket on a path of its own, so clients and
// capture work as they always do, and neither an address nor a name is needed.
import { createServer, isIPv6, type Socket } from "node:net";
import { join } from "node:path";
import { ReplayError } from "../../diff/index.js";
import { type Caller, callingNode } from "./callers.js";
import { serveHttp1 } from "./http1.js";
import { serveHttp2 } from "./http2.js";
import type { Line } from "./line.js";
import { sleep } from "./sleep.js";
import type { Tape } from "./tape.js";

/** A Unix socket has its path as `host`, and no port. */
export interface Peer {
  host: string;
  port?: number;
}

/** A member of the socket rather than a WeakMap's key, because an HTTP/2 session shows only a proxy of its socket. */
const STATE = Symbol("replay");

interface State {
  board: Switchboard;
  /** Of the last request written to an HTTP/1 socket. */
  writer?: Caller;
  /** Of the HTTP/2 streams that have not arrived yet. */
  openers: Caller[];
}

const HTTP2_PREFACE = "PRI ";
const CLOSING_ROUNDS = 1000;

export class Switchboard {
  readonly #tape: Tape;
  readonly #folder: string;
  readonly #open = new Set<Socket>();
  #lines = 0;

  constructor(tape: Tape, folder: string) {
    this.#tape = tape;
    this.#folder = process.platform === "win32" ? join("\\\\?\\pipe", folder) : folder;
  }

  owns(socket: object): boolean {
    return this.#stateOf(socket) !== undefined;
  }

  adopt(socket: Socket): Socket {
    const state: State = { board: this, openers: [] };
    return Object.assign(socket, { [STATE]: state });
  }

  noteWrite(socket: Socket, caller: Caller | undefined): void {
    const state = this.#stateOf(socket);
    if (state && caller) state.writer = caller;
  }

  noteStream(socket: Socket, caller: Caller): void {
    this.#stateOf(socket)?.openers.push(caller);
  }

  describe({ host, port }: Peer): string {
    return `${isIPv6(host) ? `[${host}]` : host}${port ? `:${port}` : ""}`;
  }

  expects(to: Peer): boolean {
    return this.#tape.addresses.has(this.describe(to));
  }

  /** HTTP/2 if the client offers nothing else, or offers it and the run used it. */
  protocolFor(offered: unknown): "h2" | "http/1.1" {
    const offers = (protocol: string): boolean => Array.isArray(offered) && offered.includes(protocol);
    return offers("h2") && (this.#tape.hasHttp2 || !offers("http/1.1")) ? "h2" : "http/1.1";
  }

  /** Reports `what`, and gives the error for the code that attempted it. */
  refuse(what: string): Error {
    this.#tape.noteRefusal(what, callingNode());
    return new ReplayError("refused", `The replay refused ${what}: the run holds no answer to it.`);
  }

  /** The path that `client` must connect to. */
  listenFor(client: Socket, to: Peer): string {
    const path = join(this.#folder, String(++this.#lines));
    const state = this.#stateOf(this.adopt(client)) as State;
    const listener = createServer((server) => {
      listener.close();
      this.#serve({
        client,
        server: server.unref(),
        scheme: "encrypted" in client && client.encrypted ? "https:" : "http:",
        caller: () => state.openers.shift() ?? state.writer,
        refuse: (what) => client.destroy(this.refuse(`${what} to ${this.describe(to)}`)),
      });
    });
    listener.on("error", (error) => client.destroy(error));
    listener.listen({ path, exclusive: true }).unref();
    this.#open.add(client);
    client.once("close", () => {
      this.#open.delete(client);
      listener.close();
    });
    return path;
  }

  /** No pool may keep a socket that leads to the recording. Resolves when their clients have noticed. */
  async close(): Promise<void> {
    const over = new ReplayError("refused", "The replay is over.");
    // A client with requests queued connects again at once. The queue is finite, but one that retries for ever is not.
    for (let round = 0; this.#open.size > 0 && round < CLOSING_ROUNDS; round++) {
      // One that is still connecting waits for an error, not for `close`.
      for (const client of this.#open) client.destroy(client.connecting ? over : undefined);
      await sleep(1);
    }
  }

  #serve(line: Line): void {
    const { server } = line;
    server.on("error", () => {});
    server.once("data", (first: Buffer) => {
      server.pause().unshift(first);
      const serve = first.toString("latin1", 0, HTTP2_PREFACE.length) === HTTP2_PREFACE ? serveHttp2 : serveHttp1;
      serve(line, this.#tape);
    });
  }

  #stateOf(socket: object): State | undefined {
    const state = (socket as { [STATE]?: State })[STATE];
    return state?.board === this ? state : undefined;
  }
}
