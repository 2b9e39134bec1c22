// Which sockets and children are recorded elsewhere, and how the others are named in a boundary.
import type { Socket } from "node:net";
import { processWide } from "../../util/index.js";
import { guarded, type Owner } from "../http/owner.js";

const recorded = (): WeakSet<object> => processWide("recorded-channels", () => new WeakSet());

/**
 * Says that an adapter records what this socket or child process carries, so that using it is no boundary. A child's
 * pipes are covered with it. Call it before the first call's bytes are written, and again for each new socket.
 */
export function markRecorded(channel: object): void {
  recorded().add(channel);
}

/**
 * Declares one call that an adapter cannot record. `peer` is such as `postgres://db:5432`, without credentials, and
 * `why` such as "COPY is not recorded". Never throws.
 */
export function declareCall(
  owner: Owner | undefined,
  peer: string,
  why: string,
  kind: "socket" | "process" = "socket",
): void {
  guarded(owner, () => owner?.crossed?.({ kind, peer, why }));
}

/** Where a socket leads, such as `tcp://db:5432`. */
export function peerOf(socket: Socket): string {
  const host: string | undefined = Reflect.get(socket, "_host") ?? socket.remoteAddress;
  if (!host || !socket.remotePort) return "a local socket";
  return `tcp://${host.includes(":") ? `[${host}]` : host}:${socket.remotePort}`;
}
