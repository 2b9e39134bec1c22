import type { IncomingMessage, ServerResponse } from "node:http";
import type { TLSSocket } from "node:tls";
import { fieldsOf } from "../../capture/index.js";
import { watchFrameworkErrors } from "./framework-errors.js";
import { watchNodeHttp } from "./node-http.js";
import { checkOptions, OpenRequest, openRequest, type RequestOptions } from "./request.js";

/** Node's own object, as Express gives it, or Fastify's around it. */
type Wrapped<Raw> = Raw | { raw: Raw };

/** What the request of either framework has. */
type AnyRequest = Pick<IncomingMessage, "method" | "url" | "headers">;

/**
 * Makes each request one run, for Express's `app.use` or Fastify's `onRequest` hook. Put it before all that reads the
 * body. The stage `request` holds the request, the response and any HTTP call that no other stage does.
 */
export function recordMiddleware<Incoming extends AnyRequest = AnyRequest>(
  options: RequestOptions<Incoming>,
): (request: Incoming, response: Wrapped<ServerResponse>, next: (error?: Error) => void) => void {
  checkOptions("recordMiddleware()", options);
  return (incoming, outgoing, next) => {
    if (options.when && !options.when(incoming)) return next();
    const request = unwrapped(incoming as AnyRequest as Wrapped<IncomingMessage>);
    const open = openRequest(options, {
      method: request.method ?? "GET",
      url: urlOf(request),
      // A Lambda adapter parses no socket, and sets only `headers`.
      fields: fieldsOf(request.rawHeaders?.length ? request.rawHeaders : request.headers).filter(
        ([name]) => !name.startsWith(":"),
      ),
    });
    if (open === undefined) return next();
    if (!(open instanceof OpenRequest)) return void open.catch(next);
    watchNodeHttp(open, request, unwrapped(outgoing));
    watchFrameworkErrors(request, (error) => open.caught(error));
    try {
      open.served.call.within(next);
    } catch (error) {
      open.fail(error);
      throw error;
    }
  };
}

function unwrapped<Raw extends object>(wrapped: Wrapped<Raw>): Raw {
  return "raw" in wrapped && !("on" in wrapped) ? wrapped.raw : (wrapped as Raw);
}

function urlOf(request: IncomingMessage & { originalUrl?: string }): string {
  // Express takes a router's own path off `url`.
  const target = request.originalUrl ?? request.url ?? "/";
  const scheme = (request.socket as TLSSocket | undefined)?.encrypted ? "https" : "http";
  const host = request.headers.host ?? request.headers[":authority"] ?? "localhost";
  return target.startsWith("/") ? `${scheme}://${host}${target}` : target;
}
