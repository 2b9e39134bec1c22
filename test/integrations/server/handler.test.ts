import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { current, stage } from "../../../src/entry/record.js";
import { recordHandler } from "../../../src/entry/server.js";
import { canary } from "../../record/support.js";
import { stagewire, tempDir } from "../../support/project.js";
import { ok, rawServer } from "../../support/raw-server.js";
import { slowTest } from "../../support/slow.js";
import { gate, recording } from "./support.js";

const post = (body: any, headers = {}, query = "") =>
  new Request(`http://shop.test/ask${query}`, { method: "POST", body, headers });
const get = (init = {}) => new Request("http://shop.test/", init);
const step = stage("step", async (text: string) => text);

function pulled(...pieces: (() => any)[]) {
  const pull = async (controller) => {
    const piece = pieces.shift();
    piece ? controller.enqueue(Buffer.from(await piece())) : controller.close();
  };
  return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), {
    headers: { "content-type": "text/event-stream" },
  });
}

test("a request is one complete run, with its HTTP calls in the stage `request`", async () => {
  const vendor = await rawServer(({ send }) => send(ok("five days")));
  const { options, next } = recording({ stages: [step], tags: { service: "shop" } });
  const handler = recordHandler(options, async (request: Request, context: { user: string }) => {
    current().tag(context);
    await step((await request.json()).question);
    return Response.json({ answer: await (await fetch(vendor.origin)).text() }, { status: 201 });
  });
  const request = post('{"question":"Refunds?"}', { "content-type": "application/json" }, "?lang=en");
  expect(await (await handler(request, { user: "u-17" })).json()).toEqual({ answer: "five days" });

  const run = await next();
  expect(run).toMatchObject({ complete: true, tags: { service: "shop", user: "u-17" } });
  expect(run.stage("step").parent).toBe("request");
  const headers = { "content-type": "application/json" };
  expect(await run.stage("request").args()).toEqual([{ method: "POST", url: "http://shop.test/ask?lang=en", headers }]);
  expect(await run.stage("request").result()).toEqual({ status: 201, headers });
  expect([await run.received(), await run.sent()]).toEqual(['{"question":"Refunds?"}', '{"answer":"five days"}']);
  expect(run.record("request").stagewire.exchanges).toMatchObject([{ state: "complete" }]);
  expect((await stagewire("show", run.dir, "request")).stdout).toMatch(
    /"question": "Refunds\?".*"answer": "five days"/s,
  );
});

test("the handler keeps its `this`, its length, its very Response, and stays sync", async () => {
  const { options, next } = recording({ strict: true, policy: "fail-closed" });
  const response = new Response(null, { status: 204 });
  const app = {
    response,
    fetch: recordHandler(options, function (this: any, _request: Request, _env?: object) {
      return this.response;
    }),
  };
  expect(app.fetch).toHaveLength(2);
  expect(app.fetch(get())).toBe(response);
  expect(await next()).toMatchObject({ complete: true, outcomes: { request: "ok" } });
});

test("the run stays open past closeTimeout while its response streams, and a pull is the handler's work", async () => {
  const { options, next } = recording({ stages: [step], closeTimeout: 1 });
  const handler = recordHandler(options, () =>
    pulled(
      () => "a",
      () => sleep(30).then(() => step("b")),
    ),
  );
  expect(await handler(get()).text()).toBe("ab");
  const run = await next();
  expect([run.complete, run.stage("step").parent, await run.sent()]).toEqual([true, "request", "ab"]);
});

