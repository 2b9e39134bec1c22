// Closes every way out of this process that Node offers, and leads HTTP connections to the switchboard instead.
import dgram from "node:dgram";
import dns from "node:dns";
import http2, { type ClientHttp2Session } from "node:http2";
import { syncBuiltinESMExports } from "node:module";
import net, { Socket } from "node:net";
import { PassThrough } from "node:stream";
import tls, { TLSSocket } from "node:tls";
import { Callers } from "./callers.js";
import type { Method, Patches } from "./patches.js";
import { sleep } from "./sleep.js";
import type { Peer, Switchboard } from "./switchboard.js";

/** Until the patches are undone, nothing that this thread sends reaches another process. */
export function isolate(patches: Patches, board: Switchboard): void {
  divertConnections(patches, board);
  const callers = new Callers(patches);
  divertOpenSockets(patches, board, callers);
  divertOpenSessions(patches, board, callers);
  refuseLookups(patches, board);
  spareClientsFakeTimers(patches);
  const send: Method = (...args) => failLater(args, board.refuse("a UDP datagram"));
  patches.replace(dgram.Socket.prototype, "send", () => send);
  // Named imports of Node's modules must see the replacements too.
  syncBuiltinESMExports();
}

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

/** An HTTP client may connect anywhere, since its request says more than its address. The rest is refused at once. */
function calledByHttpClient(): boolean {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 8;
  const { stack } = new Error();
  Error.stackTraceLimit = limit;
  return HTTP_CLIENT.test(String(stack));
}

function divertConnections(patches: Patches, board: Switchboard): void {
  const connect = Socket.prototype.connect as Method;
  const dial = (socket: Socket, to: Peer, allowed: boolean): Socket =>
    allowed
      ? (connect.call(socket, { path: board.listenFor(socket, to) }) as Socket)
      : socket.destroy(board.refuse(`a connection to ${board.describe(to)}`));

  patches.replace(Socket.prototype, "connect", () => {
    return function (this: Socket, ...args) {
      const { to, listener } = connectArguments(args);
      if (listener) this.once("connect", listener);
      const allowed = board.owns(this) || board.expects(to) || calledByHttpClient();
      return dial(this, to, allowed && !(this instanceof TLSSocket));
    };
  });

  // There is no peer to authenticate, so the socket carries plain text and only says that it is encrypted.
  patches.replace(tls, "connect", () => (...args) => {
    const { options, to, listener } = connectArguments(args);
    const { socket: tunnel, servername, ALPNProtocols: offered, timeout } = options;
    if (tunnel) to.host = servername || to.host;
    const socket = Object.assign(new Socket(), AS_TLS, { servername, alpnProtocol: board.protocolFor(offered) });
    if (timeout) socket.setTimeout(timeout);
    if (listener) socket.once("secureConnect", listener);
    socket.once("connect", () => socket.emit("secureConnect")).once("close", () => tunnel?.destroy());
    return dial(socket, to, (tunnel !== undefined && board.owns(tunnel)) || board.expects(to) || calledByHttpClient());
  });
}

const AS_TLS = {
  encrypted: true,
  authorized: true,
  getPeerCertificate: (): object => ({}),
  getProtocol: (): string => "TLSv1.3",
  getCipher: (): undefined => undefined,
  getSession: (): undefined => undefined,
  isSessionReused: (): boolean => false,
};

type Internals = Socket & {
  server?: unknown;
  _handle?: { readStop(): void };
  _host?: string;
  _httpMessage?: object;
  _isStdio?: boolean;
};

function destinationOf(socket: Internals): Peer {
  const host = (socket as Partial<TLSSocket>).servername || socket._host || socket.remoteAddress || "localhost";
  return { host, port: socket.remotePort };
}

