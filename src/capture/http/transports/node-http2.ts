// node:http2, which the AWS SDK and gRPC use, and on which undici's HTTP/2 rests.
import type { ClientHttp2Stream } from "node:http2";
import type { Owner } from "../contract.js";
import { CapturedExchange } from "../exchange.js";
import { guarded } from "../faults.js";
import { currentOwner, fieldsOf, wrap } from "./hooks.js";
import { tapStream } from "./stream-tap.js";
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
      const owner = ofUndici ? ofUndici.owner : currentOwner();
      guarded(owner, () => {
        if (!stream || seen.has(stream)) return;
        seen.add(stream);
        if (owner?.listening) tapStream(stream, ofUndici ? ofUndici.send() : open(owner, stream));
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