test("a throw, a status of 500 and a stream that fails are each an error", async () => {
  const { options, next } = recording();
  const error = new Error("no answer");
  const fail = () => Promise.reject(error);
  await expect(recordHandler(options, fail)(get())).rejects.toBe(error);
  expect((await next()).record("request").outcome).toMatchObject({ class: "error", body: "no answer" });

  await recordHandler(options, () => new Response("sorry", { status: 503 }))(get()).text();
  const caught = await next();
  expect(caught.record("request").outcome).toMatchObject({ class: "error", status: "503" });
  expect(await caught.sent()).toBe("sorry");

  await expect(recordHandler(options, () => pulled(() => "a", fail))(get()).text()).rejects.toThrow("no answer");
  const broken = await next();
  expect([broken.outcomes.request, await broken.sent()]).toEqual(["error", "a"]);
  expect(broken.entry("response.body").partial).toBeDefined();
});

slowTest("what the handler does after a hang-up is still in the run, which is not complete", async () => {
  const { options, next } = recording({ stages: [step] });
  const [client, slow] = [new AbortController(), gate()];
  const answer = recordHandler(options, async () => {
    await slow;
    return new Response(await step("refund"));
  })(get({ signal: client.signal }));
  client.abort();
  await sleep(1100);
  slow.open();
  await answer;
  const run = await next();
  expect(run).toMatchObject({ complete: false, outcomes: { step: "ok", request: "error" } });
  expect(await run.sent()).toBeUndefined();
});

slowTest("a response that nobody reads is left to closeTimeout", async () => {
  const { options, next } = recording({ closeTimeout: 1 });
  recordHandler(options, () => new Response("unread"))(get());
  expect(await next()).toMatchObject({ complete: false, outcomes: { request: "error" } });
});

test("a visitor's credentials are cut, and cannot blank ordinary text out of a run", async () => {
  const [token, cookie, key, password, issued] = Array.from({ length: 5 }, () => crypto.randomUUID());
  const { options, next } = recording({ keep: { headers: ["x-tenant"] } });
  const handler = recordHandler(options, async (request: Request) => {
    await step(`${request.headers.get("authorization")} ${(await request.json()).password}`);
    return new Response("the refund was denied", { headers: { "set-cookie": `sid=${issued}` } });
  });
  const headers = { authorization: `Bearer ${token}`, cookie: `sid=${cookie}`, "x-tenant": "acme", "x-user": "ada" };
  await (await handler(post(JSON.stringify({ password }), headers, `?q=refunds&api_key=${key}`))).text();
  const run = await next();
  for (const secret of [token, cookie, key, password, issued]) expect(await run.everything()).not.toContain(secret);
  expect(await run.stage("request").args()).toMatchObject([
    { url: expect.stringContaining("?q=refunds&api_key=***"), headers: { "x-tenant": "acme", "x-user": "***" } },
  ]);
  expect(run.entry("request").cuts).toContainEqual({ reason: "header:x-user" });

  await (await handler(post("{}", { "x-api-key": "the refund was denied" }))).text();
  expect(await (await next()).sent()).toBe("the refund was denied");
});

test("a session's id is cut from what stored it before the cookie was issued", async () => {
  const id = "c77dc956-da9b-4dd2-a129-e7ab2a0e7f04";
  const { options, next } = recording();
  const handler = recordHandler(options, async () => {
    await step(`sess:${id}`);
    return new Response("welcome", { headers: { "set-cookie": `sid=${id}; HttpOnly` } });
  });
  await (await handler(get())).text();
  expect(await (await next()).everything()).not.toContain(id);
});

test("a secret is cut from a response across its events, and from a compressed one", async () => {
  const secret = canary();
  const { options, next } = recording({ secrets: [secret] });
  const events = [secret.slice(0, 9), secret.slice(9)].map((delta) => () => `data: ${JSON.stringify({ delta })}\n\n`);
  await recordHandler(options, () => pulled(...events))(get()).text();
  expect(await (await next()).sent()).toMatch(/^(data: \{"delta":"\*+"\}\n\n){2}$/);

  for (const text of ["plain", secret]) {
    const compressed = () => new Response(gzipSync(text), { headers: { "content-encoding": "gzip" } });
    await recordHandler(options, compressed)(get()).arrayBuffer();
    expect(await (await next()).sent()).toBe(text === secret ? "*".repeat(secret.length) : text);
  }
});

