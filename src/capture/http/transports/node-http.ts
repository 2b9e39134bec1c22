// node:http and node:https, which axios, got and node-fetch use.
import { errorMonitor } from "node:events";
import type { ClientRequest } from "node:http";
import type { Socket } from "node:net";
import { CapturedExchange } from "../exchange.js";
import { guarded, type Owner, reportFault } from "../owner.js";
import { applyAs, currentOwner, fieldsOf, wrap } from "./hooks.js";
import { ignoreWrites, isRealSocket, tapOf } from "./socket-tap.js";

/** What is known of a request while it waits for a socket. */
interface Pending {
  owner: Owner | undefined;
  port?: unknown;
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
  wrap(http.ClientRequest.prototype, "onSocket", (onSocket, request, args) => {
    const pending = pendingOf(request);
    pending.hasSocket = true;
    guarded(pending.owner, () => attach(request, pending, args[0] as Socket | undefined));
    // The response's callbacks inherit this context, and a redirect is followed from one of them.
    return applyAs(pending.owner, onSocket, request, args);
  });
}

function pendingOf(request: ClientRequest): Pending {
  const pending = pendings.get(request) ?? { owner: currentOwner() };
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
  request.on(errorMonitor, (error: unknown) => exchange.fail(error));
  request.prependListener("close", () => exchange.end("its connection was closed"));
  pending.exchange = exchange;
  return exchange;
}

function attach(request: ClientRequest, pending: Pending, socket: Socket | undefined): void {
  if (socket) ignoreWrites(socket);
  if (!pending.owner?.listening) return;
  if (socket && !isRealSocket(socket)) {
    const why = `a call to ${originOf(request, pending.port)} did not go to a network socket (a mock?), and was not recorded`;
    reportFault(pending.owner, why);
    pending.exchange?.end("it did not go to a network socket");
    return;
  }
  const exchange = open(request, pending);
  // Node hands the socket of a request that was destroyed in the queue to the next one.
  if (!exchange || !socket || request.destroyed) return;
  const tap = tapOf(socket);
  tap.reset();
  tap.carry(exchange);
  if (socket.connecting) socket.once("encrypted" in socket ? "secureConnect" : "connect", exchange.markUnsent());
}

/** Where the connection goes. The port in the `host` header is used only if a custom agent hid the real one. */
function originOf(request: ClientRequest, port: unknown): string {
  const host = request.host.includes(":") && !request.host.startsWith("[") ? `[${request.host}]` : request.host;
  const stated = port ?? /:(\d+)$/.exec(String(request.getHeader("host")))?.[1];
  const origin = `${request.protocol}//${host}${stated ? `:${stated}` : ""}`;
  return URL.canParse(origin) ? new URL(origin).origin : origin;
}
