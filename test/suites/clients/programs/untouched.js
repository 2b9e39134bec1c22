// Says what importing stagewire, and then a run, do to the process.
import { hasSubscribers } from "node:diagnostics_channel";
import { EventEmitter } from "node:events";
import { Agent, ClientRequest, get } from "node:http";
import Module from "node:module";
import PQueue from "p-queue";

const [dir, refusing] = process.argv.slice(2);
const hooks = () => [
  hasSubscribers("undici:request:create"),
  Agent.prototype.addRequest,
  ClientRequest.prototype.onSocket,
  EventEmitter.init,
  Module.prototype.load,
  PQueue.default.prototype.add,
];
const before = [fetch, ...hooks()];
const changed = () => [fetch, ...hooks()].filter((each, i) => each !== before[i]).length;

const { run, stage } = await import("../../../../dist/record.js");
const byImport = changed();
process.on("uncaughtException", ({ code }) =>
  console.log(JSON.stringify({ byImport, byRun: changed(), uncaught: code })),
);
await run(
  { dir },
  stage("careless", () => void get(refusing)),
);
