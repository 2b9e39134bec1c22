// Diverts TCP, TLS and Unix sockets to the replay's server. isolate.ts lists the private APIs that this uses.

import { Socket, type TcpNetConnectOpts } from "node:net";
import tls, { TLSSocket } from "node:tls";
import { isDatabaseConnection } from "../drivers/connections.js";
import { callStack } from "./call-stack.js";
import type { Callers } from "./callers.js";
import type { Patchable, Patches } from "./patches.js";
import type { Peer, ReplayServer } from "./server.js";

type ConnectOptions = tls.ConnectionOptions & { hostname?: string };

/** Reads the overloads of `connect`: (options), (path) or (port, host), each with a listener last. */
function connectArguments(given: unknown[]): { options: ConnectOptions; to: Peer; listener?: () => void } {
  const args: unknown[] = Array.isArray(given[0]) ? given[0] : given;
  const [first, second] = args;
  const options: ConnectOptions = Object.assign(
    typeof first === "object" ? {} : Number.isNaN(Number(first)) ? { path: first } : { port: first },
    typeof second === "string" ? { host: second } : {},
    ...args.filter((arg) => typeof arg === "object"),
  );
  const to = options.path ? { host: options.path } : { host: options.host ?? "localhost", port: Number(options.port) };
  return { options, to, listener: args.find((arg): arg is () => void => typeof arg === "function") };
}

const HTTP_CLIENT = /node:(_http_|https:|internal\/http2)|undici|proxy-agent/;

/** HTTP clients may connect to any address, so that the report can show their request. Others are refused at once. */
export function calledByHttpClient(): boolean {
  return HTTP_CLIENT.test(callStack(8));
}

export function divertConnections(patches: Patches, server: ReplayServer): void {
  const connect = Socket.prototype.connect as Patchable;
  const isAnswered = (to: Peer): boolean =>
    server.expects(to) || calledByHttpClient() || isDatabaseConnection(server.describe(to));
  const dial = (socket: Socket, to: Peer, allowed: boolean): Socket =>
    allowed
      ? (connect.call(socket, { path: server.listenFor(socket, to) }) as Socket)
      : socket.destroy(server.refuse(`a connection to ${server.describe(to)}`));

  patches.replace(Socket.prototype, "connect", () => {
    return function (this: Socket, ...args) {
      if (server.dialsOut) return connect.apply(this, args);
      const { to, listener } = connectArguments(args);
      if (listener) this.once("connect", listener);
      const allowed = server.owns(this) || isAnswered(to);
      return dial(this, to, allowed && !(this instanceof TLSSocket));
    };
  });

  // There is no real peer to authenticate, so this gives a plain socket that only looks like a TLS socket.
  patches.replace(tls, "connect", (connectTls) => (...args) => {
    if (server.dialsOut) return connectTls(...args);
    const { options, to, listener } = connectArguments(args);
    const { socket: tunnel, servername, ALPNProtocols: offered, timeout } = options;
    if (tunnel) to.host = servername || to.host;
    const socket = Object.assign(new Socket(), FAKE_TLS_MEMBERS, {
      servername,
      alpnProtocol: server.protocolFor(offered),
    });
    if (timeout) socket.setTimeout(timeout);
    if (listener) socket.once("secureConnect", listener);
    socket.once("connect", () => socket.emit("secureConnect")).once("close", () => tunnel?.destroy());
    const isOurTunnel = tunnel !== undefined && server.owns(tunnel);
    return dial(socket, to, isOurTunnel || isAnswered(to));
  });
}

const FAKE_TLS_MEMBERS = {
  encrypted: true,
  authorized: true,
  getPeerCertificate: (): object => ({}),
  getProtocol: (): string => "TLSv1.3",
  getCipher: (): undefined => undefined,
  getSession: (): undefined => undefined,
  isSessionReused: (): boolean => false,
};

type PrivateSocket = Socket & {
  server?: unknown;
  _handle?: { readStop(): void };
  _host?: string;
  _httpMessage?: object;
  _isStdio?: boolean;
};

export function destinationOf(socket: PrivateSocket): Peer {
  const host = (socket as Partial<TLSSocket>).servername || socket._host || socket.remoteAddress || "localhost";
  return { host, port: socket.remotePort };
}

/** Diverts sockets opened before the replay: their writes go to a stand-in socket, and its answers are pushed back. */
export function divertOpenSockets(patches: Patches, server: ReplayServer, callers: Callers): void {
  const standIns = new WeakMap<Socket, Socket>();
  const isOutbound = (socket: PrivateSocket): boolean =>
    !server.owns(socket) &&
    !socket.server &&
    !socket._isStdio &&
    // An open Unix socket tells no address. Unlike a child's stdin, it can be read from.
    (socket.connecting || socket.remoteAddress !== undefined || socket.readable);

  function standInFor(socket: Socket): Socket {
    const standIn = Object.assign(new Socket(), { encrypted: socket instanceof TLSSocket });
    standIns.set(socket, standIn);
    // The real peer hears nothing more and will hang up. Stop reading, so that this cannot cut an answer short.
    (socket as PrivateSocket)._handle?.readStop();
    server.adopt(standIn).connect(destinationOf(socket) as TcpNetConnectOpts);
    standIn.on("data", (bytes) => socket.push(bytes)).on("end", () => socket.push(null));
    standIn.on("error", (error) => socket.destroy(error));
    standIn.on("close", () => standIn.readableEnded || socket.destroy());
    socket.once("close", () => standIn.destroy());
    return standIn;
  }

  patches.replace(Socket.prototype, "_writeGeneric", (write) => {
    return function (this: Socket, many: boolean, data, encoding, done: () => void) {
      const caller = callers.writingTo(this as PrivateSocket);
      server.noteWrite(this, caller);
      if (!isOutbound(this)) return write.call(this, many, data, encoding, done);
      const standIn = standIns.get(this) ?? standInFor(this);
      server.noteWrite(standIn, caller);
      for (const piece of many ? data : [{ chunk: data, encoding }]) standIn.write(piece.chunk, piece.encoding);
      return done();
    };
  });
}
