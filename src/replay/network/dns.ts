// Refuses DNS lookups and UDP datagrams. A run records neither, so a replay has no answer to give.
import dgram from "node:dgram";
import dns from "node:dns";
import { isIP } from "node:net";
import type { Patchable, Patches } from "./patches.js";
import type { ReplayServer } from "./server.js";

export function refuseLookups(patches: Patches, server: ReplayServer): void {
  const promiseApis = [dns.promises, dns.promises.Resolver.prototype];
  for (const target of [dns, dns.Resolver.prototype, ...promiseApis]) {
    for (const name of Object.getOwnPropertyNames(target).filter((key) => /^(lookup|resolve|reverse)/.test(key))) {
      patches.replace(target, name, (original) => {
        return function (this: unknown, host, ...rest) {
          // `server.listen` looks up its own address, and these names resolve without a DNS server.
          if (name === "lookup" && (host === "localhost" || isIP(host))) return original.call(this, host, ...rest);
          const error = server.refuse(`a DNS lookup of ${host}`);
          return promiseApis.includes(target as never) ? Promise.reject(error) : failLater(rest, error);
        };
      });
    }
  }
}

export function refuseDatagrams(patches: Patches, server: ReplayServer): void {
  const send: Patchable = (...args) => failLater(args, server.refuse("a UDP datagram"));
  patches.replace(dgram.Socket.prototype, "send", () => send);
}

function failLater(args: unknown[], error: Error): void {
  const callback = args.findLast((arg) => typeof arg === "function");
  if (callback) process.nextTick(callback, error);
}
