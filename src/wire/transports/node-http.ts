// node:http and node:https, which axios, got and node-fetch use.
import { errorMonitor } from "node:events";
import type { ClientRequest } from "node:http";
import type { Socket } from "node:net";
import type { Owner } from "../contract.js";
import { CapturedExchange } from "../exchange.js";
import { guarded, reportFault } from "../faults.js";
import { callAs, currentOwner, fieldsOf, wrap } from "./hooks.js";
import { ignoreWrites, isRealSocket, tapOf } from "./socket-tap.js";

interface Call {
  owner: Owner | undefined;
  port?: unknown;
  hasSocket?: boolean;
  exchange?: CapturedExchange;
}

const calls = new WeakMap<ClientRequest, Call>();

export function captureNodeHttp(): void {
  const http = process.getBuiltinModule("node:http");
  // Called by the request's constructor, so in the caller's context. A queued request gets its socket in another's.
  wrap(
    http.Agent.prototype,
    "addRequest",
    (addRequest) =>
      function (...args) {
        const [request, options] = args as [ClientRequest, { port?: unknown }?];
        const call = callOf(request);
        call.port = options?.port;
        const result = addRequest.apply(this, args);
        if (!call.hasSocket) guarded(call.owner, () => open(request, call));
        return result;
      },
  );
  wrap<ClientRequest>(
    http.ClientRequest.prototype,
    "onSocket",
    (onSocket) =>
      function (...args) {
        const call = callOf(this);
        call.hasSocket = true;
        guarded(call.owner, () => attach(this, call, args[0] as Socket | undefined));
        // The response's callbacks inherit this context, and a redirect is followed from one of them.
        return callAs(call.owner, onSocket, this, args);
      },
  );
}

function callOf(request: ClientRequest): Call {
  const call = calls.get(request) ?? { owner: currentOwner() };
  calls.set(request, call);
  return call;
}

function open(request: ClientRequest, call: Call): CapturedExchange | undefined {
  if (call.exchange || !call.owner?.listening) return call.exchange;
  const exchange = new CapturedExchange(call.owner, {
    transport: "node:http",
    method: request.method,
    origin: originOf(request, call.port),
    target: request.path,
    fields: fieldsOf(request.getHeaders()),
  });
  // Unlike a listener for `error`, this one leaves an unhandled error unhandled.
  request.on(errorMonitor, (error: unknown) => exchange.fail(error));
  request.prependListener("close", () => exchange.end("its connection was closed"));
  call.exchange = exchange;
  return exchange;
}

function attach(request: ClientRequest, call: Call, socket: Socket | undefined): void {
  if (socket) ignoreWrites(socket);
  if (!call.owner?.listening) return;
  if (socket && !isRealSocket(socket)) {
    const why = `a call to ${originOf(request, call.port)} did not go to a network socket (a mock?), and was not recorded`;
    reportFault(call.owner, why);
    call.exchange?.end("it did not go to a network socket");
    return;
  }
  const exchange = open(request, call);
  // Node hands the socket of a request that was destroyed in the queue to the next one.
  if (!exchange || !socket || request.destroyed) return;
  const tap = tapOf(socket);
  tap.reset();
  tap.carry(exchange);
  if (socket.connecting) socket.once("encrypted" in socket ? "secureConnect" : "connect", exchange.doubtSending());
}

/** Where the connection goes. The `host` header may say otherwise, and is all that an agent of another kind leaves. */
function originOf(request: ClientRequest, port: unknown): string {
  const host = request.host.includes(":") && !request.host.startsWith("[") ? `[${request.host}]` : request.host;
  const stated = port ?? /:(\d+)$/.exec(String(request.getHeader("host")))?.[1];
  const origin = `${request.protocol}//${host}${stated ? `:${stated}` : ""}`;
  return URL.canParse(origin) ? new URL(origin).origin : origin;
}
