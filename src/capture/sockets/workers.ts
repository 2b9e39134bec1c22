// Worker threads.
import type { Worker } from "node:worker_threads";
import { type Crossing, guarded } from "../http/owner.js";
import { currentOwner } from "../http/transports/hooks.js";
import { observe } from "./observe.js";
import { channels } from "./peers.js";
import { noteRead, noteWrite } from "./users.js";

const ANSWERS = new Set<unknown>(["message", "exit", "error"]);
/** The method through which Node hands a port's message to its listeners. */
const DISPATCH = Symbol.for("nodejs.internal.kHybridDispatch");

export function watchWorkers(): void {
  const { Worker, MessagePort } = process.getBuiltinModule("node:worker_threads");
  /** The script of the worker that is being made. Node posts it to the thread, and then announces the worker. */
  let starting: { script: unknown; isSource: boolean } | undefined;
  observe(MessagePort.prototype, "postMessage", (port, [message]) => {
    const script = ownValue(message, "filename");
    if (ownValue(message, "type") === "loadScript")
      starting = { script, isSource: Boolean(ownValue(message, "doEval")) };
    // Piscina and Tinypool send their tasks over a port of their own. Any other port may lead to this same thread.
    else if (script && ownValue(message, "taskId") !== undefined) {
      if (!channels().crossings.has(port)) observe(port, DISPATCH, () => noteRead(crossingOf(port)));
      noteWrite(crossingOf(port, script));
    }
  });
  process.getBuiltinModule("node:diagnostics_channel").subscribe("worker_threads", (message) => {
    const { script, isSource } = starting ?? {};
    starting = undefined;
    guarded(currentOwner(), () => {
      const crossing = crossingOf((message as { worker: Worker }).worker, isSource ? undefined : script);
      if (isSource && isTracersWorker(String(script))) crossing.excused = true;
      noteWrite(crossing);
    });
  });
  observe(Worker.prototype, "postMessage", (worker) => noteWrite(crossingOf(worker)));
  observe(Worker.prototype, "emit", (worker, [event]) => {
    if (ANSWERS.has(event)) noteRead(crossingOf(worker));
  });
}

/** LangSmith turns a large trace into JSON in a worker, which is part of sending its telemetry. */
export function isTracersWorker(source: string): boolean {
  return ["CIRCULAR_REPLACE_NODE", "serializeWellKnownTypes", '"serialize"'].every((mark) => source.includes(mark));
}

function crossingOf(channel: object, script?: unknown): Crossing {
  const { crossings } = channels();
  const name = typeof script === "string" && !script.startsWith("data:") && script.replace(/^.*[\\/]/, "");
  const crossing = crossings.get(channel) ?? { kind: "worker", peer: name || "a worker thread" };
  crossings.set(channel, crossing);
  return crossing;
}

/** Reads a member without running a getter or a trap. */
function ownValue(holder: unknown, name: string): unknown {
  if (typeof holder !== "object" || holder === null) return undefined;
  if (process.getBuiltinModule("node:util").types.isProxy(holder)) return undefined;
  return Object.getOwnPropertyDescriptor(holder, name)?.value;
}
