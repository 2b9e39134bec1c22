import { processWide } from "../../util/index.js";
import { DRIVER_HOOKS, installAdapters } from "../drivers/adapters.js";
import { hookModules } from "../modules.js";
import { GRPC_HOOKS } from "../queues/grpc.js";
import { P_QUEUE_HOOKS } from "../queues/p-queue.js";
import { tagPromises, watchChildren, watchDatagrams, watchSockets, watchWorkers } from "../sockets/index.js";
import { captureNodeHttp } from "./transports/node-http.js";
import { captureNodeHttp2 } from "./transports/node-http2.js";
import { captureUndici } from "./transports/undici.js";
import { UNDICI_POOL_HOOK } from "./transports/undici-queue.js";

/**
 * Installs the transport hooks, once for the process. Each `run` calls it. Never throws: it returns why any
 * transport could not be hooked, which each run must declare.
 */
export function startCapture(): readonly string[] {
  const unseen = processWide("capture", () => {
    // They accept the hooks, and their own `fetch` never calls them.
    const runtime = ["Bun", "Deno"].find((name) => name.toLowerCase() in process.versions);
    const reasons = runtime ? [`HTTP calls cannot be seen under ${runtime}`] : hookTransports();
    const message = `No run of this process can be complete: ${reasons.join("; ")}.`;
    if (reasons.length > 0) process.emitWarning(message, { type: "StagewireWarning", code: "no-capture" });
    return reasons;
  });
  if (unseen.length === 0) tagPromises();
  return unseen;
}

function hookTransports(): string[] {
  const transports = {
    undici: captureUndici,
    "node:http": captureNodeHttp,
    "node:http2": captureNodeHttp2,
    "node:net": watchSockets,
    "node:dgram": watchDatagrams,
    "node:child_process": watchChildren,
    "node:worker_threads": watchWorkers,
    "an MCP client": installAdapters,
    "a library's queue": () => hookModules([UNDICI_POOL_HOOK, ...P_QUEUE_HOOKS, ...GRPC_HOOKS, ...DRIVER_HOOKS]),
  };
  return Object.entries(transports).flatMap(([name, install]) => {
    try {
      install();
      return [];
    } catch {
      return [`calls through ${name} cannot be seen in this process`];
    }
  });
}
