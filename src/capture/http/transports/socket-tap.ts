// Copies what a socket carries. It adds no reader and holds nothing back, so backpressure and cancellation survive.

import type { Socket } from "node:net";
import { peerOf } from "../../sockets/index.js";
import type { CapturedExchange } from "../exchange.js";
import { Http1Reader } from "../http1.js";
import { type Owner, reportFault } from "../owner.js";
import { bytesOf, watch } from "./hooks.js";
import { noteRoute } from "./route.js";

const taps = new WeakMap<Socket, SocketTap>();
const MISCOUNTED = "the socket counted other bytes than were seen";

export function tapOf(socket: Socket): SocketTap {
  const tap = taps.get(socket) ?? new SocketTap(socket);
  taps.set(socket, tap);
  return tap;
}

/** What is written next belongs to a request that nobody records. */
export function ignoreWrites(socket: Socket): void {
  taps.get(socket)?.ignoreWrites();
}

/** Mocks such as msw's and nock's hand the client a socket with no connection behind it. */
export function isRealSocket(socket: Socket): boolean {
  return Boolean(Reflect.get(socket, "_handle")) || socket.destroyed;
}

export function declareMock(owner: Owner, origin: string, exchange: CapturedExchange | undefined): void {
  reportFault(owner, `a call to ${origin} did not go to a network socket (a mock?), and was not recorded`);
  if (!exchange) return;
  exchange.request.inexact = "none of it was seen to be sent";
  exchange.via = undefined;
  exchange.end("it did not go to a network socket");
}

interface Handle {
  _parent?: Handle;
  writeQueueSize?: number;
}

/** `writableLength` would not do: under TLS it still counts a write for a moment after the system has taken it. */
function hasUnsentBytes(socket: Socket): boolean {
  let handle: Handle | undefined = Reflect.get(socket, "_handle");
  while (handle?._parent) handle = handle._parent;
  return Boolean(handle?.writeQueueSize);
}

class SocketTap {
  #sending?: Http1Reader;
  /** The responses still to come, in order. There are several only under pipelining. */
  #awaited: Http1Reader[] = [];
  /** What the socket's own counters should say. */
  #written = 0;
  #read = 0;

  constructor(private readonly socket: Socket) {
    watch(socket, "write", (chunk, encoding) => {
      this.#sending?.exchange.sentLate(() => bytesOf(chunk, encoding));
      this.#sending?.exchange.observe(() => this.#sent(chunk, encoding));
    });
    watch(socket, "push", (chunk, encoding) => this.#received(chunk, encoding));
  }

  /** The next request written, and the response that follows those now awaited, are this exchange's. */
  carry(exchange: CapturedExchange): void {
    if (this.#awaited.length === 0) {
      this.#written = this.socket.bytesWritten;
      this.#read = this.socket.bytesRead;
    }
    this.carryRequest(exchange);
    this.#awaited.push(new Http1Reader(exchange, "response"));
  }

  carryRequest(exchange: CapturedExchange): void {
    this.#sending = new Http1Reader(exchange, "request");
    noteRoute(exchange, this.socket);
  }

  /** For a socket on which an agent replays a proxy's refusal to open a tunnel. The request itself goes nowhere. */
  carryRefusal(exchange: CapturedExchange): void {
    exchange.response.inexact = "it is a proxy's answer to CONNECT, as far as the agent had read it";
    this.#awaited = [new Http1Reader(exchange, "response")];
  }

  ignoreWrites(): void {
    this.#sending = undefined;
    this.#written = Number.NaN;
  }

  /** An exchange was finalized while it was open, so the end of its response will not be found. */
  get blind(): boolean {
    return this.#awaited.some(({ exchange }) => !exchange.capturing);
  }

  /** The client has finished with every earlier request. */
  reset(): void {
    this.#awaited = [];
  }

  #sent(chunk: unknown, encoding: unknown): void {
    const bytes = bytesOf(chunk, encoding);
    if (!bytes || !this.#sending) return;
    this.#written += bytes.length;
    if (this.#sending.read(bytes, 0) < bytes.length) {
      this.#sending.exchange.request.inexact ??= "more was sent than its head announced, and was not kept";
    }
  }

  #received(chunk: unknown, encoding: unknown): void {
    let reader = this.#awaited[0];
    if (!reader) return;
    const bytes = bytesOf(chunk, encoding);
    if (bytes?.length && this.socket.bytesRead === 0 && isRealSocket(this.socket)) {
      // Newer mocks answer on a real socket that never connects.
      for (const { exchange } of this.#awaited.splice(0)) declareMock(exchange.owner, exchange.origin, exchange);
      return;
    }
    this.#read += bytes?.length ?? 0;
    for (let at = 0; reader; reader = this.#awaited[0]) {
      const current = reader;
      if (!current.exchange.capturing) {
        this.#abandon();
        return;
      }
      current.exchange.observe(() => {
        if (bytes) at = current.read(bytes, at);
        else if (chunk === null) current.close();
      });
      if (!current.done) return;
      this.#awaited.shift();
      current.exchange.observe(() => this.#end(current.exchange));
    }
  }

  #end(exchange: CapturedExchange): void {
    if (this.#sending?.exchange === exchange) this.#sending = undefined;
    if (this.socket.bytesRead !== this.#read) exchange.response.inexact ??= MISCOUNTED;
    const checkable = exchange.request.whole && !Number.isNaN(this.#written) && !this.socket.destroyed;
    if (checkable && this.socket.bytesWritten !== this.#written) exchange.request.inexact ??= MISCOUNTED;
    if (exchange.request.bodyLength > 0 && hasUnsentBytes(this.socket)) exchange.markRefusedEarly();
    if (exchange.status === 101) exchange.owner.crossed?.({ kind: "socket", peer: peerOf(this.socket) });
    exchange.end();
  }

  /** Without the end of one response, the start of the next cannot be found. */
  #abandon(): void {
    for (const { exchange } of this.#awaited.splice(0))
      exchange.end("a response ahead of it was not followed to its end");
    this.#sending = undefined;
  }
}
