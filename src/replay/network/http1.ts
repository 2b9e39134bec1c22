// The replay's HTTP/1 server. Node parses the requests, but answers are written straight to the socket, byte for byte.
import { setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, STATUS_CODES } from "node:http";
import { fieldsOf } from "../../capture/index.js";
import { type Field, wireBytes } from "../../format/index.js";
import { codeOf, concatBytes, toLatin1 } from "../../util/index.js";
import type { RecordedResponse } from "./answer.js";
import { type Answer, type Connection, respond } from "./respond.js";

const CONTINUE = /^HTTP\/1\.1 100[\s\S]*?\r\n\r\n/;

export function serveHttp1(connection: Connection): void {
  const { client, server } = connection;
  const gone = new AbortController();
  setMaxListeners(0, gone.signal);
  server.once("close", () => gone.abort());
  // Pipelined requests are answered in order.
  let previous = Promise.resolve();

  function answer(request: IncomingMessage, continued = false): void {
    const { method = "", url: target = "" } = request;
    const url = target.startsWith("/") ? `${connection.scheme}//${request.headers.host}${target}` : target;
    const head = { method, url, fields: fieldsOf(request.rawHeaders), caller: connection.caller() };
    const send = (recorded: Answer, sent: () => void): void => {
      if (recorded.response === undefined) return void sent();
      server.write(responseBytes(recorded, recorded.response, continued), sent);
      if (recorded.exchange.state === "complete" && endsByClosing(recorded, recorded.response)) server.end();
    };
    const breakOff = (error?: Error): void => void (error ? client.destroy(error) : server.end());
    previous = previous
      .then(() => respond(connection, head, request, { send, breakOff, gone: gone.signal }))
      .catch(breakOff);
  }

  createServer({ requireHostHeader: false, maxHeaderSize: 2 ** 20 })
    .on("request", (request) => answer(request))
    .on("checkContinue", (request) => {
      server.write("HTTP/1.1 100 Continue\r\n\r\n");
      answer(request, true);
    })
    .on("connect", () => {
      server.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      serveHttp1(connection);
    })
    .on("upgrade", (request) => connection.refuse(`an upgrade (${request.headers.upgrade}) of a connection`))
    .on("clientError", (error) => {
      const notHttp = /^HPE_(?!INVALID_EOF_STATE)/.test(codeOf(error) ?? "");
      if (notHttp) connection.refuse("a connection that is not HTTP");
      server.destroy();
    })
    .emit("connection", server);
  server.resume();
}

function isBodiless({ exchange }: Answer, { status }: RecordedResponse): boolean {
  return exchange.method === "HEAD" || status === 204 || status === 304;
}

function endsByClosing(recorded: Answer, response: RecordedResponse): boolean {
  const framed = /\n(content-length|transfer-encoding):/i;
  return response.wire !== undefined && !framed.test(response.wire.head) && !isBodiless(recorded, response);
}

function responseBytes(recorded: Answer, response: RecordedResponse, continued: boolean): Uint8Array {
  const { wire, status, fields, body, trailers } = response;
  if (wire) return wireBytes(continued ? wire.head.replace(CONTINUE, "") : wire.head, body, wire.framing);

  const lines = (list: Field[]): string => `${list.map(([name, value]) => `${name}: ${value}\r\n`).join("")}\r\n`;
  const start = `HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ""}\r\n`;
  if (isBodiless(recorded, response) || fields.some(([name]) => name.toLowerCase() === "content-length")) {
    return wireBytes(start + lines(fields), body);
  }
  const chunk = body.length > 0 ? [toLatin1(`${body.length.toString(16)}\r\n`), body, toLatin1("\r\n")] : [];
  const end = recorded.exchange.state === "complete" ? `0\r\n${lines(trailers)}` : "";
  return concatBytes([toLatin1(start + lines([...fields, ["transfer-encoding", "chunked"]])), ...chunk, toLatin1(end)]);
}
