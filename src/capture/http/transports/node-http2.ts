// node:http2, which the AWS SDK and gRPC use, and on which undici's HTTP/2 rests.

import type { ClientHttp2Stream, Http2Session } from "node:http2";
import type { Socket } from "node:net";
import { markHttp } from "../../sockets/index.js";
import { CapturedExchange } from "../exchange.js";
import { hasBody } from "../http1.js";
import type { CapturedMessage } from "../message.js";
import { guarded, type Owner, reportFault } from "../owner.js";
import { bytesOf, fieldsOf, member, ownerOfNewRequest, watch, wrap } from "./hooks.js";
import { noteRoute } from "./route.js";
import { takeStartingRequest } from "./undici.js";

/** Another wrapper of `request` may pass it on to a second session, and so through ours twice. */
const seen = new WeakSet<ClientHttp2Stream>();

export function captureNodeHttp2(): void {
  wrap(sessionPrototype(), "request", (request, session, args) => {
    let stream: ClientHttp2Stream | undefined;
    try {
      stream = request.apply(session, args) as ClientHttp2Stream;
      return stream;
    } finally {
      const ofUndici = takeStartingRequest();
      const owner = ofUndici ? ofUndici.owner : ownerOfNewRequest();
      guarded(owner, () => {
        if (!stream || seen.has(stream)) return;
        seen.add(stream);
        if (!owner?.listening) return;
        if (ofUndici) letBodyArrive(stream);
        tapStream(stream, ofUndici ? ofUndici.send() : open(owner, stream));
      });
    }
  });
}

/**
 * Node does not export the class, so this makes a session over a stream that leads nowhere. Wrapping `connect`
 * instead would miss the sessions that are already open, and every caller that holds the function itself.
 */
function sessionPrototype(): object {
  const { Duplex } = process.getBuiltinModule("node:stream");
  const nowhere = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
  const session = process
    .getBuiltinModule("node:http2")
    .connect("http://localhost", { createConnection: () => nowhere });
  session.on("error", () => {}).destroy();
  return Object.getPrototypeOf(session);
}

const REFUSED_STREAM = 7;

function open(owner: Owner, stream: ClientHttp2Stream): CapturedExchange {
  const { ":method": method, ":scheme": scheme, ":authority": authority, ":path": path, ...rest } = stream.sentHeaders;
  const host = String(authority ?? rest.host).replace(/^.*@/, "");
  return new CapturedExchange(owner, {
    transport: "node:http2",
    method: String(method),
    origin: new URL(`${scheme ?? "https"}://${host}`).origin,
    target: String(path ?? ""),
    fields: fieldsOf(rest),
  });
}

/** Copies what a stream carries. The bodies are the bytes of its DATA frames; the heads are decoded fields. */
function tapStream(stream: ClientHttp2Stream, exchange: CapturedExchange | undefined): void {
  exchange?.observe(() => {
    tapRequest(stream, exchange);
    tapResponse(stream, exchange);
    noteSession(stream.session as Http2Session, exchange);
  });
}

/** A request's `:authority` is only a header. The session says which server gets it. */
function noteSession(session: Http2Session, exchange: CapturedExchange): void {
  const socket = member(session, "socket") as Socket | undefined;
  if (socket) markHttp(socket);
  const authority = member(session, "authority");
  const server = `${member(session, "protocol")}//${authority}`;
  if (exchange.intent.transport === "node:http2" && URL.canParse(server)) {
    const { origin } = new URL(server);
    if (origin !== exchange.origin) exchange.peer = origin;
  }
  // gRPC looks a name up by itself, and dials the address.
  if (socket) noteRoute(exchange, socket, exchange.request.field("content-type")?.startsWith("application/grpc"));
}

/**
 * A client cancels a redirect or an error that it will retry as soon as it sees the head. Node would then drop the body,
 * though it came in the same packet. So such a head is announced once the packet has been read, or with the next event.
 */
function letBodyArrive(stream: ClientHttp2Stream): void {
  const { NGHTTP2_FLAG_END_STREAM } = process.getBuiltinModule("node:http2").constants;
  let announce: (() => void) | undefined;
  function flush(): void {
    const due = announce;
    announce = undefined;
    due?.();
  }
  wrap(stream, "emit", (emit, self, args) => {
    const [event, headers, flags] = args as [string, Record<string, unknown>, number];
    flush();
    const mayBeCancelled = event === "response" && Number(headers[":status"]) >= 300;
    if (!mayBeCancelled || flags & NGHTTP2_FLAG_END_STREAM) return emit.apply(self, args);
    announce = () => emit.apply(self, args);
    // Not the global one, which a test's fake timers may have replaced.
    process.getBuiltinModule("node:timers").setImmediate(flush);
    return true;
  });
}