/** A keep-alive socket from before the replay: what is written to it goes to a stand-in, whose answers it reads. */
function divertOpenSockets(patches: Patches, board: Switchboard, callers: Callers): void {
  const standIns = new WeakMap<Socket, Socket>();
  const leadsOut = (socket: Internals): boolean =>
    !board.owns(socket) &&
    !socket.server &&
    !socket._isStdio &&
    (socket.connecting || socket.remoteAddress !== undefined || Boolean(socket._httpMessage));

  function standInFor(socket: Socket): Socket {
    const standIn = Object.assign(new Socket(), { encrypted: socket instanceof TLSSocket });
    standIns.set(socket, standIn);
    // Its real peer hears nothing more and will hang up, which must not cut an answer short.
    (socket as Internals)._handle?.readStop();
    board.adopt(standIn).connect(destinationOf(socket) as net.TcpNetConnectOpts);
    standIn.on("data", (bytes) => socket.push(bytes)).on("end", () => socket.push(null));
    standIn.on("error", (error) => socket.destroy(error));
    standIn.on("close", () => standIn.readableEnded || socket.destroy());
    socket.once("close", () => standIn.destroy());
    return standIn;
  }

  // Both `_write` and `_writev` end here.
  patches.replace(Socket.prototype, "_writeGeneric", (write) => {
    return function (this: Socket, many: boolean, data, encoding, done: () => void) {
      const caller = callers.writingTo(this as Internals);
      board.noteWrite(this, caller);
      if (!leadsOut(this)) return write.call(this, many, data, encoding, done);
      const standIn = standIns.get(this) ?? standInFor(this);
      board.noteWrite(standIn, caller);
      for (const piece of many ? data : [{ chunk: data, encoding }]) standIn.write(piece.chunk, piece.encoding);
      return done();
    };
  });
}

/** HTTP/2 writes below the socket's methods, so a session from before the replay is swapped at `request`. */
function divertOpenSessions(patches: Patches, board: Switchboard, callers: Callers): void {
  const sample = http2.connect("http://localhost", { createConnection: () => new PassThrough() });
  sample.on("error", () => {}).destroy();
  const standIns = new WeakMap<ClientHttp2Session, ClientHttp2Session>();

  function standInFor(session: ClientHttp2Session): ClientHttp2Session {
    const origin = `${session.encrypted ? "https" : "http"}://${board.describe(destinationOf(session.socket))}`;
    const standIn = http2.connect(origin).on("error", () => {});
    standIns.set(session, standIn);
    return standIn;
  }

  patches.replace(Object.getPrototypeOf(sample), "request", (request) => {
    return function (this: ClientHttp2Session, ...args) {
      const usable = this.destroyed || board.owns(this.socket);
      const session = usable ? this : (standIns.get(this) ?? standInFor(this));
      if (!session.destroyed) board.noteStream(session.socket, callers.next("node:http2"));
      return request.apply(session, args);
    };
  });
}

/** undici waits for `setImmediate` before it uses a connection again, and a test's fake one never comes. */
function spareClientsFakeTimers(patches: Patches): void {
  if (String(setImmediate).includes("new Immediate")) return;
  patches.replace(globalThis, "setImmediate", (fake) => (callback, ...args) => {
    if (!calledByHttpClient()) return fake(callback, ...args);
    sleep(1).then(() => callback(...args));
    return fake(() => {});
  });
}

function failLater(args: unknown[], error: Error): void {
  const callback = args.findLast((arg) => typeof arg === "function");
  if (callback) process.nextTick(callback, error);
}

function refuseLookups(patches: Patches, board: Switchboard): void {
  const promising = [dns.promises, dns.promises.Resolver.prototype];
  for (const target of [dns, dns.Resolver.prototype, ...promising]) {
    for (const name of Object.getOwnPropertyNames(target).filter((key) => /^(lookup|resolve|reverse)/.test(key))) {
      patches.replace(target, name, (original) => {
        return function (this: unknown, host, ...rest) {
          // `listen` looks up its address, and these need no server.
          if (name === "lookup" && (host === "localhost" || net.isIP(host))) return original.call(this, host, ...rest);
          const error = board.refuse(`a DNS lookup of ${host}`);
          return promising.includes(target as never) ? Promise.reject(error) : failLater(rest, error);
        };
      });
    }
  }
}
