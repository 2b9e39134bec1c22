// Which sockets and children are recorded elsewhere, and how the others are named in a boundary.
import type { Socket } from "node:net";
import { processWide } from "../../util/index.js";
import { type Crossing, guarded, type Owner } from "../http/owner.js";

interface Channels {
  /** The crossing that using a socket, child, pipe or worker amounts to. A child shares one with its pipes. */
  crossings: WeakMap<object, Crossing>;
  /** Sockets and children whose traffic is recorded, each with a test of whether that still holds. */
  recorded: WeakMap<object, () => boolean>;
  /** The address that each socket was asked to connect to. */
  dialled: WeakMap<object, string>;
}

export function channels(): Channels {
  return processWide("channels", () => ({
    crossings: new WeakMap(),
    recorded: new WeakMap(),
    dialled: new WeakMap(),
  }));
}

const always = (): boolean => true;
const never = (): boolean => false;

/**
 * Says that an adapter records what this socket or child process carries, so that using it is no boundary. That covers
 * a child's pipes, the socket under a TLS socket, and a handshake made by a stage that is still open.
 */
export function markRecorded(channel: object): void {
  for (const each of withPipes(channel)) markHttp(each);
}

/** Gives a channel back to the floor, as when a connection subscribes to messages that no adapter records. */
export function unmarkRecorded(channel: object): void {
  for (const each of withPipes(channel)) channels().recorded.set(each, never);
}

export function withPipes(channel: object): object[] {
  return [channel, ...(Reflect.get(channel, "stdio") ?? [])].filter(Boolean);
}

/** Says that a socket carries HTTP, for as long as `isHttp` holds. What came before was a proxy's handshake. */
export function markHttp(socket: object, isHttp: () => boolean = always): void {
  const { crossings, recorded } = channels();
  const earlier = crossings.get(socket);
  if (earlier && !recorded.has(socket)) earlier.excused = true;
  recorded.set(socket, isHttp);
  crossings.delete(socket);
  // TLS lies on the socket that was dialled: directly, or through a wrapper that holds it as `stream`.
  const below: unknown = Reflect.get(socket, "_parent") ?? Object.getOwnPropertyDescriptor(socket, "stream")?.value;
  if (typeof below === "object" && below !== null) markHttp(below, isHttp);
}

export function isRecorded(channel: object): boolean {
  return channels().recorded.get(channel)?.() === true;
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

/** Where a socket leads, such as `tcp://db:5432` or `unix:/run/db.sock`. */
export function peerOf(socket: Socket): string {
  const dialled = channels().dialled.get(socket);
  if (dialled) return dialled;
  const below: Socket | null | undefined = Reflect.get(socket, "_parent");
  if (below) return peerOf(below);
  const host: string | undefined = Reflect.get(socket, "_host") ?? socket.remoteAddress;
  // A Unix socket that connected before the first run does not tell its path.
  if (!host && !socket.connecting) return "unix:unknown";
  return addressOf("tcp", host ?? "unknown", socket.remotePort ?? "unknown");
}

export function addressOf(scheme: string, host: string, port: unknown): string {
  return `${scheme}://${host.includes(":") ? `[${host}]` : host.toLowerCase()}:${port}`;
}
