// Hands a recorded request to the module's own server, through Node's HTTP parser and without any port.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, Server } from "node:net";
import { Duplex } from "node:stream";
import type { OnServerEvent } from "../integrations/index.js";
import { current } from "../record/index.js";
import { deferred } from "../util/index.js";

/** While `work` runs, an HTTP server that is told to listen opens no port, and is given to `onListen`. */
export async function withoutListening<T>(onListen: (server: Server) => void, work: () => Promise<T>): Promise<T> {
  const { listen } = Server.prototype;
  Server.prototype.listen = function (this: Server, ...args: unknown[]): Server {
    // Of Node's servers, only those for HTTP have a timeout.
    if (!("timeout" in this)) return Reflect.apply(listen, this, args);
    const [first, callback] = [args[0], args.at(-1)];
    const port = Number(Object(first).port ?? first) || 0;
    const address = (): AddressInfo => ({ address: "127.0.0.1", family: "IPv4", port });
    const close = (done?: () => void): Server => {
      process.nextTick(() => done?.());
      return this;
    };
    Object.defineProperty(Object.assign(this, { address, close }), "listening", { value: true, configurable: true });
    if (typeof callback === "function") this.once("listening", callback as () => void);
    process.nextTick(() => this.emit("listening"));
    onListen(this);
    return this;
  };
  try {
    return await work();
  } finally {
    Server.prototype.listen = listen;
  }
}

/** Of several servers, such as an application's and one for its metrics, the one on the request's port or else the first. */
export function serverFor(servers: Server[], { url }: Request): Server | undefined {
  const port = Number(new URL(url).port);
  return servers.find((server) => (server.address() as AddressInfo | null)?.port === port) ?? servers[0];
}

/** Resolves when the response has ended or was broken off. `record` is the hook of `stagewire/register`. */
export async function handRequest(server: Server, request: Request, record: OnServerEvent): Promise<void> {
  const url = new URL(request.url);
  const bytes = await wireBytes(request, url);
  const over = deferred<{ error: unknown } | undefined>();
  const socket = loopbackSocket(url.protocol === "https:");
  socket.on("close", () => over.resolve(undefined));
  const onRequest = (incoming: IncomingMessage, response: ServerResponse): void => {
    response.on("close", () => over.resolve(undefined));
    try {
      record(server, "request", [incoming, response], () => {
        // Asking for its id opens the run now, so that there is one to compare even if today's code makes no call.
        void current().runId;
        return server.emit("request", incoming, response);
      });
    } catch (error) {
      over.resolve({ error });
    }
  };
  createServer({ maxHeaderSize: bytes.length + 1024 }, onRequest).emit("connection", socket);
  socket.push(bytes);
  const thrown = await over.promise;
  socket.destroy();
  if (thrown) throw thrown.error;
}

async function wireBytes(request: Request, { host, pathname, search }: URL): Promise<Buffer> {
  const body = Buffer.from(await request.arrayBuffer());
  const fields = new Map([["host", host], ...request.headers]);
  for (const name of ["transfer-encoding", "expect"]) fields.delete(name);
  if (body.length > 0 || fields.has("content-length")) fields.set("content-length", String(body.length));
  const lines = [`${request.method} ${pathname}${search} HTTP/1.1`, ...[...fields].map((field) => field.join(": "))];
  return Buffer.concat([Buffer.from(`${lines.join("\r\n")}\r\n\r\n`, "latin1"), body]);
}

/** Drops what is written to it, since the recorder has seen the response by then. */
function loopbackSocket(encrypted: boolean): Duplex {
  const socket = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
  const same = (): Duplex => socket;
  const address = "127.0.0.1";
  return Object.assign(socket, {
    ...(encrypted && { encrypted }),
    remoteAddress: address,
    localAddress: address,
    address: (): AddressInfo => ({ address, family: "IPv4", port: 0 }),
    setTimeout: same,
    setNoDelay: same,
    setKeepAlive: same,
    ref: same,
    unref: same,
  });
}
