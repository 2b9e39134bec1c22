// The server end of every connection made during a replay. Each connection gets a Unix socket or named pipe of its
// own, so clients and capture see a real socket, and no port or DNS name is needed.

import { AsyncLocalStorage } from "node:async_hooks";
import { createServer, isIPv6, type Socket } from "node:net";
import { join } from "node:path";
import { context } from "../../capture/index.js";
import { ReplayError } from "../../diff/index.js";
import { databaseServerFor } from "../drivers/connections.js";
import { type Caller, callingNode } from "./callers.js";
import { serveHttp1 } from "./http1.js";
import { serveHttp2 } from "./http2.js";
import type { Connection } from "./respond.js";
import { sleep } from "./sleep.js";
import { Tape } from "./tape.js";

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
  /** The tape of the last pipeline that used this socket. */
  usedBy?: Tape;
}

/** What a host's name resolves to. It is a loopback address, in case a client remembers it after the replay. */
export const STAND_IN_ADDRESS = "127.83.87.1";

const HTTP2_PREFACE = "PRI ";
const CLOSING_ROUNDS = 1000;

export class ReplayServer {
  #tape = new Tape([], "exact");
  /** The tape of the replay that started the current code. */
  readonly #startedBy = new AsyncLocalStorage<Tape>();
  #dialsOut = false;
  readonly #folder: string;
  readonly #open = new Set<Socket>();
  #connections = 0;

  constructor(folder: string) {
    this.#folder = process.platform === "win32" ? join("\\\\?\\pipe", folder) : folder;
  }

  /** Answers from `tape` while `work` runs. */
  async play<T>(tape: Tape, work: () => Promise<T>): Promise<T> {
    this.#tape = tape;
    try {
      return await this.#startedBy.run(tape, work);
    } finally {
      if (this.#tape === tape) this.#tape = new Tape([], "exact");
    }
  }

  /** False for code that is no part of this replay: an idle client that reconnects, or an earlier run's leftovers. */
  get inPipeline(): boolean {
    const owner = context().owners.getStore();
    const tape = this.#startedBy.getStore();
    return owner !== undefined && (tape ? tape === this.#tape : owner.listening);
  }

  /** True only while `dialOut` is making its connection. */
  get dialsOut(): boolean {
    return this.#dialsOut;
  }

  /** The one way out, for an origin that the user named: the socket that `connect` makes is a real one. */
  dialOut(connect: () => Socket): Socket {
    this.#dialsOut = true;
    try {
      const socket = this.adopt(connect());
      this.#open.add(socket);
      return socket.once("close", () => this.#open.delete(socket));
    } finally {
      this.#dialsOut = false;
    }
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
    if (state && this.inPipeline) state.usedBy = this.#tape;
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
    return to.host === STAND_IN_ADDRESS || this.#tape.addresses.has(this.describe(to));
  }

  /** Whether the run made a request to this host, on any port. */
  knowsHost(host: string): boolean {
    return [...this.#tape.addresses].some((address) => address.startsWith(`${host.toLowerCase()}:`));
  }

  /** Stands in for ALPN. Picks HTTP/2 if the client offers it, and either the run used it or HTTP/1.1 is not offered. */
  protocolFor(offered: unknown): "h2" | "http/1.1" {
    const offers = (protocol: string): boolean => Array.isArray(offered) && offered.includes(protocol);
    return offers("h2") && (this.#tape.hasHttp2 || !offers("http/1.1")) ? "h2" : "http/1.1";
  }

  /** Reports the attempt `what` if the pipeline made it, and returns the error to give to the code that did. */
  refuse(what: string, byPipeline = this.inPipeline): Error {
    if (byPipeline) this.#tape.noteRefusal(what, callingNode());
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
        tape: () => this.#tape,
        dialOut: (connect) => this.dialOut(connect),
        caller: () => state.openers.shift() ?? state.writer,
        refuse: (what) => client.destroy(this.refuse(`${what} to ${this.describe(to)}`, state.usedBy === this.#tape)),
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
    this.#startedBy.disable();
  }

  #serve(connection: Connection): void {
    const { server } = connection;
    server.on("error", () => {});
    server.once("data", (first: Buffer) => {
      server.pause().unshift(first);
      const serve = first.toString("latin1", 0, HTTP2_PREFACE.length) === HTTP2_PREFACE ? serveHttp2 : serveHttp1;
      const serveDatabase = databaseServerFor(first);
      if (serveDatabase) serveDatabase(server);
      else serve(connection);
    });
  }

  #stateOf(socket: object): State | undefined {
    const state = (socket as { [STATE]?: State })[STATE];
    return state?.replayServer === this ? state : undefined;
  }
}
