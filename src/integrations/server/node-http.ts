// Watches Node's request and response in place, through the methods that every way of using them ends in.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Readable } from "node:stream";
import type { TLSSocket } from "node:tls";
import { bytesOf, fieldsOf } from "../../capture/index.js";
import type { Field } from "../../format/index.js";
import type { RequestHead } from "../../record/index.js";
import type { RequestWatcher } from "./request.js";

/** `target` is the request's path and query as they arrived. */
export function headOf(request: IncomingMessage, method = "GET", target = "/"): RequestHead {
  const scheme = (request.socket as TLSSocket | undefined)?.encrypted ? "https" : "http";
  const host = request.headers.host ?? request.headers[":authority"] ?? "localhost";
  // A Lambda adapter parses no socket, and sets only `headers`.
  const fields = fieldsOf(request.rawHeaders?.length ? request.rawHeaders : request.headers);
  return {
    method,
    url: target.startsWith("/") ? `${scheme}://${host}${target}` : target,
    fields: fields.filter(([name]) => !name.startsWith(":")),
  };
}

export function watchNodeHttp(open: RequestWatcher, request: IncomingMessage, response: ServerResponse): void {
  watchRequest(open, request);
  watchResponse(open, request, response);
}

export function watchRequest(open: RequestWatcher, request: Readable): void {
  if (request.readableDidRead) open.lose("request", "it was read before recording began; put the recorder first");
  // A listener would set it flowing. Upload parsers call the next handler from these events, which come from the socket.
  open.patcher.patch(request, "emit", (emit, event, ...args) => {
    if (event === "data") open.receive(bytesOf(args[0], request.readableEncoding));
    if (event === "end") open.receivedAll();
    return open.within(() => emit(event, ...args));
  });
}

function watchResponse(open: RequestWatcher, request: IncomingMessage, response: ServerResponse): void {
  const { patcher } = open;
  let last: { bytes: Uint8Array | undefined } | undefined;
  // Node accepts writes to a socket that has closed, and reports the close only later.
  const noticeHangUp = (): void => {
    if (response.destroyed || response.socket?.destroyed) open.hangUp(response.errored);
  };
  const send = (bytes: Uint8Array | undefined): void => {
    noticeHangUp();
    if (request.method !== "HEAD" && response.statusCode !== 204 && response.statusCode !== 304) open.send(bytes);
  };
  const finish = (): void => {
    send(last?.bytes);
    const failure = open.end();
    if (failure) response.destroy(failure);
  };

  patcher.patch(response, "writeHead", (writeHead, status, ...rest) => {
    // Read the headers first, since a compressor that was installed earlier adds a coding that the bytes here do not have.
    const headers = response.getHeaders();
    const result = writeHead(status, ...rest);
    noticeHangUp();
    open.respond(response.statusCode, () => withFields(fieldsOf(headers), rest.at(-1)));
    // `end` has called this, and has sent nothing yet.
    if (last) finish();
    return result;
  });
  patcher.patch(response, "write", (write, ...args) => {
    const result = write(...args);
    // Under HTTP/2, `end` calls this with its last bytes.
    if (!last) send(bytesOf(args[0], args[1]));
    return result;
  });
  patcher.patch(response, "end", (end, ...args) => {
    const [chunk, encoding] = args;
    const bytes = bytesOf(chunk, encoding);
    const willThrow = chunk && !bytes && typeof chunk !== "function";
    if (willThrow) return end(...args);
    last = { bytes };
    // The record is on disk before the client sees the end.
    if (response.headersSent) finish();
    try {
      const result = end(...args);
      if (!open.hasResponded) open.respond(response.statusCode, () => fieldsOf(response.getHeaders()));
      finish();
      return result;
    } finally {
      last = undefined;
    }
  });

  response.on("close", () => open.hangUp(response.errored));
  noticeHangUp();
}

/** The headers that are given to `writeHead` replace those of the same name that were set before. */
function withFields(earlier: Field[], headers: unknown): Field[] {
  if (typeof headers !== "object") return earlier;
  const given = fieldsOf(Array.isArray(headers) && Array.isArray(headers[0]) ? headers.flat() : headers);
  const names = new Set(given.map(([name]) => name.toLowerCase()));
  return [...earlier.filter(([name]) => !names.has(name)), ...given];
}
