// The server end of every connection made during a replay. Each connection gets a Unix socket or named pipe of its
// own, so clients and capture see a real socket, and no port or DNS name is needed.
import { createServer, isIPv6, type Socket } from "node:net";
import { join } from "node:path";
import { ReplayError } from "../../diff/index.js";
import { type Caller, callingNode } from "./callers.js";
import { serveHttp1 } from "./http1.js";
import { serveHttp2 } from "./http2.js";
import type { Connection } from "./respond.js";
import { sleep } from "./sleep.js";
import type { Tape } from "./tape.js";

/** A Unix socket has its path as `host`, and no port. */
export interface Peer {
  host: string;
  port?: number;
}

/** A property of the socket rather than a WeakMap entry, because an HTTP/2 session exposes only a proxy of its socket. */
const STATE = Symbol("replay");

interface State {
  replayServer: ReplayServer;
  /** Who wrote the last request to this HTTP/1 socket. */
  writer?: Caller;
  /** Who opened each HTTP/2 stream that the server has not yet received, oldest first. */
  openers: Caller[];
}

const HTTP2_PREFACE = "PRI ";
const CLOSING_ROUNDS = 1000;

export class ReplayServer {
  readonly #tape: Tape;
  readonly #folder: string;
  readonly #open = new Set<Socket>();
  #connections = 0;

  constructor(tape: Tape, folder: string) {
    this.#tape = tape;
    this.#folder = process.platform === "win32" ? join("\\\\?\\pipe", folder) : folder;
  }

  owns(socket: object): boolean {
    return this.#stateOf(socket) !== undefined;
  }

  adopt(socket: Socket): Socket {
    const state: State = { replayServer: this, openers: [] };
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

  /** Whether the run made a request to this address. */
  expects(to: Peer): boolean {
    return this.#tape.addresses.has(this.describe(to));
  }

  /** Stands in for ALPN. Picks HTTP/2 if the client offers it, and either the run used it or HTTP/1.1 is not offered. */
  protocolFor(offered: unknown): "h2" | "http/1.1" {
    const offers = (protocol: string): boolean => Array.isArray(offered) && offered.includes(protocol);
    return offers("h2") && (this.#tape.hasHttp2 || !offers("http/1.1")) ? "h2" : "http/1.1";
  }

  /** Adds the attempt `what` to the report, and returns the error to give to the code that made it. */
  refuse(what: string): Error {
    this.#tape.noteRefusal(what, callingNode());
    return new ReplayError("refused", `The replay refused ${what}: the run holds no answer to it.`);
  }

  /** Starts a listener for one connection, and returns the path that `client` must connect to. */
  listenFor(client: Socket, to: Peer): string {
    const path = join(this.#folder, String(++this.#connections));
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

  /** Destroys every diverted socket, so that no pool reuses one after the replay. Resolves once all have closed. */
  async close(): Promise<void> {
    const over = new ReplayError("refused", "The replay is over.");
    // A client with queued requests reconnects at once, so repeat. The limit is for a client that retries for ever.
    for (let round = 0; this.#open.size > 0 && round < CLOSING_ROUNDS; round++) {
      // A client that is still connecting listens for `error`, not for `close`.
      for (const client of this.#open) client.destroy(client.connecting ? over : undefined);
      await sleep(1);
    }
  }

  #serve(connection: Connection): void {
    const { server } = connection;
    server.on("error", () => {});
    server.once("data", (first: Buffer) => {
      server.pause().unshift(first);
      const serve = first.toString("latin1", 0, HTTP2_PREFACE.length) === HTTP2_PREFACE ? serveHttp2 : serveHttp1;
      serve(connection, this.#tape);
    });
  }

  #stateOf(socket: object): State | undefined {
    const state = (socket as { [STATE]?: State })[STATE];
    return state?.replayServer === this ? state : undefined;
  }
}
