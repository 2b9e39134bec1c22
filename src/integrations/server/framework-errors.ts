// Express and Fastify catch what a handler throws, so the recorder has to be told of it.
import type { IncomingMessage } from "node:http";
import { type Method, processWide } from "../../util/index.js";

export interface ErrorListener {
  caught(error: unknown): void;
}

interface ExpressApp {
  /** Express 4, whose `router` throws. */
  _router?: { stack?: object[] };
  router?: { stack?: object[] };
}

interface Listeners {
  byRequest: WeakMap<object, ErrorListener>;
  /** For a request that is not in the map. */
  find?: (request: object) => ErrorListener | undefined;
}

const listeners = (): Listeners =>
  processWide("error-listeners", () => {
    const { subscribe } = process.getBuiltinModule("node:diagnostics_channel");
    subscribe("tracing:fastify.request.handler:error", (message) => {
      const { request, error } = message as { request?: { raw: object }; error: unknown };
      if (request) tell(request.raw, error);
    });
    return { byRequest: new WeakMap() };
  });

function tell(request: object, error: unknown): void {
  const { byRequest, find } = listeners();
  (byRequest.get(request) ?? find?.(request))?.caught(error);
}

/** Tells the listener of each error that a later handler of this request throws, or passes to `next`. */
export function watchFrameworkErrors(request: IncomingMessage & { app?: unknown }, listener: ErrorListener): void {
  listeners().byRequest.set(request, listener);
  watchExpress(request.app);
}

/** The same for every request, at no cost to those that throw nothing. An Express app also needs `watchExpress`. */
export function hearFrameworkErrors(find: Listeners["find"]): void {
  listeners().find = find;
}

export function watchExpress(app: unknown): void {
  // Asking Express 4 for the router of an app that has no route throws.
  const isApp = typeof app === "function" && ("_router" in app || !("lazyrouter" in app));
  const layer = isApp ? routerOf(app as ExpressApp)?.stack?.[0] : undefined;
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
      const watchedNext = (error: unknown): unknown => {
        // These two words skip handlers, and are no errors.
        if (error && error !== "route" && error !== "router") tell(request, error);
        return next(error);
      };
      return handle.call(this, request, response, watchedNext);
    };
  }
}
