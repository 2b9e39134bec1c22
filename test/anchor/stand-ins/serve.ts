import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

export type Reply = Uint8Array | string | { status: number; body?: string; headers?: Record<string, string> };
export type Handler = (body: Buffer, request: IncomingMessage) => Reply | Promise<Reply>;

/** An HTTP server on loopback that notes what it was asked. */
export async function serve(handler: Handler) {
  const requests: IncomingMessage[] = [];
  const server = createServer(async (request, response) => {
    requests.push(request);
    const reply = await handler(await buffer(request), request);
    if (typeof reply === "string" || reply instanceof Uint8Array) response.end(reply);
    else response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => void server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, server, close };
}
