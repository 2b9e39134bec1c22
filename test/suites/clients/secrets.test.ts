// Where a key or personal data can enter a stage other than as a client's own credential.
import axios from "axios";
import { expect, test } from "vitest";
import { stage } from "../../../src/entry/record.js";
import { digestBytes } from "../../../src/format/digest.js";
import { canary } from "../../capture/owner.js";
import { closedOrigin, head, ok, rawServer } from "../../support/raw-server.js";
import { anthropic, bedrock, chat, langchain, openai, qdrant } from "./clients.js";
import { everyByte, expectNoTrace, record } from "./recorded.js";
import { serveVendors } from "./vendors.js";

test("a key that is the stage's argument is cut once the call shows what it is", async () => {
  const { origin } = await serveVendors();
  const key = canary();
  const generate = stage("generate", (plain: string) => openai(origin, plain).chat.completions.create(chat("Hi")));
  expectNoTrace((await record(() => generate(key))).closed.dir, key);
});

test.each([openai, anthropic, langchain, qdrant, bedrock])(
  "a client passed as an argument is not walked (%#)",
  async (make) => {
    const key = canary();
    const client = make(await closedOrigin(), key);
    const idle = stage("idle", (_client: unknown) => "unused");
    expectNoTrace((await record(() => idle(client))).closed.dir, key);
  },
);

test("a URL with a user part, which fetch refuses and quotes, is cut from the argument and the error", async () => {
  const key = canary();
  const url = (await closedOrigin()).replace("//", `//me:${key}@`);
  const download = stage("download", (from: string) => fetch(from));
  const { error, closed } = await record(() => download(url));
  expect(error.message).toContain(key);
  expectNoTrace(closed.dir, key);
});

test("axios's response and its error, which hold the whole request, leak nothing", async () => {
  const [password, token, cookie] = [canary(), canary(), canary()];
  const { origin } = await rawServer(({ send, path }) =>
    send(path.startsWith("/ok") ? ok("fine") : head("403 No", "Content-Length: 0")),
  );
  const options = {
    proxy: false as const,
    auth: { username: "me", password },
    params: { token },
    headers: { cookie: `sid=${cookie}` },
  };
  const get = stage("get", (path: string) => axios.get(origin + path, options));
  const { error, closed, exchanges } = await record(async () => [await get("/ok"), await get("/no")]);
  expect([error.status, exchanges.length]).toEqual([403, 2]);
  for (const key of [password, btoa(`me:${password}`), token, cookie]) expectNoTrace(closed.dir, key);
});

test("each of openai's retries is its own exchange", async () => {
  const server = await rawServer(({ send }) =>
    send(
      server.exchanges.length < 3
        ? head("429 Slow", "retry-after-ms: 1", "Content-Length: 0")
        : ok("{}", "Content-Type: application/json"),
    ),
  );
  const generate = stage("generate", () => openai(server.origin, canary()).chat.completions.create(chat("Hi")));
  const { exchanges } = await record(() => generate());
  expect(exchanges.map(({ response }) => response.wire)).toEqual(server.exchanges.map(({ sent }) => sent));
  expect(exchanges.map(({ status }) => status)).toEqual(["429", "429", "200"]);
});

test("withheld bodies leave neither bytes nor digest, and verify as NOT RUN", async () => {
  const { origin, calls } = await serveVendors();
  const ask = (prompt: string) => openai(origin, canary()).chat.completions.create(chat(prompt));
  const generate = stage("generate", ask, { inputs: [{ withhold: true }], output: { withhold: true } });
  const { exchange, closed, report } = await record(() => generate("Ada Lovelace's diagnosis"));
  expect(exchange).toMatchObject({ request: { no_body: "withheld" }, response: { no_body: "withheld" } });
  for (const trace of ["Lovelace", digestBytes(calls[0].received), digestBytes(calls[0].sent)]) {
    expect(everyByte(closed.dir)).not.toContain(trace.replace("sha256:", ""));
  }
  expect(report.rows).toContainEqual(
    expect.objectContaining({ result: "NOT-RUN", code: expect.stringContaining("withheld") }),
  );
});

test("a call in the run but in no stage is declared, without its bytes", async () => {
  const { origin } = await rawServer(({ send }) => send(ok("unkept")));
  const { records, closed } = await record(async () => void (await (await fetch(origin)).text()));
  expect(records.at(-1).stagewire.outside_calls).toEqual([{ method: "GET", origin, owner: "no-stage", count: "1" }]);
  expect(everyByte(closed.dir)).not.toContain("unkept");
});
