// Turns the events of a server into requests that open a run at their first call.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { IncomingHttpHeaders, ServerHttp2Stream } from "node:http2";
import { warn } from "../../record/index.js";
import { messageOf } from "../../util/index.js";
import { hearFrameworkErrors, watchExpress } from "../server/framework-errors.js";
import { headOf, watchNodeHttp } from "../server/node-http.js";
import type { AnyRequest } from "../server/request.js";
import { ClassPatcher } from "./class-patcher.js";
import { headOfStream, watchHttp2Stream } from "./http2-stream.js";
import { LazyRequest, type Recording } from "./lazy-request.js";
import type { OnServerEvent } from "./servers.js";

export function recordRequests(recording: Recording): OnServerEvent {
  const when = recording.options.when as ((request: AnyRequest) => boolean) | undefined;
  let hasWarned = false;
  /** The request whose event is being emitted. Another hook may pass the same event on to us again. */
  let delivering: unknown;

  const servers = new WeakSet<object>();
  ClassPatcher.patchClasses();
  hearFrameworkErrors((request) => ClassPatcher.ownerOf(request));

  function isWanted(request: AnyRequest): boolean {
    try {
      return when?.(request) ?? !when;
    } catch (error) {
      if (!hasWarned)
        warn("bad-argument", `The function \`when\` failed, so a request is not recorded: ${messageOf(error)}`);
      hasWarned = true;
      return false;
    }
  }

  function ofRequest(request: IncomingMessage & { body?: unknown }, response: ServerResponse): LazyRequest | undefined {
    if (typeof response?.writeHead !== "function" || !isWanted(request)) return undefined;
    // Routers change these two.
    const { method, url } = request;
    const lazy = new LazyRequest(recording, {
      head: () => headOf(request, method, url),
      parsedBody: () => request.body,
      refuse: (error) => response.destroy(error),
    });
    watchNodeHttp(lazy, request, response);
    return lazy;
  }

  function ofStream(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): LazyRequest | undefined {
    const { ":method": method, ":path": url } = headers;
    if (typeof stream?.respond !== "function" || method === "CONNECT" || !isWanted({ method, url, headers }))
      return undefined;
    const lazy = new LazyRequest(recording, {
      head: () => headOfStream(headers),
      refuse: (error) => stream.destroy(error),
    });
    watchHttp2Stream(lazy, stream);
    return lazy;
  }

  return (server, event, [first, second], deliver) => {
    if (first === delivering) return deliver();
    let lazy: LazyRequest | undefined;
    if (event === "request" || event === "checkContinue" || event === "checkExpectation")
      lazy = ofRequest(first as IncomingMessage, second as ServerResponse);
    else if (event === "stream" && server.listenerCount("request") === 0)
      lazy = ofStream(first as ServerHttp2Stream, second as IncomingHttpHeaders);
    if (!lazy) return deliver();
    if (!servers.has(server)) server.listeners("request").forEach(watchExpress);
    servers.add(server);
    const outer = delivering;
    delivering = first;
    try {
      return lazy.within(deliver);
    } catch (error) {
      lazy.fail(error);
      throw error;
    } finally {
      delivering = outer;
    }
  };
}
