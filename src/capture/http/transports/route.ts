// Where a connection really went, which its request need not say.
import type { Socket } from "node:net";
import type { CapturedExchange } from "../exchange.js";

type PrivateSocket = Socket & { _parent?: PrivateSocket | null; _host?: string | null; encrypted?: boolean };

/** Notes the socket's first hop, once it has connected, if that is not the exchange's own origin. */
export function noteRoute(exchange: CapturedExchange, socket: Socket, resolvesNames = false): void {
  // TLS through a tunnel is a socket on top of the one that was dialled.
  let dialled: PrivateSocket = socket;
  while (dialled._parent) dialled = dialled._parent;
  function note(): void {
    const { _host: name, remoteAddress, remotePort, encrypted } = dialled;
    if (remotePort === undefined || remoteAddress === undefined) return;
    const meant = new URL(exchange.peer ?? exchange.origin);
    const hop = (scheme: string): string => originFrom(scheme, name ?? remoteAddress, remotePort);
    const isSamePort = Number(meant.port || (meant.protocol === "https:" ? 443 : 80)) === remotePort;
    if (hop(meant.protocol) === meant.origin || (resolvesNames && !name && isSamePort)) return;
    exchange.via = hop(encrypted ? "https:" : "http:");
  }
  if (dialled.connecting) dialled.once("connect", () => exchange.observe(note));
  else note();
}

/** The origin of a proxy as its agent holds it: a URL, as text or parsed in either of Node's ways. */
export function proxyOrigin(proxy: unknown): string | undefined {
  const parts = typeof proxy === "string" && URL.canParse(proxy) ? new URL(proxy) : Object(proxy);
  const host: unknown = parts.hostname ?? parts.host;
  return typeof host === "string" ? originFrom(parts.protocol ?? "http:", host, parts.port) : undefined;
}

/** The proxy that one of Node's own agents, given `proxyEnv` or NODE_USE_ENV_PROXY, will use for this server. */
export function builtInProxy(agent: object, host: string, port: unknown): unknown {
  const key = Object.getOwnPropertySymbols(agent).find(({ description }) => description === "kProxyConfig");
  const config = key && Object.getOwnPropertyDescriptor(agent, key)?.value;
  return config?.shouldUseProxy?.(host, port) ? config.href : undefined;
}

export function originFrom(protocol: string, host: string, port: unknown): string {
  const bracketed = host.includes(":") && !host.startsWith("[") ? `[${host}]` : host;
  const origin = `${protocol.replace(/:?$/, ":")}//${bracketed}${port ? `:${port}` : ""}`;
  const parsed = URL.canParse(origin) ? new URL(origin).origin : "null";
  return parsed === "null" ? origin : parsed;
}
