// The user's module, once loaded: what it offers to take a run's input or request.

import { createServer } from "node:http";
import type { Server } from "node:net";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { ReplayError } from "../diff/index.js";
import { isRecordHandler, type OnServerEvent, recordConfigured } from "../integrations/index.js";
import { deferred, processWide } from "../util/index.js";
import { beginLoading } from "./drivers/children.js";
import { isRequest } from "./input.js";
import { handlerIn, loadExports, type ModuleExports, type UserCode } from "./module.js";
import { streamOf, within } from "./scratch.js";
import { handRequest, serverFor } from "./served.js";

/** How long after its import a script may take to listen. */
const LISTEN_MS = 5000;
/** How much longer than a replay the loading of the module may take. */
const LOAD_MS = 50_000;

export class Application {
  exports: ModuleExports = {};
  /** The child processes that started while it loaded. */
  readonly children: string[] = [];
  readonly #code: UserCode;
  readonly #name: string;
  readonly #servers: Server[];
  readonly #listened = deferred();
  #waited: Promise<unknown> | undefined;
  #record: OnServerEvent | undefined;

  constructor(code: UserCode) {
    this.#code = code;
    this.#name = typeof code === "string" ? code : "The module";
    // A script runs only at its first import, so a later replay needs the servers that it made then.
    const known = processWide("replay-servers", () => new Map<string, Server[]>());
    this.#servers = (typeof code === "string" && known.get(resolve(code))) || [];
    if (typeof code === "string") known.set(resolve(code), this.#servers);
  }

  noteServer(server: Server): void {
    this.#servers.push(server);
    this.#listened.resolve();
  }

  /** `timeout` is that of a replay. */
  async load(timeout: number): Promise<void> {
    const limit = timeout + LOAD_MS;
    // The config of `stagewire/register` says what to keep, cut and tag, and a replay must be recorded alike.
    if (typeof this.#code === "string") this.#record = await recordConfigured(this.#code);
    beginLoading(this.children);
    const loaded = await within(limit, loadExports(this.#code));
    if (loaded === undefined) {
      const problem = `it was still waiting after ${limit / 1000} s, perhaps for a server that a replay does not reach`;
      throw new ReplayError("bad-module", `${this.#name} could not be loaded: ${problem}.`);
    }
    this.exports = loaded.value;
  }

  /** The function to call with `input`. Throws if the module has none. */
  async pipelineFor(input: unknown): Promise<(input: unknown) => Promise<unknown>> {
    const exported = isRequest(input) ? handlerIn(this.exports, input.method) : this.exports.default;
    const server =
      isRequest(input) &&
      ![exported, Object(this.exports.default).fetch].some(isRecordHandler) &&
      (await this.#serverFor(input, exported));
    if (server) {
      this.#record ??= await recordConfigured();
      const record = this.#record;
      return (request) => handRequest(server, request as Request, record);
    }
    if (typeof exported === "function" && !isExpress(exported)) return async (given) => drained(await exported(given));
    const problem = isRequest(input)
      ? "never listened, and has no default export to call. Give the script that starts the server, or export its " +
        "request listener, its Express or Fastify app, or the function that recordHandler returned"
      : "has no default export to call. Export the function that takes the run's input";
    throw new ReplayError("bad-module", `${this.#name} ${problem}.`);
  }

  async #serverFor(request: Request, exported: unknown): Promise<Server | undefined> {
    const app = Object(this.exports.default ?? this.exports.app);
    const isFastify = typeof app.ready === "function" && typeof app.routing === "function";
    if (isFastify) await app.ready();
    if (this.#servers.length > 0) return serverFor(this.#servers, request);
    if (isFastify) return app.server;
    if (typeof app.listen === "function" && "timeout" in app) return app;
    if (typeof app === "function" && app.length >= 2) return createServer(app);
    if (exported !== undefined) return undefined;
    this.#waited ??= within(LISTEN_MS, this.#listened.promise);
    await this.#waited;
    return serverFor(this.#servers, request);
  }
}

const isExpress = (app: object): boolean => "handle" in app && "listen" in app;

/** A stream does its work as it is read, which must happen while the network is closed. */
async function drained(value: unknown): Promise<unknown> {
  const result: { value?: unknown; closed?: unknown } = Object(value);
  if (result.closed instanceof Promise && "value" in result) return { ...result, value: await drained(result.value) };
  if (value instanceof Response && !value.bodyUsed) {
    // A response that the application built has no URL. Read its own body, not a clone's: the recorder watches that.
    if (value.url === "" && value.body) return new Response(await buffer(value.body), value);
    await value.clone().arrayBuffer();
    return value;
  }
  const stream = streamOf(value);
  if (stream === undefined) return value;
  const items: unknown[] = [];
  for await (const item of stream) items.push(item);
  return items;
}
