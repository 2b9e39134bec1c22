// The one hook on Node's servers. Those of node:http, node:https and node:http2 all inherit from that of node:net.
import type { Server } from "node:net";

/** Stands in for `server.emit(event, ...args)`, which `deliver` goes on with. */
export type OnServerEvent = (server: Server, event: unknown, args: unknown[], deliver: () => boolean) => boolean;

type Emit = (this: Server, event: unknown, ...args: unknown[]) => boolean;

export function hookServers(onEvent: OnServerEvent): void {
  const [net, http, https] = (["node:net", "node:http", "node:https"] as const).map(
    (name): object => process.getBuiltinModule(name).Server.prototype,
  ) as [object, object, object];
  // A tracer that was loaded first has given the subclasses an `emit` of their own, which passes the base class by.
  for (const prototype of [net, ...[http, https].filter((each) => Object.hasOwn(each, "emit"))]) {
    const own: Emit | undefined = Object.getOwnPropertyDescriptor(prototype, "emit")?.value;
    const emit: Emit = function (event, ...args) {
      // Looked up each time, since node:domain replaces it.
      const original: Emit = own ?? Object.getPrototypeOf(prototype).emit;
      return onEvent(this, event, args, () => original.call(this, event, ...args));
    };
    Object.defineProperty(prototype, "emit", { value: emit, writable: true, configurable: true });
  }
}
