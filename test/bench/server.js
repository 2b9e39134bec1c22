// The vendor that the services call, and the sink that every tracer exports to. Loopback only.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { marksIn } from "./payloads.js";
import { answerAsVendor } from "./vendor.js";

export async function startServer() {
  let exported = [];
  const server = createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
    const body = await buffer(request);
    if (request.url.startsWith("/vendor/")) return answerAsVendor(body.toString(), response);
    exported.push(request.headers["content-encoding"] === "gzip" ? gunzipSync(body) : body);
    response.setHeader("content-type", "application/json").end("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    /** The marks that reached the sink since the last call. */
    takeExported() {
      const marks = exported.flatMap((body) => marksIn(body.toString("latin1")));
      exported = [];
      return marks;
    },
    close: () => server.close().closeAllConnections(),
  };
}
