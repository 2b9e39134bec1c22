// Global fetch and every other copy of undici, through the diagnostics channels that they all publish on.
// undici itself is never imported: importing some majors breaks the application's fetch.

import type { Socket } from "node:net";
import { markHttp } from "../../sockets/index.js";
import { CapturedExchange } from "../exchange.js";
import { context, guarded, type Owner } from "../owner.js";
import {
  applyAs,
  bytesOf,
  currentOwner,
  fieldsOf,
  member,
  ownerOfNewRequest,
  symbolNamed,
  watch,
  wrap,
} from "./hooks.js";
import { ignoreWrites, tapOf } from "./socket-tap.js";
import { hookDispatcher, hookGlobalDispatchers, hookNewDispatchers, isInSenderContext } from "./undici-queue.js";

interface Request {
  origin: string | URL;
  method: string;
  path: string;
  /** Names and values in turn. Lines of text in undici 5. */
  headers: unknown[] | string;
  upgrade?: string | null;
  completed: boolean;
  aborted: boolean;
}

interface Published {
  request: Request;
  socket: Socket;
  response: { statusCode: number; headers: unknown };
  trailers: unknown;
  error: unknown;
}

/** A request of undici's, which may be sent more than once if its connection is lost. */
class TrackedRequest {
  exchange?: CapturedExchange;
  /** How the response is seen. */
  through?: "socket" | "stream" | "parser";

  constructor(
    readonly owner: Owner | undefined,
    readonly request: Request,
  ) {}

  open(): void {
    const { method, path, headers } = this.request;
    const fields = fieldsOf(typeof headers === "string" ? headers.split(/\r\n|(?<=^[^:]*): /m) : headers);
    const intent = { transport: "undici", method, origin: originOf(this.request), target: path, fields } as const;
    this.exchange = this.owner?.listening ? new CapturedExchange(this.owner, intent) : undefined;
  }

  /** The exchange for the attempt that is about to be written. */
  send(through: TrackedRequest["through"] = "stream"): CapturedExchange | undefined {
    if (this.through) {
      this.exchange?.end("its connection was lost, and it was sent again");
      this.open();
    }
    this.through = through;
    return this.exchange?.capturing ? this.exchange : undefined;
  }
}

const trackedRequests = new WeakMap<Request, TrackedRequest>();
/** The clients and request prototypes that are hooked already. */
const hooked = new WeakSet<object>();
/** The recorded requests on each socket that undici may not have finished with. */
const carried = new WeakMap<Socket, Request[]>();
let starting: Request | undefined;

export function captureUndici(): void {
  const { subscribe } = process.getBuiltinModule("node:diagnostics_channel");
  // A subscriber that throws would become an uncaught exception.
  const on = (name: string, handle: (tracked: TrackedRequest, published: Published) => void): void =>
    subscribe(`undici:${name}`, (message) => {
      const tracked = trackedRequests.get((message as Published).request);
      if (tracked) guarded(tracked.owner, () => handle(tracked, message as Published));
    });
  subscribe("undici:request:create", (message) =>
    guarded(currentOwner(), () => created((message as Published).request)),
  );
  subscribe("undici:client:sendHeaders", (message) => {
    const { request, socket } = message as Published;
    guarded(trackedRequests.get(request)?.owner, () => sending(request, socket));
  });
  on("request:headers", responded);
  on("request:trailers", completed);
  on("request:error", ({ exchange }, { error }) => exchange?.fail(error));
  hookNewDispatchers();
  hookGlobalDispatchers();
}

/** If undici is about to open an HTTP/2 stream, the request that it is for. */
export function takeStartingRequest(): Pick<TrackedRequest, "owner" | "send"> | undefined {
  const request = starting;
  starting = undefined;
  return !request || request.aborted
    ? undefined
    : (trackedRequests.get(request) ?? new TrackedRequest(undefined, request));
}

function created(request: Request): void {
  const prototype = Object.getPrototypeOf(request);
  if (!hooked.has(prototype)) {
    hooked.add(prototype);
    hookRequests(prototype);
  }
  const owner = ownerOfNewRequest();
  if (!isInSenderContext()) {
    for (const witness of context().witnesses) witness(request.method, originOf(request));
  } else if (owner?.listening) {
    const tracked = new TrackedRequest(owner, request);
    trackedRequests.set(request, tracked);
    tracked.open();
  }
}

