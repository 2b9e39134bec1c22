// Clients that check what they are answered, or that are steered by its headers.
import dns from "node:dns";
import http2 from "node:http2";
import { createRequire } from "node:module";
import { crc32 } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { stage } from "../../../src/entry/record.js";
import { replay } from "../../../src/entry/replay.js";
import { listen, record, serve } from "../../replay/support.js";

const load = createRequire(new URL("../clients/", import.meta.url));
const PASSWORD = "Zk82hq7LmP9x";
const WITH_SECRET = `Use postgres://app:${PASSWORD}@db.test/app to connect`;
const aws = (endpoint) => ({
  endpoint,
  region: "us-east-1",
  maxAttempts: 1,
  credentials: { accessKeyId: "dummy", secretAccessKey: "dummy" },
});
const uint32 = (number) => Buffer.from(number.toString(16).padStart(8, "0"), "hex");

/** Gives what `work` gave in a replay, which must pass. The stage returns nothing, since a cut cannot be compared. */
async function replayed(work) {
  let seen: unknown;
  const call = stage("call", async () => {
    seen = await work();
  });
  const { dir, error } = await record(call, { input: 1 });
  expect(error).toBeUndefined();
  seen = undefined;
  const { rows } = await replay(dir, call);
  expect(rows.filter(({ result }) => result !== "PASS")).toEqual([]);
  return seen;
}

test("S3: an upload, and a download whose checksum covers a secret", async () => {
  const { S3Client, GetObjectCommand, PutObjectCommand } = load("@aws-sdk/client-s3");
  const { url } = await serve(({ method }, response) =>
    response
      .setHeader("x-amz-checksum-crc32", uint32(crc32(WITH_SECRET)).toString("base64"))
      .end(method === "GET" ? WITH_SECRET : ""),
  );
  const s3 = new S3Client({ ...aws(url), forcePathStyle: true });
  const page = await replayed(async () => {
    await s3.send(new PutObjectCommand({ Bucket: "docs", Key: "new", Body: "text" }));
    return (await s3.send(new GetObjectCommand({ Bucket: "docs", Key: "setup" }))).Body.transformToString();
  });
  expect(page).toBe(WITH_SECRET.replace(PASSWORD, "*".repeat(PASSWORD.length)));
});

test("Elasticsearch, whose client checks the product's header", async () => {
  const { url } = await serve((_, response) =>
    response
      .writeHead(200, { "x-elastic-product": "Elasticsearch", "content-type": "application/json" })
      .end('{"took":3}'),
  );
  const client = new (load("@elastic/elasticsearch").Client)({ node: url, auth: { apiKey: "dummy" } });
  expect(await replayed(() => client.search({ index: "docs", query: { match: { body: "refunds" } } }))).toEqual({
    took: 3,
  });
});

test("Gemini's upload, which goes on at a URL from a header", async () => {
  const { url } = await serve((request, response) => {
    const isStart = request.headers["x-goog-upload-command"] === "start";
    response
      .setHeader("content-type", "application/json")
      .setHeader("x-goog-upload-status", isStart ? "active" : "final");
    if (isStart)
      response.setHeader("x-goog-upload-url", `${url}/upload/v1beta/files?upload_id=AHx7Qm2&upload_protocol=resumable`);
    response.end(isStart ? "{}" : '{"file":{"name":"files/abc"}}');
  });
  const { files } = new (load("@google/genai").GoogleGenAI)({ apiKey: "dummy", httpOptions: { baseUrl: url } });
  const file = new Blob(["Refunds take 14 days."], { type: "text/plain" });
  expect(await replayed(() => files.upload({ file }))).toMatchObject({ name: "files/abc" });
});

test.each(["ConverseStream", "InvokeModelWithResponseStream"])("Bedrock's %s, with a cut", async (command) => {
  const bedrock = load("@aws-sdk/client-bedrock-runtime");
  const codec = new (load("@smithy/eventstream-codec").EventStreamCodec)(String, Buffer.from);
  const delta = { delta: { text: WITH_SECRET } };
  const [type, value] =
    command === "ConverseStream" ? ["contentBlockDelta", delta] : ["chunk", { bytes: btoa(JSON.stringify(delta)) }];
  const headers = {
    ":message-type": { type: "string", value: "event" },
    ":event-type": { type: "string", value: type },
  };
  const server = http2.createServer().on("stream", (stream) => {
    stream.resume().respond({ "content-type": "application/vnd.amazon.eventstream" });
    stream.end(codec.encode({ headers, body: Buffer.from(JSON.stringify(value)) }));
  });
  const client = new bedrock.BedrockRuntimeClient(aws((await listen(server)).url));
  const said = await replayed(async () => {
    const { stream, body } = await client.send(
      new bedrock[`${command}Command`]({ modelId: "m", messages: [], body: "{}" }),
    );
    let text = "";
    for await (const { contentBlockDelta, chunk } of stream ?? body)
      text += (contentBlockDelta ?? JSON.parse(Buffer.from(chunk.bytes).toString())).delta.text;
    return text;
  });
  expect(said).toMatch(/^Use postgres:\/\/a.*\*{12}.*\/app to connect$/);
});

test("gRPC to a host's name: an answer, and an error with its status", async () => {
  const grpc = load("@grpc/grpc-js");
  const server = new grpc.Server();
  onTestFinished(() => server.forceShutdown());
  const search = ({ request }, done) => (request === "refunds" ? done(null, "hits") : done({ code: 5, details: "" }));
  server.register("/store.Store/Search", search, Buffer.from, String, "unary");
  const port = await new Promise((done) =>
    server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (_, port) => done(port)),
  );
  // In place of a name server.
  const lookup = vi.spyOn(dns.promises, "lookup").mockResolvedValue([{ address: "127.0.0.1", family: 4 }]);
  onTestFinished(() => lookup.mockRestore());
  const settings = {
    "grpc.use_local_subchannel_pool": 1,
    "grpc.enable_http_proxy": 0,
    "grpc.service_config_disable_resolution": 1,
  };
  const answers = await replayed(async () => {
    const client = new grpc.Client(`vectors.test:${port}`, grpc.credentials.createInsecure(), settings);
    const ask = (question) =>
      new Promise((done) =>
        client.makeUnaryRequest(
          "/store.Store/Search",
          Buffer.from,
          String,
          question,
          { deadline: Date.now() + 30_000 },
          (error, hits) => done(error?.code ?? hits),
        ),
      );
    const both = [await ask("refunds"), await ask("nothing")];
    client.close();
    return both;
  });
  expect([answers, lookup.mock.calls.length]).toEqual([["hits", 5], 1]);
});