test.each([
  ["a stage's label", {}, { inputs: [{ withhold: true }] }],
  ["inputLabel", { inputLabel: { withhold: true } }, {}],
])("what %s withholds is in neither body", async (_, more, labels) => {
  const { options, next } = recording(more);
  const lookUp = stage("look-up", (email: string) => email.length, labels);
  const handler = recordHandler(options, async (request: Request) => {
    const { email } = await request.json();
    lookUp(email);
    return pulled(
      () => `data: ${email.slice(0, 9)}\n\n`,
      () => `data: ${email.slice(9)}\n\n`,
    );
  });
  await (await handler(post('{"email":"lovelace.a@example.com"}'))).text();
  const run = await next();
  expect(await run.everything()).not.toContain("lovelace");
  expect([await run.received(), await run.sent()]).toMatchObject([{ kind: "withheld" }, { kind: "withheld" }]);
});

test("a body that was read before is declared, and one that was never read is absent", async () => {
  const { options, next } = recording();
  const handler = recordHandler(options, () => new Response(null));
  handler(post("unread"));
  const unread = await next();
  expect([unread.complete, await unread.received()]).toEqual([true, undefined]);
  const request = post("read");
  await request.text();
  handler(request);
  const read = await next();
  expect([read.complete, await read.received()]).toMatchObject([false, { kind: "not-recorded" }]);
});

test.each([
  ["a clone", (request) => request.clone().text(), "a=b"],
  ["a new Request", (request) => new Request(request).text(), "a=b"],
  ["formData", (request) => request.formData(), "a=b"],
  ["a reader of its own", (request) => new ReadableStreamDefaultReader(request.body).read(), undefined],
])("a body that is read through %s is recorded, or else declared", async (_, read, expected) => {
  const { options, next } = recording();
  await recordHandler(options, (request) => read(request).then(() => new Response()))(post(new URLSearchParams("a=b")));
  const run = await next();
  expect(await run.received()).toEqual(expected ?? expect.objectContaining({ kind: "not-recorded" }));
  expect(run.complete).toBe(expected !== undefined);
});

test("`when` and STAGEWIRE_DISABLE leave a request alone", async () => {
  const handler = (more) => recordHandler({ dir: tempDir(), ...more }, () => Response.json(current().runId ?? "none"));
  expect(await handler({ when: (request) => request.method === "POST" })(get()).json()).toBe("none");
  vi.stubEnv("STAGEWIRE_DISABLE", "1");
  const response = handler({})(get());
  vi.unstubAllEnvs();
  expect(await response.json()).toBe("none");
});

test("a store that cannot be written fails the request, unless the policy is fail-open", async () => {
  const dir = join(tempDir(), "file");
  writeFileSync(dir, "");
  const handle = vi.fn(() => new Response("served"));
  await expect(recordHandler({ dir }, handle)(get())).rejects.toMatchObject({ code: "write-failed" });
  expect(handle).not.toHaveBeenCalled();
  expect(await recordHandler({ dir, policy: "fail-open" }, handle)(get()).text()).toBe("served");

  const lost = tempDir();
  const response = recordHandler({ dir: lost, packed: false }, handle)(get());
  rmSync(lost, { recursive: true });
  await expect(response.text()).rejects.toMatchObject({ code: "write-failed" });
});

test("bad options name their cause", async () => {
  const handle = () => new Response();
  expect(() => recordHandler({ id: "one" } as any, handle)).toThrow(/no option "id"/);
  expect(() => recordHandler({ when: true } as any, handle)).toThrow(/function for `when`/);
  expect(() => (recordHandler as any)(handle)).toThrow(/options of its runs first/);
  expect(() => (recordHandler as any)({}, {})).toThrow(/app\.fetch/);
  await expect(recordHandler({ secret: [] } as any, handle)(get())).rejects.toThrow(/no option "secret"/);
});
