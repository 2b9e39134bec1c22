// node:http2, which the AWS SDK and gRPC use, and on which undici's HTTP/2 rests.
import type { ClientHttp2Session, ClientHttp2Stream } from "node:http2";
import type { Owner } from "../contract.js";
import { CapturedExchange } from "../exchange.js";
import { guarded } from "../faults.js";
import { currentOwner, fieldsOf, wrap } from "./hooks.js";
import { tapStream } from "./stream-tap.js";
import { takeStartingCall } from "./undici.js";

export function captureNodeHttp2(): void {
  wrap<ClientHttp2Session>(
    sessionPrototype(),
    "request",
    (request) =>
      function (...args) {
        const call = takeStartingCall();
        const stream = request.apply(this, args) as ClientHttp2Stream;
        const owner = call ? call.owner : currentOwner();
        if (!owner?.listening) return stream;
        guarded(owner, () => {
          const exchange = call ? call.send() : open(owner, stream);
          exchange?.observe(() => tapStream(stream, exchange));
        });
        return stream;
      },
  );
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
