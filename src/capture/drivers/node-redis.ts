// The package `redis`, 5 and 6. Every command joins a client's queue, whose decoder reads the replies.
import type { Socket } from "node:net";
import { guarded } from "../http/owner.js";
import { applyAs, currentOwner, watch, wrap } from "../http/transports/hooks.js";
import { type ModuleHook, majorOf } from "../modules.js";
import type { Adapter } from "./adapter.js";
import { definerOf, isFirstHook } from "./hook-once.js";
import { Connection, RecordedCommand } from "./redis/connection.js";

interface Decoder {
  onReply: unknown;
  getTypeMapping(): object;
}

interface Queue {
  decoder: Decoder;
  isPubSubActive: boolean;
  isEmpty(): boolean;
}

interface Options {
  typeMapping?: object;
}

/**
 * The queue is private, but its decoder tells the type mapping of the command that is next to be answered. So each
 * recorded command is given a copy of its mapping, and is known by that.
 */
const commands = new WeakMap<object, RecordedCommand>();
const taps = new WeakMap<Queue, Tap>();

const MAJORS = [5, 6];

function clientFile(name: string, className: string, hook: (prototype: object | undefined) => unknown): ModuleHook {
  return {
    file: new RegExp(String.raw`@redis[\\/]client[\\/]dist[\\/]lib[\\/]client[\\/]${name}\.js$`),
    hook: (exports, path) => MAJORS.includes(majorOf(path)) && hook(exports[className]?.prototype),
  };
}

export const NODE_REDIS: Adapter = {
  modules: [
    clientFile("commands-queue", "default", hookQueues),
    clientFile("index", "default", hookClients),
    clientFile("pool", "RedisClientPool", hookPools),
  ],
  adopt(instance: { createPool?(): object }) {
    if (!adoptClient(instance)) return hookPools(definerOf(instance, "totalClients"));
    // The hooks now see every pool's commands too, so pools need theirs. A pool that never connects gives the class.
    if (instance.createPool) hookPools(definerOf(instance.createPool(), "totalClients"));
    return true;
  },
};

function adoptClient(client: object & { _getQueue?(): object }): boolean {
  if (!hookQueues(client._getQueue && Object.getPrototypeOf(client._getQueue()))) return false;
  hookClients(definerOf(client, "_getQueue"));
  return true;
}

/** A pool starts a task in the context of the task that ended before it. */
function hookPools(prototype: object | undefined): boolean {
  if (!prototype || !("execute" in prototype && "idleClients" in prototype)) return false;
  if (!isFirstHook(prototype)) return true;
  wrap(prototype, "execute", (execute, pool, [task, ...rest]) => {
    const owner = currentOwner();
    function bound(client: object): unknown {
      guarded(owner, () => adoptClient(client));
      return applyAs(owner, task as () => unknown, undefined as never, [client]);
    }
    return execute.call(pool, bound, ...rest);
  });
  return true;
}

/** The timer of `pingInterval` runs in the context of whoever connected. Only it sends a `PING` with no options. */
function hookClients(prototype: object | undefined): void {
  if (!prototype || !isFirstHook(prototype)) return;
  wrap(prototype, "sendCommand", (send, client, args) =>
    args.length === 1 && Object(args[0])[0] === "PING"
      ? applyAs(undefined, send, client, args)
      : send.apply(client, args),
  );
}

function hookQueues(prototype: Queue | object | undefined): boolean {
  if (!prototype || !["addCommand", "commandsToWrite", "resetDecoder"].every((name) => name in prototype)) return false;
  const queues = prototype as Queue;
  if (!isFirstHook(queues)) return true;
  wrap(queues, "addCommand", (add, queue, [args, options]) => {
    const [recorded, tagged] = start(queue, args, options as Options);
    return follow(recorded, add.call(queue, args, tagged));
  });
  wrap(queues, "addBatch", (add, queue, [batch, options]) => {
    const started = (batch as (Options & { args: unknown })[]).map((command) => start(queue, command.args, command));
    const replies = add.call(
      queue,
      started.map(([, tagged]) => tagged),
      options,
    ) as unknown[];
    return replies.map((reply, at) => follow(started[at]?.[0], reply));
  });
  for (const method of ["subscribe", "resubscribe", "monitor"]) {
    wrap(queues, method, (listen, queue, args) => {
      const reply = listen.apply(queue, args);
      // Every handshake calls `resubscribe`, which gives nothing if there are no subscriptions.
      if (reply) guarded(currentOwner(), () => tapOf(queue).connection.leaveToFloor());
      return reply;
    });
  }
  wrap(queues, "commandsToWrite", (list, queue) => findingSocket(queue, list.call(queue) as Iterable<unknown>));
  return true;
}

function start(queue: Queue, args: unknown, options: Options | undefined): [RecordedCommand?, Options?] {
  const owner = currentOwner();
  const peer = guarded(owner, () => tapOf(queue).connection.peer);
  const recorded = peer && Array.isArray(args) ? RecordedCommand.start(owner, peer, args) : undefined;
  if (recorded === undefined) return [undefined, options];
  const typeMapping = { ...options?.typeMapping };
  commands.set(typeMapping, recorded);
  return [recorded, { ...options, typeMapping }];
}

/** Gives a new promise, so that a rejection that the application does not handle is still reported. */
function follow(recorded: RecordedCommand | undefined, reply: unknown): unknown {
  if (recorded === undefined) return reply;
  return (reply as Promise<unknown>).then(
    (value) => {
      recorded.resolved();
      return value;
    },
    (error) => {
      recorded.rejected(error);
      throw error;
    },
  );
}

/** Where to put the next socket that is corked. */
let wanted: { socket?: Socket } | undefined;

/** The socket is private too. The client corks it after it asks for the commands to write, and before it takes the first. */
function findingSocket(queue: Queue, encoded: Iterable<unknown>): Iterable<unknown> {
  if (isFirstHook(findingSocket)) {
    wrap(process.getBuiltinModule("node:net").Socket.prototype, "cork", (cork, socket) => {
      if (wanted) wanted.socket = socket;
      wanted = undefined;
      return cork.call(socket);
    });
  }
  const found: { socket?: Socket } = {};
  wanted = found;
  return (function* () {
    const { socket } = found;
    if (socket) guarded(undefined, () => tapOf(queue).connection.use(socket));
    yield* encoded;
  })();
}

interface Tap {
  connection: Connection;
  /** The commands that the decoder has answered from the current chunk. */
  answered: (RecordedCommand | undefined)[];
  onReply?: unknown;
}

function tapOf(queue: Queue): Tap {
  const { decoder } = queue;
  const known = taps.get(queue);
  const tap = known ?? { connection: new Connection(), answered: [] };
  const { connection } = tap;
  const note = (): void => void tap.answered.push(commands.get(decoder.getTypeMapping()));
  if (known === undefined) {
    taps.set(queue, tap);
    watch(decoder, "onErrorReply", note);
    watch(decoder, "reset", () => connection.restart());
    wrap(decoder, "write", (write, _, args) => {
      const replies = connection.split(args[0] as Buffer);
      tap.answered = [];
      try {
        return write.apply(decoder, args);
      } finally {
        connection.pair(replies, tap.answered);
      }
    });
  }
  if (queue.isPubSubActive) connection.leaveToFloor();
  if (connection.isLost && queue.isEmpty()) connection.restart();
  // The queue replaces `onReply` when it reconnects. With subscriptions it also compares it, so then it is left alone.
  if (decoder.onReply !== tap.onReply && !queue.isPubSubActive) {
    watch(decoder, "onReply", note);
    tap.onReply = decoder.onReply;
  }
  return tap;
}
