// node:http and node:https, which axios, got and node-fetch use.

import { errorMonitor } from "node:events";
import type { ClientRequest } from "node:http";
import type { Socket } from "node:net";
import { markHttp } from "../../sockets/index.js";
import { CapturedExchange } from "../exchange.js";
import { guarded, type Owner } from "../owner.js";
import { applyAs, fieldsOf, ownerOfNewRequest, wrap } from "./hooks.js";
import { builtInProxy, originFrom, proxyOrigin } from "./route.js";
import { declareMock, ignoreWrites, isRealSocket, tapOf } from "./socket-tap.js";

/** What is known of a request while it waits for a socket. */
interface Pending {
  owner: Owner | undefined;
  port?: unknown;
  /** The proxy that its agent names. */
  proxy?: string;
  hasSocket?: boolean;
  exchange?: CapturedExchange;
}

const pendings = new WeakMap<ClientRequest, Pending>();

export function captureNodeHttp(): void {
  const http = process.getBuiltinModule("node:http");
  // `addRequest` runs in the sender's async context. A queued request gets its socket later, in some other context.
  wrap(http.Agent.prototype, "addRequest", (addRequest, agent, args) => {
    const [request, options] = args as [ClientRequest, { port?: unknown }?];
    const pending = pendingOf(request);
    pending.port = options?.port;
    const result = addRequest.apply(agent, args);
    if (!pending.hasSocket) guarded(pending.owner, () => open(request, pending));
    return result;
  });
  // An agent need not extend Node's. If it then fails to connect, only the making of the head shows the request.
  wrap(http.ClientRequest.prototype, "_implicitHeader", (makeHead, request, args) => {
    const pending = pendingOf(request);
    if (!pending.hasSocket) guarded(pending.owner, () => open(request, pending));
    return makeHead.apply(request, args);
  });
  wrap(http.ClientRequest.prototype, "onSocket", (onSocket, request, args) => {
    const pending = pendingOf(request);
    pending.hasSocket = true;
    guarded(pending.owner, () => attach(request, pending, args[0] as Socket | undefined));
    // The response's callbacks inherit this context, and a redirect is followed from one of them.
    return applyAs(pending.owner, onSocket, request, args);
  });
}

function pendingOf(request: ClientRequest): Pending {
  const pending = pendings.get(request) ?? { owner: ownerOfNewRequest() };
  pendings.set(request, pending);
  return pending;
}

function open(request: ClientRequest, pending: Pending): CapturedExchange | undefined {
  if (pending.exchange || !pending.owner?.listening) return pending.exchange;
  const exchange = new CapturedExchange(pending.owner, {
    transport: "node:http",
    method: request.method,
    origin: originOf(request, pending.port),
    target: request.path,
    fields: fieldsOf(request.getHeaders()),
  });
  // Unlike a listener for `error`, this one leaves an unhandled error unhandled.
  request.on(errorMonitor, (error: unknown) => exchange.fail(error, tunnelRefusal(error)));
  request.prependListener("close", () => exchange.end("its connection was closed"));
  const socketPath: unknown = Reflect.get(request, "socketPath");
  if (socketPath) exchange.peer = `unix:${socketPath}`;
  const noteProxy = (proxy: unknown): void =>
    exchange.observe(() => {
      if (exchange.via !== pending.proxy) return;
      pending.proxy = proxyOrigin(proxy);
      exchange.via = pending.proxy;
    });
  // The agents of the proxy-agent family hold their proxy, or announce the one that they chose.
  const agent = Reflect.get(request, "agent") ?? {};
  noteProxy(Object.getOwnPropertyDescriptor(agent, "proxy")?.value ?? builtInProxy(agent, request.host, pending.port));
  request.on("proxy", (event) => noteProxy(event?.proxy));
  pending.exchange = exchange;
  return exchange;
}

/** Node's own agent keeps nothing of a proxy's refusal but its status. */
function tunnelRefusal(error: unknown): string | undefined {
  const member = (name: string): unknown => Object.getOwnPropertyDescriptor(Object(error), name)?.value;
  const status = member("code") === "ERR_PROXY_TUNNEL" && member("statusCode");
  return status ? `the proxy refused a tunnel with the status ${status}` : undefined;
}

function attach(request: ClientRequest, pending: Pending, socket: Socket | undefined): void {
  if (socket) {
    ignoreWrites(socket);
    const mayLeaveHttp = request.method === "CONNECT" || request.hasHeader("upgrade");
    markHttp(socket, mayLeaveHttp ? () => !Reflect.get(request, "upgradeOrConnect") : undefined);
  }
  if (!pending.owner?.listening) return;
  if (socket && !isRealSocket(socket)) {
    // When a proxy refuses a tunnel, its agent hands the client the answer on a socket that cannot be written to.
    if (pending.exchange?.via && !socket.writable) tapOf(socket).carryRefusal(pending.exchange);
    else declareMock(pending.owner, originOf(request, pending.port), pending.exchange);
    return;
  }
  const exchange = open(request, pending);
  // Node hands the socket of a request that was destroyed in the queue to the next one.
  if (!exchange || !socket || request.destroyed) return;
  const tap = tapOf(socket);
  tap.reset();
  // The socket knows better than the agent, which may have passed its proxy by.
  if (socket.remotePort !== undefined && exchange.via === pending.proxy) exchange.via = undefined;
  tap.carry(exchange);
  if (socket.connecting) socket.once("encrypted" in socket ? "secureConnect" : "connect", exchange.markUnsent());
}

/** Where the connection goes. The port in the `host` header is used only if a custom agent hid the real one. */
function originOf(request: ClientRequest, port: unknown): string {
  const stated = port ?? /:(\d+)$/.exec(String(request.getHeader("host")))?.[1];
  return originFrom(request.protocol, request.host, stated);
}
