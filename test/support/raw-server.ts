// Servers on loopback that last as long as the running test.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { onTestFinished } from "vitest";

/** Holds both the certificate and its key. */
export const loopbackPemFile = join(import.meta.dirname, "loopback.pem");
const pem = readFileSync(loopbackPemFile, "utf8");
export const loopbackTls = { key: pem, cert: pem };
export const trustLoopback = { ca: pem };

/** Starts any kind of server, and gives its origin. */
export async function listen(server: Server, scheme = "http") {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 2048 }), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `${scheme}://127.0.0.1:${(server.address() as { port: number }).port}`;
}

/** An origin at which nothing listens any more. */
export async function closedOrigin() {
  const server = createServer();
  const origin = await listen(server);
  await once(server.close(), "close");
  return origin;
}

/** One request and its answer, as text with one character for each byte. */
export interface RawExchange {
  received: string;
  sent: string;
  path: string;
  socket: Socket;
  send(...parts: (string | Uint8Array)[]): void;
}

/** Keeps the bytes that it really received and sent. `answer` is called for each whole request, or each head. */
export async function rawServer(answer: (exchange: RawExchange) => unknown, { tls = false, atHead = false } = {}) {
  const exchanges: RawExchange[] = [];
  const serve = (socket: Socket) => {
    let pending = "";
    socket.setNoDelay().on("error", () => {});
    socket.on("data", (bytes) => {
      pending += bytes.toString("latin1");
      for (let length = requestLength(pending, atHead); length > 0; length = requestLength(pending, atHead)) {
        const exchange = rawExchange(socket, pending.slice(0, length));
        pending = pending.slice(length);
        exchanges.push(exchange);
        answer(exchange);
      }
    });
  };
  const server = tls ? createTlsServer(loopbackTls, serve) : createServer(serve);
  return { origin: await listen(server, tls ? "https" : "http"), exchanges };
}

function rawExchange(socket: Socket, received: string) {
  const exchange: RawExchange = {
    received,
    sent: "",
    path: received.split(" ", 2)[1] ?? "",
    socket,
    send(...parts) {
      const text = parts.map(latin1).join("");
      exchange.sent += text;
      socket.write(text, "latin1");
    },
  };
  return exchange;
}

/** Zero until a whole request has come. */
function requestLength(text: string, headOnly: boolean) {
  const headEnd = text.indexOf("\r\n\r\n") + 4;
  if (headEnd < 4) return 0;
  if (headOnly) return headEnd;
  const head = text.slice(0, headEnd);
  if (/^transfer-encoding: chunked/im.test(head)) {
    const last = /\r\n0\r\n(.+\r\n)*\r\n/.exec(text.slice(headEnd - 2));
    return last ? headEnd - 2 + last.index + last[0].length : 0;
  }
  const length = headEnd + Number(/^content-length: (\d+)/im.exec(head)?.[1] ?? 0);
  return text.length >= length ? length : 0;
}

export const latin1 = (part: string | Uint8Array) =>
  typeof part === "string" ? part : Buffer.from(part).toString("latin1");

export const head = (status: string, ...fields: string[]) => [`HTTP/1.1 ${status}`, ...fields, "", ""].join("\r\n");

/** A whole response with a content-length. */
export const ok = (body: string | Uint8Array, ...fields: string[]) =>
  head("200 OK", `Content-Length: ${body.length}`, ...fields) + latin1(body);

export const chunkedHead = (...fields: string[]) => head("200 OK", "Transfer-Encoding: chunked", ...fields);

export const chunk = (data: string | Uint8Array, extension = "") =>
  `${data.length.toString(16)}${extension}\r\n${latin1(data)}\r\n`;

export const LAST_CHUNK = "0\r\n\r\n";
