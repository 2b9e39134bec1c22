// msw handlers behind a real loopback server. msw's own setupServer answers above the transport, where no bytes exist.
import { createServer } from "node:http";
import { createServer as createHttp2Server, createSecureServer } from "node:http2";
import { connect, createServer as createRelay } from "node:net";
import { buffer } from "node:stream/consumers";
import { getResponse, type RequestHandler } from "msw";
import { listen, loopbackTls } from "./raw-server.js";

/** `h2c` is HTTP/2 in the clear. `tls` offers both HTTP/2 and HTTP/1.1. */
export type Protocol = "http/1.1" | "h2c" | "tls";

export async function serveHandlers(handlers: RequestHandler[], protocol: Protocol = "http/1.1") {
  /** The bodies of each call, as the server had them. */
  const calls: { path: string; version: string; received: Buffer; sent: Buffer }[] = [];

  async function answer(incoming, outgoing) {
    const { method, url: path, httpVersion: version } = incoming;
    const call = { path, version, received: await buffer(incoming), sent: Buffer.alloc(0) };
    calls.push(call);
    const headers = Object.entries<string>(incoming.headers).filter(([name]) => !name.startsWith(":"));
    const body = call.received.length > 0 ? call.received : undefined;
    const request = new Request(`http://vendor.test${path}`, { method, headers, body });
    const response = (await getResponse(handlers, request)) ?? new Response("no such handler", { status: 404 });
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    for await (const bytes of response.body ?? []) {
      call.sent = Buffer.concat([call.sent, bytes]);
      outgoing.write(bytes);
    }
    outgoing.end();
  }

  const listener = (incoming, outgoing) => answer(incoming, outgoing).catch((error) => outgoing.destroy(error));
  const server = {
    "http/1.1": () => createServer(listener),
    h2c: () => createHttp2Server(listener),
    tls: () => createSecureServer({ ...loopbackTls, allowHTTP1: true }, listener),
  }[protocol]();
  return { origin: await listen(server, protocol === "tls" ? "https" : "http"), calls };
}

/** Stands in front of a plain server and keeps all that passes, as text with one character for each byte. */
export async function relayTo(origin: string) {
  const carried = { received: "", sent: "" };
  const relay = createRelay({ noDelay: true }, (client) => {
    const server = connect({ host: "127.0.0.1", port: Number(new URL(origin).port), noDelay: true });
    client.on("data", (bytes) => (carried.received += bytes.toString("latin1"))).on("close", () => server.destroy());
    server.on("data", (bytes) => (carried.sent += bytes.toString("latin1"))).on("error", () => client.destroy());
    client.pipe(server).pipe(client);
  });
  return { origin: await listen(relay), carried };
}
