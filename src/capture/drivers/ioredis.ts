// ioredis 5 and 6, and so BullMQ. Every command passes `sendCommand`, and waits in `commandQueue` for its reply.
import type { Socket } from "node:net";
import { guarded, type Owner } from "../http/owner.js";
import { currentOwner, watch, wrap } from "../http/transports/hooks.js";
import { majorOf } from "../modules.js";
import type { Adapter } from "./adapter.js";
import { definerOf, isFirstHook } from "./hook-once.js";
import { LISTENING } from "./redis/commands.js";
import { Connection, RecordedCommand } from "./redis/connection.js";

interface Command {
  name: string;
  args: unknown[];
  /** Set by a cluster. */
  slot?: unknown;
}

interface Client {
  status: string;
  options: { host?: string; port?: number; path?: string };
  condition?: { subscriber?: unknown };
  stream?: Socket;
  commandQueue: { length: number; peekAt(at: number): { command: Command } | undefined };
}

/** A command is sent long after it was made if it waits in a pipeline, or for a connection. */
const commands = new WeakMap<Command, { owner: Owner | undefined; recorded?: RecordedCommand }>();
const connections = new WeakMap<Socket, { connection: Connection; client: Client }>();

const MAJORS = [5, 6];

export const IOREDIS: Adapter = {
  modules: [
    {
      file: /[\\/]ioredis[^\\/]*[\\/]built[\\/]Redis\.js$/,
      hook: (exports, path) => MAJORS.includes(majorOf(path)) && hookClass(exports.default?.prototype),
    },
    {
      file: /[\\/]ioredis[^\\/]*[\\/]built[\\/]cluster[\\/]index\.js$/,
      hook: (exports, path) => MAJORS.includes(majorOf(path)) && noteOwners(exports.default?.prototype),
    },
  ],
  adopt: (instance) => hookClass(Reflect.get(instance, "prototype") ?? instance),
};

/** For a pipeline or a cluster, which passes its commands on to a client later. */
function noteOwners(prototype: object | undefined): void {
  if (prototype && isFirstHook(prototype))
    watch(prototype, "sendCommand", (command) => guarded(undefined, () => stateOf(command as Command)));
}

function hookClass(client: object | undefined): boolean {
  const prototype = definerOf(client, "resetCommandQueue") as { pipeline?(): object } | undefined;
  if (!prototype?.pipeline || !Object.hasOwn(prototype, "sendCommand")) return false;
  if (!isFirstHook(prototype)) return true;
  // The class of pipelines is not exported from a bundle, so an empty pipeline is made to find it.
  const pipeline = prototype.pipeline.call({ options: {}, scriptsSet: {}, addedBuiltinSet: new Set() });
  noteOwners(Object.getPrototypeOf(pipeline));
  wrap(prototype, "sendCommand", (send, client, args) => {
    guarded(currentOwner(), () => sending(client as unknown as Client, args[0] as Command));
    return send.apply(client, args);
  });
  return true;
}

function stateOf(command: Command): { owner: Owner | undefined; recorded?: RecordedCommand } {
  const state = commands.get(command) ?? { owner: currentOwner() };
  commands.set(command, state);
  return state;
}

function sending(client: Client, command: Command): void {
  if (typeof client.commandQueue?.peekAt !== "function" || !Array.isArray(command.args)) return;
  const connection = client.stream && connectionOf(client, client.stream);
  if (LISTENING.test(command.name)) connection?.leaveToFloor();
  // A cluster in a bundle is not hooked, so nothing says whose command this is.
  if (command.slot !== undefined && !commands.has(command)) {
    connection?.leaveToFloor();
    return;
  }
  const state = stateOf(command);
  const isReadyCheck = client.status === "connect" && command.name === "info";
  if (state.owner === undefined || state.recorded?.isOpen || isReadyCheck) return;
  const { host, port, path } = client.options;
  const peer = path ? "a local socket" : `redis://${host}:${port}`;
  const recorded = RecordedCommand.start(state.owner, peer, [command.name, ...command.args]);
  state.recorded = recorded;
  if (recorded === undefined) return;
  // A reply is paired once its whole chunk is read, which is before these microtasks and the application's own.
  watch(command, "resolve", () => queueMicrotask(() => recorded.resolved()));
  watch(command, "reject", (error) => queueMicrotask(() => recorded.rejected(error)));
}

function connectionOf(client: Client, socket: Socket): Connection {
  const tapped = connections.get(socket) ?? tap(client, socket);
  // Version 6 hands a socket from one client to another.
  tapped.client = client;
  const { connection } = tapped;
  if (client.condition?.subscriber) connection.leaveToFloor();
  if (connection.isLost && client.commandQueue.length === 0) connection.restart();
  connection.use(socket);
  return connection;
}

function tap(client: Client, socket: Socket): { connection: Connection; client: Client } {
  const connection = new Connection();
  const tapped = { connection, client };
  connections.set(socket, tapped);
  wrap(socket, "emit", (emit, self, args) => {
    if (args[0] !== "data") return emit.apply(self, args);
    const replies = connection.split(args[1] as Buffer);
    const queue = tapped.client.commandQueue;
    const waiting = replies.map((_, at) => commands.get(queue.peekAt(at)?.command as Command)?.recorded);
    const before = queue.length;
    try {
      return emit.apply(self, args);
    } finally {
      waiting.length = Math.max(0, before - queue.length);
      connection.pair(replies, waiting);
    }
  });
  return tapped;
}
