// Express and Fastify catch what a handler throws, so the recorder has to be told of it.
import type { IncomingMessage } from "node:http";
import { type Method, processWide } from "../../util/index.js";

interface ErrorListener {
  caught(error: unknown): void;
}

interface ExpressApp {
  /** Express 4, whose `router` throws. */
  _router?: { stack?: object[] };
  router?: { stack?: object[] };
}

const listeners = (): WeakMap<object, ErrorListener> =>
  processWide("framework-errors", () => {
    const byRequest = new WeakMap<object, ErrorListener>();
    const { subscribe } = process.getBuiltinModule("node:diagnostics_channel");
    subscribe("tracing:fastify.request.handler:error", (message) => {
      const { request, error } = message as { request?: { raw: object }; error: unknown };
      if (request) byRequest.get(request.raw)?.caught(error);
    });
    return byRequest;
  });

/** Tells the listener of each error that a later handler of this request throws, or passes to `next`. */
export function watchFrameworkErrors(request: IncomingMessage & { app?: ExpressApp }, listener: ErrorListener): void {
  listeners().set(request, listener);
  const { app } = request;
  const layer = typeof app === "function" ? routerOf(app)?.stack?.[0] : undefined;
  if (layer) watchExpressLayers(Object.getPrototypeOf(layer));
}

const routerOf = (app: ExpressApp): ExpressApp["router"] => app._router ?? app.router;

/** Express has no hook for errors, but each handler is called by a `Layer`, which gives whatever it throws to `next`. */
function watchExpressLayers(prototype: Record<string, Method | undefined>): void {
  const watched = processWide("express-layers", () => new WeakSet<object>());
  if (watched.has(prototype)) return;
  watched.add(prototype);
  for (const name of ["handleRequest", "handle_request"]) {
    const handle = prototype[name];
    if (typeof handle !== "function") continue;
    prototype[name] = function (this: unknown, request: object, response: unknown, next: Method): unknown {
      const listener = listeners().get(request);
      const watchedNext = (error: unknown): unknown => {
        // These two words skip handlers, and are no errors.
        if (error && error !== "route" && error !== "router") listener?.caught(error);
        return next(error);
      };
      return handle.call(this, request, response, listener ? watchedNext : next);
    };
  }
}
