// DNS lookups and UDP datagrams. A run records neither, and a replay sends neither.
import dgram from "node:dgram";
import dns from "node:dns";
import { isIP } from "node:net";
import { errorWithCode } from "../../util/index.js";
import type { Patchable, Patches } from "./patches.js";
import { type ReplayServer, STAND_IN_ADDRESS } from "./server.js";

/** Some clients, such as gRPC's, look a host up before they connect. A host that the run called gets a stand-in. */
export function answerLookups(patches: Patches, server: ReplayServer): void {
  const promiseApis = [dns.promises, dns.promises.Resolver.prototype];
  for (const target of [dns, dns.Resolver.prototype, ...promiseApis]) {
    const promises = promiseApis.includes(target as never);
    for (const name of Object.getOwnPropertyNames(target).filter((key) => /^(lookup|resolve|reverse)/.test(key))) {
      patches.replace(target, name, (original) => {
        return function (this: unknown, host, ...rest) {
          // `server.listen` looks up its own address, and these names resolve without a DNS server.
          const isLocal = name === "lookup" && (host === "localhost" || isIP(host));
          if (isLocal || server.dialsOut) return original.call(this, host, ...rest);
          const fail = (error: Error): unknown => (promises ? Promise.reject(error) : callBack(rest, error));
          if (server.inPipeline && !server.knowsHost(String(host)))
            return fail(server.refuse(`a DNS lookup of ${host}`));
          if (name !== "lookup") return fail(errorWithCode("ENODATA", `A replay has no DNS records of ${host}.`));
          const found = { address: STAND_IN_ADDRESS, family: 4 };
          const all: boolean = rest[0]?.all;
          if (promises) return Promise.resolve(all ? [found] : found);
          return callBack(rest, null, ...(all ? [[found]] : [found.address, found.family]));
        };
      });
    }
  }
}

export function refuseDatagrams(patches: Patches, server: ReplayServer): void {
  const send: Patchable = (...args) => callBack(args, server.refuse("a UDP datagram"));
  patches.replace(dgram.Socket.prototype, "send", () => send);
}

function callBack(args: unknown[], ...results: unknown[]): void {
  const callback = args.findLast((arg) => typeof arg === "function");
  if (callback) process.nextTick(callback, ...results);
}
