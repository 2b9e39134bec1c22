// The replay's HTTP/2 server.
import { constants, createServer, type OutgoingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import { PassThrough } from "node:stream";
import { fieldsOf } from "../../capture/index.js";
import type { Field } from "../../format/index.js";
import { type Answer, type Connection, respond } from "./respond.js";

export function serveHttp2(connection: Connection): void {
  createServer()
    .on("stream", (stream, headers, _flags, raw?: string[]) => {
      const gone = new AbortController();
      stream.on("error", () => {}).once("close", () => gone.abort());
      const head = {
        method: String(headers[":method"]),
        url: `${connection.scheme}//${headers[":authority"] ?? headers.host}${headers[":path"]}`,
        fields: fieldsOf(raw),
        caller: connection.caller(),
      };
      // Other streams share the connection, so reset only this stream.
      const breakOff = (_?: Error, reason = ""): void =>
        // A client sends a refused stream again, and gives up on any other.
        void (/REFUSED_STREAM/.test(reason)
          ? stream.close(constants.NGHTTP2_REFUSED_STREAM)
          : stream.destroy(new Error("reset")));
      const responder = { send: send.bind(undefined, stream), breakOff, gone: gone.signal };
      respond(connection, head, stream.pipe(new PassThrough()), responder).catch(breakOff);
    })
    .emit("connection", connection.server);
}

function send(stream: ServerHttp2Stream, { exchange, response }: Answer, sent: () => void): void {
  if (response === undefined || stream.closed) return void sent();
  const { status, fields, body, trailers } = response;
  const headers = { ...grouped(fields), [constants.HTTP2_HEADER_STATUS]: status };
  // gRPC tells an error by a head that also ends the stream.
  if (exchange.state === "complete" && body.length + trailers.length === 0) {
    stream.respond(headers, { endStream: true });
    return void sent();
  }
  stream.respond(headers, { waitForTrailers: trailers.length > 0 });
  stream.once("wantTrailers", () => stream.sendTrailers(grouped(trailers)));
  if (body.length > 0) stream.write(body, sent);
  else sent();
  if (exchange.state === "complete") stream.end();
}

function grouped(fields: Field[]): OutgoingHttpHeaders {
  const headers: Record<string, string[]> = Object.create(null);
  for (const [name, value] of fields) headers[name.toLowerCase()] = [...(headers[name.toLowerCase()] ?? []), value];
  return headers;
}
