// Watches a request that an HTTP/2 server answers on the stream itself, without a `request` event.
import type { IncomingHttpHeaders, ServerHttp2Stream } from "node:http2";
import { bytesOf, fieldsOf } from "../../capture/index.js";
import type { Field } from "../../format/index.js";
import type { RequestHead } from "../../record/index.js";
import { watchRequest } from "../server/node-http.js";
import type { RequestWatcher } from "../server/request.js";

export function headOfStream(headers: IncomingHttpHeaders): RequestHead {
  const { ":method": method = "GET", ":scheme": scheme, ":path": path, ":authority": host = headers.host } = headers;
  return { method, url: `${scheme}://${host}${path}`, fields: plainFields(headers) };
}

const plainFields = (headers: unknown): Field[] => fieldsOf(headers).filter(([name]) => !name.startsWith(":"));

export function watchHttp2Stream(watcher: RequestWatcher, stream: ServerHttp2Stream): void {
  const { patcher } = watcher;
  let isResponding = false;
  const finish = (): void => {
    const failure = watcher.end();
    if (failure) stream.destroy(failure);
  };
  const noteHead = (): void => {
    if (watcher.hasResponded || !stream.headersSent) return;
    watcher.respond(Number(stream.sentHeaders[":status"] ?? 200), () => plainFields(stream.sentHeaders));
  };
  watchRequest(watcher, stream);
  patcher.patch(stream, "respond", (respond, ...args) => {
    isResponding = true;
    try {
      return respond(...args);
    } finally {
      isResponding = false;
      noteHead();
      // For a response that has no body, `respond` has called `end`.
      if (stream.writableEnded) finish();
    }
  });
  patcher.patch(stream, "write", (write, ...args) => {
    const result = write(...args);
    noteHead();
    watcher.send(bytesOf(args[0], args[1]));
    return result;
  });
  patcher.patch(stream, "end", (end, ...args) => {
    const result = end(...args);
    if (isResponding || stream.destroyed) return result;
    noteHead();
    if (!watcher.hasResponded) watcher.respond(200, () => []);
    watcher.send(bytesOf(args[0], args[1]));
    finish();
    return result;
  });
  let sendsFile = false;
  for (const name of ["respondWithFile", "respondWithFD"]) {
    patcher.patch(stream, name, (respond, ...args) => {
      // Node ends the stream for writing before it has sent the file.
      sendsFile = isResponding = true;
      watcher.lose("response", "Node sent it straight from a file");
      return respond(...args);
    });
  }
  stream.once("close", () => {
    noteHead();
    if (sendsFile && stream.headersSent && !stream.rstCode) watcher.end();
    else watcher.hangUp(stream.errored);
  });
}
