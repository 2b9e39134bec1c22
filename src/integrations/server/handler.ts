import type { IncomingMessage, ServerResponse } from "node:http";
import { bytesOf, symbolNamed } from "../../capture/index.js";
import { clearTimeout, navigationOf, RecordError, replaySource, setTimeout } from "../../record/index.js";
import { processWide } from "../../util/index.js";
import { watchNodeHttp } from "./node-http.js";
import { checkOptions, OpenRequest, openRequest, type RequestOptions, skipRequest } from "./request.js";

/** A response that nobody has begun to read by then is left to `closeTimeout`, like any other open stage. */
const UNREAD_MS = 1000;

/** As a method, so that a handler may take its framework's subclass, such as `NextRequest`. */
type AnyHandler = { handle(request: Request, ...rest: never[]): unknown }["handle"];

/**
 * Makes each request one run, for a Next.js route, Hono's `app.fetch` or any other function from a `Request` to a
 * `Response`. The stage `request` holds both, and any HTTP call that no other stage does. The run stays open while the
 * response streams.
 *
 * That stage's inputs are `request` and `request.body`, and its outputs `response` and `response.body`, without
 * compression. Its outcome is `error` if the handler throws, the stream fails, the status is 500 or more, or the client
 * leaves early. Next.js's `redirect()`, `notFound()`, `forbidden()` and `unauthorized()` leave it `ok`.
 *
 * A handler often goes on after its client has left, so the run then stays open until no stage has run for a second. To
 * stop an agent too, give it `abortSignal: request.signal`.
 *
 * If the run withholds anything, a response that is a stream of events is withheld too, since its pieces could spell
 * out the withheld text. For the same reason, a continuation of such a run withholds all its values.
 */
export function recordHandler<Handler extends AnyHandler>(options: RequestOptions, handler: Handler): Handler {
  checkOptions("recordHandler()", options);
  if (typeof handler !== "function") {
    throw new RecordError("bad-argument", "recordHandler() takes the options, then a function such as app.fetch.");
  }
  const recording = new Proxy(handler, {
    apply(_, self, args: [Request, ...never[]]) {
      const [request, bindings] = args;
      const handle = (): unknown => handler.apply(self, args);
      if (options.when && !replaySource() && !options.when(request)) return skipRequest(handle);
      const open = openRequest(options, { method: request.method, url: request.url, fields: [...request.headers] });
      if (!(open instanceof OpenRequest)) return open ?? handle();
      return answer(open, handle, watchNodeBindings(open, bindings) ?? watchFetch(open, request));
    },
  });
  recordHandlers().add(recording);
  return recording;
}

const recordHandlers = (): WeakSet<object> => processWide("record-handlers", () => new WeakSet());

/** Whether `recordHandler` returned it. */
export function isRecordHandler(value: unknown): boolean {
  return recordHandlers().has(value as object);
}

/** Calls the handler and watches its response. A synchronous handler stays synchronous. */
function answer(open: OpenRequest, handle: () => unknown, watch: (response: Response) => void): unknown {
  const answered = (response: unknown): unknown => {
    hungHandlers().unregister(open);
    open.isHandling = false;
    watch(response as Response);
    return response;
  };
  const failed = (error: unknown): never => {
    hungHandlers().unregister(open);
    const navigation = navigationOf(error);
    if (navigation) {
      open.respond(navigation.status, () => navigation.fields);
      open.end();
    } else open.fail(error);
    throw error;
  };
  let returned: Partial<PromiseLike<unknown>> | undefined;
  try {
    open.isHandling = true;
    returned = open.served.call.within(handle) as typeof returned;
  } catch (error) {
    failed(error);
  }
  if (typeof returned?.then !== "function") return answered(returned);
  hungHandlers().register(returned, open, open);
  return returned.then(answered, failed);
}

/** A pending promise is collected only once nothing can settle it. `closeTimeout` then closes the request's run. */
function hungHandlers(): FinalizationRegistry<OpenRequest> {
  return processWide("hung-handlers", () => new FinalizationRegistry((open) => open.answered.resolve()));
}

/** Hono's Node server passes Node's own objects too. Watching those shows what was sent, and keeps Hono's fast path. */
function watchNodeBindings(open: OpenRequest, bindings: unknown): ((response: Response) => void) | undefined {
  const { incoming, outgoing }: { incoming?: IncomingMessage; outgoing?: ServerResponse } = Object(bindings);
  if (typeof incoming?.emit !== "function" || typeof outgoing?.writeHead !== "function") return undefined;
  const { served } = open;
  watchNodeHttp(open, incoming, outgoing);
  return (response) => {
    const body = bodyOf(response);
    if (!(body instanceof ReadableStream)) return;
    // A stream that makes its bytes when it is read does the handler's work then.
    served.patcher.patch(body, "getReader", (getReader, options) => {
      const reader = getReader(options);
      for (const name of ["read", "cancel"])
        served.patcher.patch(reader, name, (method, argument) => served.call.within(() => method(argument)));
      return reader;
    });
  };
}

function watchFetch(open: OpenRequest, request: Request): (response: Response) => void {
  const { served } = open;
  let wasSeen = false;
  if (request.body) {
    served.patcher.patch(request.body, "getReader", (getReader, options) => {
      wasSeen = true;
      return getReader(options);
    });
    served.observe(request.body, {
      item: (chunk) => open.receive(bytesOf(chunk)),
      end: (partial) => void (partial ?? open.receivedAll()),
      fail() {},
      unobserved: (reason) => open.lose("request", reason),
    });
  }
  if (request.signal.aborted) open.hangUp();
  else request.signal.addEventListener("abort", () => open.hangUp(), { once: true });

  const end = (): void => {
    if (request.bodyUsed && !wasSeen) open.lose("request", "it was read in a way that shows no bytes");
    const failure = open.end();
    if (failure) throw failure;
  };
  return (response) => {
    if (typeof response?.status !== "number") return end();
    open.respond(response.status, () => [...response.headers]);
    const body = request.method === "HEAD" ? null : bodyOf(response);
    if (!(body instanceof ReadableStream)) {
      open.send(bytesOf(body));
      return end();
    }
    const unread = setTimeout(open.answered.resolve, UNREAD_MS);
    open.answered.promise.then(() => clearTimeout(unread));
    served.patcher.patch(body, "getReader", (getReader, options) => {
      clearTimeout(unread);
      return getReader(options);
    });
    served.observe(body, {
      item: (chunk) => open.send(bytesOf(chunk)),
      end: (partial) => (partial ? open.hangUp() : end()),
      fail: (error) => open.fail(error),
      unobserved(reason) {
        open.lose("response", reason);
        open.end();
      },
    });
  };
}

/** Hono's Node server has a `Response` of its own. Asking that for its `body` undoes changes to its headers. */
function bodyOf(response: Response | undefined): unknown {
  const cache = response && symbolNamed(response, "cache");
  const held: unknown = cache && Reflect.get(response, cache)?.[1];
  return held === undefined || held instanceof Blob ? response?.body : held;
}
