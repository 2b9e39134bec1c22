// Diverts HTTP/2 sessions that were open before the replay. New sessions connect through tcp.ts.
import http2, { type ClientHttp2Session } from "node:http2";
import { PassThrough } from "node:stream";
import type { Callers } from "./callers.js";
import type { Patches } from "./patches.js";
import type { ReplayServer } from "./server.js";
import { destinationOf } from "./tcp.js";

/** HTTP/2 writes from native code, past the socket's methods, so each `request()` is sent on a stand-in session. */
export function divertOpenSessions(patches: Patches, server: ReplayServer, callers: Callers): void {
  const sample = http2.connect("http://localhost", { createConnection: () => new PassThrough() });
  sample.on("error", () => {}).destroy();
  const standIns = new WeakMap<ClientHttp2Session, ClientHttp2Session>();

  function standInFor(session: ClientHttp2Session): ClientHttp2Session {
    const origin = `${session.encrypted ? "https" : "http"}://${server.describe(destinationOf(session.socket))}`;
    const standIn = http2.connect(origin).on("error", () => {});
    standIns.set(session, standIn);
    return standIn;
  }

  patches.replace(Object.getPrototypeOf(sample), "request", (request) => {
    return function (this: ClientHttp2Session, ...args) {
      const usable = this.destroyed || server.owns(this.socket);
      const session = usable ? this : (standIns.get(this) ?? standInFor(this));
      if (!session.destroyed) server.noteStream(session.socket, callers.next("node:http2"));
      return request.apply(session, args);
    };
  });
}