function tapRequest(stream: ClientHttp2Stream, exchange: CapturedExchange): void {
  const { request } = exchange;
  const fields = fieldsOf(stream.sentHeaders);
  const isPseudo = ([name]: [string, string]): boolean => name.startsWith(":");
  const inOrder = [...fields.filter(isPseudo), ...fields.filter((field) => !isPseudo(field))];
  request.addFields(inOrder.map(([name, value]) => [name.toLowerCase(), value]));
  if (stream.writableEnded) request.finish();
  if (stream.pending) stream.once("ready", exchange.markUnsent());

  const sent = (chunk: unknown, encoding: unknown): void => {
    const bytes = stream.writableEnded ? undefined : bytesOf(chunk, encoding);
    if (!bytes || exchange.method === "CONNECT") return;
    request.addBody(bytes);
    // A server may answer as soon as it has the stated length, before the stream is ended.
    if (request.field("content-length") === String(request.bodyLength)) request.finish();
  };
  watch(stream, "write", (chunk, encoding) => {
    exchange.sentLate(() => bytesOf(chunk, encoding));
    exchange.observe(() => sent(chunk, encoding));
  });
  watch(stream, "end", (chunk, encoding) =>
    exchange.observe(() => {
      sent(chunk, encoding);
      // Node also ends a stream that it aborts.
      if (!request.whole && !stream.aborted && !stream.destroyed && hasStatedLength(request)) request.finish();
    }),
  );
  watch(stream, "sendTrailers", (trailers) => exchange.observe(() => request.addTrailerFields(fieldsOf(trailers))));
}

function tapResponse(stream: ClientHttp2Stream, exchange: CapturedExchange): void {
  const { response } = exchange;
  // Node announces a head one tick late, so data can overtake it.
  let early: Buffer[] | undefined = [];
  let whole: boolean | undefined;

  const begin = (status: number): void => {
    exchange.status = status;
    for (const bytes of early ?? []) response.addBody(bytes);
    early = undefined;
    if (exchange.method === "CONNECT" && status < 300) endAtTunnel(exchange);
  };
  const end = (): void => {
    const { status, method } = exchange;
    if (status !== undefined && (!hasBody(method, status) || hasStatedLength(response))) response.finish();
    exchange.end(response.whole ? undefined : "its stream ended early");
  };

  watch(stream, "push", (chunk) =>
    exchange.observe(() => {
      const bytes = bytesOf(chunk);
      if (bytes && early) early.push(Buffer.from(bytes));
      else if (bytes) response.addBody(bytes);
      else if (chunk === null && whole === undefined) {
        // A reset also ends the readable side, but only after it has closed the stream.
        whole = !stream.closed && !stream.destroyed;
        if (stream.writableLength > 0 && stream.state.localClose !== 1) exchange.markRefusedEarly();
        if (whole) process.nextTick(() => exchange.observe(end));
      }
    }),
  );
  watch(stream, "emit", (event, value, _flags, raw) => {
    if (event === "data") return;
    exchange.observe(() => {
      if (event === "headers" || event === "response") response.addFields(fieldsOf(raw ?? value));
      if (event === "response") begin(Number(response.field(":status")));
      else if (event === "trailers") response.addTrailerFields(fieldsOf(raw ?? value));
      // The code tells a stream that the server refused, which a client may send again, from one that it broke off.
      else if (event === "error" && !whole)
        exchange.fail(value, stream.rstCode === REFUSED_STREAM ? "it ended with NGHTTP2_REFUSED_STREAM" : undefined);
      else if ((event === "end" || event === "close") && !whole) {
        exchange.end(`its stream was closed with code ${stream.rstCode}`);
      }
    });
  });
}

function endAtTunnel(exchange: CapturedExchange): void {
  exchange.request.finish();
  exchange.response.finish();
  reportFault(exchange.owner, `a stream to ${exchange.origin} became a tunnel, and what it carried next was not seen`);
  exchange.end();
}

function hasStatedLength(message: CapturedMessage): boolean {
  return Number(message.field("content-length") ?? message.bodyLength) === message.bodyLength;
}
