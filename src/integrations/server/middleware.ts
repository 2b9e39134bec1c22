import type { IncomingMessage, ServerResponse } from "node:http";
import { replaySource } from "../../record/index.js";
import { watchFrameworkErrors } from "./framework-errors.js";
import { headOf, watchNodeHttp } from "./node-http.js";
import {
  type AnyRequest,
  checkOptions,
  OpenRequest,
  openRequest,
  type RequestOptions,
  skipRequest,
} from "./request.js";

/** Node's own object, as Express gives it, or Fastify's around it. */
type Wrapped<Raw> = Raw | { raw: Raw };

/**
 * Makes each request one run, for Express's `app.use` or Fastify's `onRequest` hook. Put it before all that reads the
 * body. The stage `request` holds the request, the response and any HTTP call that no other stage does.
 *
 * The run is as under `recordHandler`. A body that was read before this saw it is declared as not recorded. Express has
 * no hook for errors, so this wraps the method by which its router calls a handler.
 */
export function recordMiddleware<Incoming extends AnyRequest = AnyRequest>(
  options: RequestOptions<Incoming>,
): (request: Incoming, response: Wrapped<ServerResponse>, next: (error?: Error) => void) => void {
  checkOptions("recordMiddleware()", options);
  return (incoming, outgoing, next) => {
    if (options.when && !replaySource() && !options.when(incoming)) return skipRequest(next);
    const request = unwrapped(incoming as AnyRequest as Wrapped<IncomingMessage & { originalUrl?: string }>);
    // Express takes a router's own path off `url`.
    const open = openRequest(options, headOf(request, request.method, request.originalUrl ?? request.url));
    if (open === undefined) return next();
    if (!(open instanceof OpenRequest)) return void open.catch(next);
    watchNodeHttp(open, request, unwrapped(outgoing));
    watchFrameworkErrors(request, open);
    try {
      open.within(next);
    } catch (error) {
      open.fail(error);
      throw error;
    }
  };
}

function unwrapped<Raw extends object>(wrapped: Wrapped<Raw>): Raw {
  return "raw" in wrapped && !("on" in wrapped) ? wrapped.raw : (wrapped as Raw);
}
