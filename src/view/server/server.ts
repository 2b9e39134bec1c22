// The viewer's HTTP server. It listens on loopback, and answers only a GET that names it and has its token.

import { AsyncResource } from "node:async_hooks";
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { StagewireError } from "../../format/index.js";
import { messageOf } from "../../util/index.js";
import { viewerHtml } from "../report/html.js";
import { QUERIES, type Viewed } from "./queries.js";

export interface Viewer {
  /** With the token. */
  address: string;
  close(): void;
}

type Reply = [status: number, type: string, body: string];

const HEADERS = {
  "cache-control": "no-store",
  // The address holds the token.
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  "cross-origin-resource-policy": "same-origin",
  allow: "GET, HEAD",
};

export async function startViewer(viewed: Viewed, port: number): Promise<Viewer> {
  const token = randomBytes(24).toString("hex");
  const page = await viewerHtml({ store: viewed.location, filters: viewed.filterFields });

  async function replyTo({ method, url = "", headers, socket }: IncomingMessage): Promise<Reply> {
    const own = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${socket.localPort}`));
    const host = own.find(({ host }) => host === headers.host?.toLowerCase());
    const target = host && URL.parse(url, host.href);
    // A site can point its own name at 127.0.0.1, but the browser then sends that name.
    if (!target || target.origin !== host.origin) return [403, "text/plain", "This viewer serves 127.0.0.1 only."];
    const given = Buffer.from(target.searchParams.get("token") ?? "");
    if (given.length !== token.length || !timingSafeEqual(given, Buffer.from(token))) {
      return [403, "text/plain", "Open the whole address that `stagewire ui` printed. Its token is new at each start."];
    }
    if (method !== "GET" && method !== "HEAD") return [405, "text/plain", "The viewer changes nothing."];
    if (target.pathname === "/") return [200, "text/html", page];
    const [, query] = Object.entries(QUERIES).find(([name]) => target.pathname === `/api/${name}`) ?? [];
    if (query === undefined) return [404, "text/plain", "There is no such page."];
    return [200, "application/json", JSON.stringify(await query(viewed, target.searchParams))];
  }

  // Bound, so that each request has the identity and the keys of the task that started the viewer.
  const replyWithKeys = AsyncResource.bind(replyTo);
  const server = createServer(async (request, response) => {
    const [status, type, body] = await replyWithKeys(request).catch(
      (error: unknown): Reply => [error instanceof StagewireError ? 400 : 500, "text/plain", messageOf(error)],
    );
    response.writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8` }).end(body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    address: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    close: () => server.close().closeAllConnections(),
  };
}