/** Each method has one name up to undici 7 and another from 8. */
function hookRequests(prototype: Request): void {
  for (const name of ["onConnect", "onRequestStart"]) {
    wrap(prototype, name, (start, request, args) => {
      const result = start.apply(request, args);
      starting = request;
      return result;
    });
  }
  wrap(prototype, "onBodySent", (notify, request, args) => {
    trackedRequests.get(request)?.exchange?.sentLate(() => bytesOf(args[0]));
    return notify.apply(request, args);
  });
  // These run in the context of whoever opened the socket, and retries and redirects are dispatched from them.
  for (const name of ["onHeaders", "onComplete", "onError", "onResponseStart", "onResponseEnd", "onResponseError"]) {
    wrap(prototype, name, (notify, request, args) =>
      applyAs(trackedRequests.get(request)?.owner, notify, request, args),
    );
  }
}

/** Makes a client connect as the owner of its next request, so that a proxy's CONNECT is recorded for that owner. */
function hookClient(client: object): void {
  hooked.add(client);
  hookDispatcher(client);
  const connector = symbolNamed(client, "connector");
  if (!connector) return;
  wrap(client, connector, (connect, self, args) => {
    const next = (member(client, "queue") as Request[] | undefined)?.[member(client, "pending index") as number];
    return applyAs(next && trackedRequests.get(next)?.owner, connect, self, args);
  });
}

function sending(request: Request, socket: Socket): void {
  const client = member(socket, "client") as object | undefined;
  if (client && !hooked.has(client)) hookClient(client);
  if (speaksHttp2(socket, client)) return;
  // undici takes its parser off a socket that leaves HTTP.
  const mayLeaveHttp = request.method === "CONNECT" || request.upgrade;
  markHttp(socket, mayLeaveHttp ? () => Boolean(member(socket, "parser")) : undefined);
  starting = undefined;
  ignoreWrites(socket);
  const tracked = trackedRequests.get(request);
  const exchange = tracked?.send("socket");
  if (!tracked || !exchange) return;
  const tap = tapOf(socket);
  const ahead = (carried.get(socket) ?? []).filter(({ completed, aborted }) => !completed && !aborted);
  const running = Number(member(client, "running") ?? ahead.length);
  if (running === 0) tap.reset();
  if (running > ahead.length || tap.blind) {
    tracked.through = "parser";
    tap.carryRequest(exchange);
    listenToParser(request, exchange);
  } else {
    carried.set(socket, [...ahead, request]);
    tap.carry(exchange);
  }
}

/** Reads from undici's parser. Behind an unrecorded pipelined response, its start cannot be found on the socket. */
function listenToParser(request: Request, exchange: CapturedExchange): void {
  exchange.response.inexact = "it was pipelined behind a call that was not recorded, so it was seen only once parsed";
  for (const name of ["onData", "onResponseData"]) {
    watch(request, name, (chunk) => exchange.observe(() => exchange.response.addBody(bytesOf(chunk) as Buffer)));
  }
}

function responded({ exchange, through }: TrackedRequest, { response: { statusCode, headers } }: Published): void {
  if (!exchange?.capturing) return;
  if (through === "parser") {
    exchange.response.addFields([[":status", String(statusCode)], ...fieldsOf(headers)]);
    if (statusCode >= 200) exchange.status = statusCode;
  } else if (through === "socket" && statusCode >= 200 && statusCode !== exchange.status) {
    exchange.response.inexact ??= `the client read the status ${statusCode}, which was not seen on the socket`;
  }
}

function completed({ exchange, through }: TrackedRequest, { trailers }: Published): void {
  if (!exchange?.capturing || through === "stream") return;
  if (through === "parser") {
    exchange.response.addTrailerFields(fieldsOf(trailers));
    exchange.response.finish();
  }
  // A tapped response that came whole has ended by now.
  exchange.end(exchange.response.whole ? undefined : "the end of its response was not seen");
}

function originOf({ origin }: Request): string {
  return new URL(origin).origin;
}

function speaksHttp2(socket: Socket, client: object | undefined): boolean {
  const session = member(client, "http context") as { version?: string } | undefined;
  return session?.version === "h2" || Reflect.get(socket, "alpnProtocol") === "h2";
}
