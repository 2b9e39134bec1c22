// One request as one run, with the stage `request` around all that the server does for it.
import type { IncomingMessage } from "node:http";
import type { Field } from "../../format/index.js";
import {
  asideInReplay,
  current,
  currentScope,
  type Patcher,
  RecordError,
  type RequestHead,
  type RunOptions,
  run,
  SERVE,
  type ServedRequest,
  type Serving,
  setTimeout,
  stage,
} from "../../record/index.js";
import { deferred, errorWithCode } from "../../util/index.js";
import { RequestTagger, type TagsOf } from "./tags.js";

/** The options of each request's run. `packed` is `true` by default, and `inputLabel` is the label of the request's body. */
export type RequestOptions<Incoming = Request> = Omit<RunOptions, "id" | "input" | "tags" | "ticket"> & {
  /**
   * Whose run it is, such as `{ tenant, user }`, or a function that finds that in the request. The function is called
   * when the application has read the body. If it throws, there is one warning and the request goes on.
   */
  tags?: RunOptions["tags"] | TagsOf;
  /** Whether to record this request. Use it to skip health checks, or to sample. It cannot be `async`. Default: all. */
  when?: (request: Incoming) => boolean;
};

/** What the request of every framework over Node's servers has. */
export type AnyRequest = Pick<IncomingMessage, "method" | "url" | "headers">;

/** Hears what passes between a client and its handler. */
export interface RequestWatcher {
  /** What it patches is restored once the request is no longer watched. */
  readonly patcher: Pick<Patcher, "patch">;
  readonly hasResponded: boolean;
  /** Runs `fn` as the request's work. */
  within<Result>(fn: () => Result): Result;
  receive(bytes: Uint8Array | undefined): void;
  receivedAll(): void;
  /** Declares that some bytes of a body were not seen. */
  lose(body: "request" | "response", reason: string): void;
  /** `fields` is called only if the request gets a run. */
  respond(status: number, fields: () => Field[]): void;
  send(bytes: Uint8Array | undefined): void;
  end(): Error | undefined;
  caught(error: unknown): void;
  hangUp(cause?: unknown): void;
}

/** After a hang-up nothing shows when the handler ends, so it counts as ended once the run has been idle this long. */
const QUIET_MS = 1000;

const INSTRUMENT = { id: "request", kind: "http-handler", version: "1" };

/** `run` checks the other options at the first request, since a build that only imports the handler has no signing key. */
export function checkOptions(caller: string, options: RequestOptions<never>): void {
  const refuse = (problem: string): never => {
    throw new RecordError("bad-argument", `${caller} ${problem}.`);
  };
  if (typeof options !== "object" || options === null) refuse("takes the options of its runs first, or {}");
  if ("id" in options) refuse('has no option "id", as each request is a new run. Read it from current().runId');
  if ("input" in options) refuse('has no option "input", as the request is the input');
  if (options.when !== undefined && typeof options.when !== "function") refuse("takes a function for `when`");
  // A promise would count as yes, so the requests that were meant to be left out would be recorded.
  if (Object.prototype.toString.call(options.when) === "[object AsyncFunction]")
    refuse("cannot wait for an async `when`. Give a function that returns true or false at once");
}

/** Calls the handler of a request that `when` has left out, which `stagewire/register` must not record either. */
export function skipRequest<Result>(handle: () => Result): Result {
  currentScope()?.giveWay();
  return handle();
}

/** Gives nothing if recording is off, and a rejected promise if the run refuses to start. */
export function openRequest(
  { when: _when, tags, packed = true, stages = [], ...options }: RequestOptions<never>,
  head: RequestHead,
): OpenRequest | Promise<unknown> | undefined {
  let opened: OpenRequest | undefined;
  let hasStarted = false;
  const begin = (): void => {
    const served = (current() as Partial<Serving>)[SERVE]?.(head);
    opened = served && new OpenRequest(served, head, typeof tags === "function" ? tags : undefined);
  };
  const request = stage("request", begin, { instrument: INSTRUMENT, output: "externally-sourced" });
  const running = run(
    {
      ...options,
      tags: typeof tags === "function" ? undefined : tags,
      packed,
      ...asideInReplay(),
      stages: Array.isArray(stages) ? [request, ...stages] : stages,
    },
    () => {
      request();
      hasStarted = true;
      return opened?.answered.promise;
    },
  );
  return hasStarted ? opened : running;
}

