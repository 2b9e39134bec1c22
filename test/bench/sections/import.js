import { here } from "../processes.js";
import { interleave } from "../sampling.js";
import { figure, times } from "../table.js";

const MODULES = {
  node: ["node:crypto", "node:fs", "node:async_hooks"],
  stagewire: ["stagewire"],
  opentelemetry: ["@opentelemetry/sdk-trace-node", "@opentelemetry/exporter-trace-otlp-http"],
  langfuse: ["@langfuse/tracing", "@langfuse/otel", "@opentelemetry/sdk-trace-node"],
  langsmith: ["langsmith", "langsmith/traceable"],
  nock: ["nock"],
  polly: ["@pollyjs/core", "@pollyjs/adapter-fetch", "@pollyjs/persister-fs"],
};

export default async function measure({ processes, size, show, target }) {
  const all = await interleave(Object.keys(MODULES), { rounds: size(31, 1), warmUp: size(1, 0) }, async (name) => {
    const { stdout } = await processes.time(process.execPath, [here("tasks/import.js"), ...MODULES[name]]);
    return { wall: Number(stdout) };
  });
  show("Importing, in a new process", [
    ["Modules", "ms"],
    ...Object.entries(all).map(([name, { wall }]) => [MODULES[name].join(", "), figure(wall)]),
  ]);
  const ratio = all.stagewire.wall / all.node.wall;
  target("Importing stagewire, against crypto, fs and async_hooks", times(ratio), "at most 2.5×", ratio <= 2.5);
}
