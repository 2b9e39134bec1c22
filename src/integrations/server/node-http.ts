// Watches Node's request and response in place, through the methods that every way of using them ends in.
import type { IncomingMessage, ServerResponse } from "node:http";
import { bytesOf, fieldsOf } from "../../capture/index.js";
import type { Field } from "../../format/index.js";
import type { OpenRequest } from "./request.js";

export function watchNodeHttp(open: OpenRequest, request: IncomingMessage, response: ServerResponse): void {
  watchRequest(open, request);
  watchResponse(open, request, response);
}

function watchRequest({ served }: OpenRequest, request: IncomingMessage): void {
  if (request.readableDidRead) served.request.lose("it was read before recording began; put the recorder first");
  // A listener would set it flowing. Upload parsers call the next handler from these events, which come from the socket.
  served.patcher.patch(request, "emit", (emit, event, ...args) => {
    if (event === "data") served.request.add(bytesOf(args[0], request.readableEncoding));
    if (event === "end") served.request.end();
    return served.call.within(() => emit(event, ...args));
  });
}

function watchResponse(open: OpenRequest, request: IncomingMessage, response: ServerResponse): void {
  const { patcher } = open.served;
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
    const fields = withFields(fieldsOf(response.getHeaders()), rest.at(-1));
    const result = writeHead(status, ...rest);
    noticeHangUp();
    open.respond(response.statusCode, fields);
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
      if (open.served.status === undefined) open.respond(response.statusCode, fieldsOf(response.getHeaders()));
      finish();
      return result;
    } finally {
      last = undefined;
    }
  });

  response.once("close", () => open.hangUp(response.errored));
  noticeHangUp();
}

/** The headers that are given to `writeHead` replace those of the same name that were set before. */
function withFields(earlier: Field[], headers: unknown): Field[] {
  if (typeof headers !== "object") return earlier;
  const given = fieldsOf(Array.isArray(headers) && Array.isArray(headers[0]) ? headers.flat() : headers);
  const names = new Set(given.map(([name]) => name.toLowerCase()));
  return [...earlier.filter(([name]) => !names.has(name)), ...given];
}