export class OpenRequest implements RequestWatcher {
  readonly served: ServedRequest;
  /** The run's function waits for this, so `closeTimeout` does not count while a response streams. */
  readonly answered = deferred();
  /** Whether the handler's own promise is still pending. */
  isHandling = false;
  readonly #stage = current();
  readonly #release = this.#stage.hold();
  #isOver = false;
  #caught: { error: unknown; brokeResponse: boolean } | undefined;

  readonly #tagger: RequestTagger | undefined;

  constructor(served: ServedRequest, head: RequestHead, tagsOf: TagsOf | undefined) {
    this.served = served;
    this.#tagger = tagsOf && new RequestTagger(tagsOf, head, this.#stage.tag);
    // The application may never read the body.
    if (tagsOf) served.call.onFinish.push(() => this.#tagger?.finish());
    if (tagsOf) served.call.run.onTicket = () => this.#tagger?.tagEarly();
  }

  get patcher(): Patcher {
    return this.served.patcher;
  }

  get hasResponded(): boolean {
    return this.served.status !== undefined;
  }

  within<Result>(fn: () => Result): Result {
    return this.served.call.within(fn);
  }

  receive(bytes: Uint8Array | undefined): void {
    this.served.request.add(bytes);
    if (bytes) this.#tagger?.add(bytes);
  }

  receivedAll(): void {
    this.served.request.end();
    this.#tagger?.finish();
  }

  /** `parsed` is the request's body as the framework has it, which still serves for the tags. */
  lose(body: "request" | "response", reason: string, parsed?: unknown): void {
    this.served[body].lose(reason);
    if (body === "request") this.#tagger?.finishWith(parsed);
  }

  respond(status: number, fields: () => Field[]): void {
    if (!this.#isOver) this.served.respond(status, fields());
  }

  send(bytes: Uint8Array | undefined): void {
    if (!this.#isOver) this.served.response.add(bytes);
  }

  /** The response is whole. Gives the error for the client, if the record could not be written under `fail-closed`. */
  end(): Error | undefined {
    if (!this.#stop()) return undefined;
    this.served.response.end();
    const { status = 0 } = this.served;
    const caught = this.#caught;
    if (caught && (status >= 500 || caught.brokeResponse)) this.#release.fail(caught.error);
    else if (status >= 500) this.#release.fail(errorWithCode(String(status), `The response has the status ${status}.`));
    else this.#release();
    return this.served.call.failure;
  }

  /** The framework has caught a handler's error. Its response will show whether that failed the request. */
  caught(error: unknown): void {
    if (this.served.call.isDone) this.served.failedLate(error);
    else this.#caught ??= { error, brokeResponse: this.hasResponded };
  }

  fail(error: unknown): void {
    this.#stop();
    this.#release.fail(error);
  }

  /** The client has gone. The run stays open a while, since the handler may go on, as with a refund that it has begun. */
  hangUp(cause?: unknown): void {
    if (!this.#stop() || this.served.call.isDone) return;
    // A framework closes the connection itself when a handler throws after its response has begun.
    if (this.#caught?.brokeResponse) {
      this.fail(this.#caught.error);
      return;
    }
    this.#stage.boundary("connection-closed", "the handler was not seen to end, so later work may be missing");
    const endIfQuiet = (): void => {
      if (this.served.call.isDone) return;
      if (this.served.wasBusy() || this.isHandling) timer.refresh().unref();
      else
        this.fail(
          this.#caught?.error ??
            cause ??
            errorWithCode("connection-closed", "The connection closed before the response was whole."),
        );
    };
    this.served.wasBusy();
    const timer = setTimeout(endIfQuiet, QUIET_MS);
  }

  #stop(): boolean {
    if (this.#isOver) return false;
    this.#isOver = true;
    this.answered.resolve();
    return true;
  }
}
