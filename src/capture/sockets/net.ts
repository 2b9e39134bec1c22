// TCP, TLS and Unix sockets, a child's pipes, and UDP.
import type { Socket as UdpSocket } from "node:dgram";
import type { Socket } from "node:net";
import type { Crossing } from "../http/owner.js";
import { symbolNamed, watch } from "../http/transports/hooks.js";
import { observe } from "./observe.js";
import { addressOf, channels, isRecorded, peerOf } from "./peers.js";
import { noteRead, noteWrite } from "./users.js";

type PrivateSocket = Socket & { _handle?: object | null; _isStdio?: boolean; fd?: number; server?: object | null };

export function watchSockets(): void {
  const { prototype } = process.getBuiltinModule("node:net").Socket;
  observe(prototype, "connect", connecting);
  observe(prototype, "write", (socket, [chunk]) => {
    if (!isLoadNotice(chunk)) use(socket, noteWrite);
  });
  observe(prototype, "end", (socket, [chunk]) => {
    if (chunk && typeof chunk !== "function") use(socket, noteWrite);
  });
  observe(prototype, "push", (socket, [chunk]) => {
    if (chunk !== null) use(socket, noteRead);
  });
}

const LOAD_NOTICE = '{"type":"dependency","path":';

/** tsx tells its parent process of each file that it loads, as JSON behind a length of four bytes. That is no call. */
function isLoadNotice(chunk: unknown): boolean {
  if (!Buffer.isBuffer(chunk) || chunk.length < 4 || chunk.readUInt32BE() !== chunk.length - 4) return false;
  return chunk.toString("latin1", 4, 4 + LOAD_NOTICE.length) === LOAD_NOTICE;
}

function connecting(socket: Socket, args: unknown[]): void {
  // `net.connect` passes its arguments on as one array.
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  const positional =
    typeof first === "string" && Number.isNaN(Number(first)) ? { path: first } : { port: first, host: second };
  const { path, host, port } = typeof first === "object" && first !== null ? first : positional;
  const { crossings, dialled } = channels();
  dialled.set(socket, path ? `unix:${path}` : addressOf("tcp", typeof host === "string" ? host : "localhost", port));
  crossings.delete(socket);
  watchOnread(socket);
}

function use(socket: PrivateSocket, note: (crossing: Crossing) => void): void {
  const isOwn = socket.server || socket._isStdio || socket.fd === 0;
  // A mock has no handle.
  if (isOwn || !socket._handle || isRecorded(socket)) return;
  const { crossings } = channels();
  let crossing = crossings.get(socket);
  if (!crossing) {
    // A socket that is upgraded to TLS is still the same connection.
    crossing = crossings.get(Reflect.get(socket, "_parent")) ?? { kind: "socket", peer: peerOf(socket) };
    crossings.set(socket, crossing);
    watchOnread(socket);
  }
  // A socket that began to connect before the first run tells its peer only once it has connected.
  if (crossing.peer.endsWith(":unknown") && socket.remotePort) crossing.peer = peerOf(socket);
  note(crossing);
}

const withOnread = new WeakSet<Socket>();

/** A socket with the `onread` option hands its data to that callback, and never calls `push`. */
function watchOnread(socket: Socket): void {
  const key = symbolNamed(socket, "kBufferCb");
  if (!key || withOnread.has(socket)) return;
  withOnread.add(socket);
  watch(socket, key, () => use(socket, noteRead));
}

export function watchDatagrams(): void {
  const { prototype } = process.getBuiltinModule("node:dgram").Socket;
  const { crossings } = channels();
  /** Who last sent to each socket that was not the first to speak. Answering them is serving. */
  const clients = new WeakMap<UdpSocket, string>();
  observe(prototype, "send", (socket, args) => {
    const peer = destinationOf(socket, args);
    if (peer === undefined || peer === clients.get(socket)) return;
    const last = crossings.get(socket);
    const crossing: Crossing = last?.peer === peer ? last : { kind: "socket", peer };
    crossings.set(socket, crossing);
    noteWrite(crossing);
  });
  observe(prototype, "emit", (socket, [event, , sender]) => {
    if (event !== "message") return;
    const crossing = crossings.get(socket);
    const { address, port } = Object(sender);
    if (crossing) noteRead(crossing);
    else clients.set(socket, addressOf("udp", String(address), port));
  });
}

/** The arguments of `send` are `message[, offset, length][, port][, address][, callback]`. */
function destinationOf(socket: UdpSocket, args: unknown[]): string | undefined {
  const rest = args.slice(1).filter((each) => each !== undefined && typeof each !== "function");
  const [port, host = "localhost"] = typeof rest[1] === "number" ? rest.slice(2) : rest;
  if (port !== undefined) return addressOf("udp", String(host), port);
  try {
    const remote = socket.remoteAddress();
    return addressOf("udp", remote.address, remote.port);
  } catch {
    // It is not connected, so `send` is about to throw.
    return undefined;
  }
}
