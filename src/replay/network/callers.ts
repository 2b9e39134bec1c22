// Notes which stage call makes each request, at the moment that it is made. The server cannot tell later, since
// requests arrive in another order, on pooled sockets that other stages opened.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { Agent } from "node:http";
import { context } from "../../capture/index.js";
import type { Exchange } from "../../format/index.js";
import type { Patches } from "./patches.js";

export interface Caller {
  node?: string;
  transport: Exchange["transport"];
  /** How many requests the node had made before, on this transport. */
  ordinal: number;
  /** The request is no part of the pipeline, so it is no finding. */
  isOutside: boolean;
}

export function callingNode(): string | undefined {
  return (context().owners.getStore() as { call?: { node: string } } | undefined)?.call?.node;
}

interface UndiciMessage {
  request: { method: string };
  socket: object;
}

export class Callers {
  readonly #inPipeline: () => boolean;
  /** For each stage call, how many requests it has made on each transport. */
  readonly #counts = new WeakMap<object, Partial<Record<Caller["transport"], number>>>();
  /** Keyed by the request, or by the socket that undici is about to write the request to. */
  readonly #known = new WeakMap<object, Caller | undefined>();

  constructor(patches: Patches, inPipeline: () => boolean) {
    this.#inPipeline = inPipeline;
    const listen = (channel: string, handle: (message: UndiciMessage) => unknown): void => {
      const listener = (message: unknown): void => void handle(message as UndiciMessage);
      subscribe(channel, listener);
      patches.onUndo(() => unsubscribe(channel, listener));
    };
    const note = (request: { method: string }, transport: Caller["transport"]): unknown =>
      request.method !== "CONNECT" && this.#known.set(request, this.next(transport));

    listen("undici:request:create", ({ request }) => note(request, "undici"));
    listen("undici:client:sendHeaders", ({ request, socket }) => this.#known.set(socket, this.#known.get(request)));
    patches.replace(Agent.prototype, "addRequest", (addRequest) => {
      return function (this: Agent, request, ...rest) {
        note(request, "node:http");
        return addRequest.call(this, request, ...rest);
      };
    });
  }

  next(transport: Caller["transport"]): Caller {
    const owner = context().owners.getStore() ?? this;
    const counts = this.#counts.get(owner) ?? {};
    const ordinal = counts[transport] ?? 0;
    this.#counts.set(owner, { ...counts, [transport]: ordinal + 1 });
    return { node: callingNode(), transport, ordinal, isOutside: !this.#inPipeline() };
  }

  /** Who made the HTTP/1 request that is being written to `socket`. */
  writingTo(socket: { _httpMessage?: object }): Caller | undefined {
    return this.#known.get(socket._httpMessage ?? socket);
  }
}
