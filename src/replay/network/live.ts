// Really sends a request, to an origin that the user named with `--live`.
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import http2 from "node:http2";
import net, { isIP, type Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import tls from "node:tls";
import { context, fieldsOf } from "../../capture/index.js";
import { type Field, fieldValue } from "../../format/index.js";
import { HOP_BY_HOP, type RecordedResponse } from "./answer.js";
import type { OutgoingHead } from "./match.js";

const endToEnd = (fields: Field[]): Field[] =>
  fields.filter(([name]) => !HOP_BY_HOP.test(name) && !/^expect$/i.test(name));

/** Uses the version of HTTP that the client used. The answer is read whole, as a recorded one is. */
export async function sendLive(
  dialOut: (connect: () => Socket) => Socket,
  head: OutgoingHead,
  body: Uint8Array,
  gone: AbortSignal,
): Promise<RecordedResponse> {
  const url = new URL(head.url);
  const isHttp2 = fieldValue(head, ":path") !== undefined;
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const secure = { servername: isIP(host) ? undefined : host, ALPNProtocols: [isHttp2 ? "h2" : "http/1.1"] };
  // The pipeline's own request is the one to record, so this copy of it has no owner.
  return context().owners.run(undefined, async () => {
    const socket = dialOut(() =>
      url.protocol === "https:"
        ? tls.connect({ host, port: Number(url.port || 443), ...secure })
        : net.connect({ host, port: Number(url.port || 80) }),
    );
    const hangUp = (): void => void socket.destroy();
    gone.addEventListener("abort", hangUp);
    try {
      return await (isHttp2 ? overHttp2 : overHttp1)(socket, head, body);
    } finally {
      gone.removeEventListener("abort", hangUp);
      hangUp();
    }
  });
}

async function overHttp1(
  socket: Socket,
  { method, url, fields }: OutgoingHead,
  body: Uint8Array,
): Promise<RecordedResponse> {
  const path = url.replace(/^\w+:\/\/[^/]*/, "");
  const request = http.request({ method, path, setHost: false, createConnection: () => socket });
  for (const [name, value] of endToEnd(fields)) request.appendHeader(name, value);
  const [response] = (await once(request.on("error", () => {}).end(body), "response")) as [IncomingMessage];
  return {
    status: Number(response.statusCode),
    fields: endToEnd(fieldsOf(response.rawHeaders)),
    body: await buffer(response),
    trailers: fieldsOf(response.rawTrailers),
  };
}

async function overHttp2(socket: Socket, { url, fields }: OutgoingHead, body: Uint8Array): Promise<RecordedResponse> {
  const session = http2.connect(new URL(url).origin, { createConnection: () => socket }).on("error", () => {});
  const stream = session.request(Object.fromEntries(fields), { endStream: false });
  const response = { status: 0, fields: [] as Field[], trailers: [] as Field[] };
  stream.on("response", (headers, _flags, raw?: string[]) => {
    response.status = Number(headers[":status"]);
    response.fields = endToEnd(fieldsOf(raw));
  });
  stream.on("trailers", (_headers, _flags, raw?: string[]) => {
    response.trailers = fieldsOf(raw);
  });
  const received = await buffer(stream.end(body));
  return { ...response, body: received };
}
