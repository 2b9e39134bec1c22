// Pipelines as they are written: with a database, a clock, a prompt that changes and a server around them.
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { current, Refusal, stage } from "../../src/entry/record.js";
import { replay } from "../../src/entry/replay.js";
import { recordHandler } from "../../src/entry/server.js";
import { stagewireProcess, tempDir } from "../support/project.js";
import { codes, listen, record, serve } from "./support.js";

const echoing = () => serve((_, response, body, count) => response.end(`${count}: ${body}`));
const post = async (url, body) => (await fetch(url, { method: "POST", body: JSON.stringify(body) })).text();

describe("stubs", () => {
  test("a stage with a boundary is stubbed unasked, and another on request", async () => {
    const [database, model] = [await listen(createServer((socket) => socket.end("row"))), await echoing()];
    // Not declared async, and its caller uses `then`.
    const retrieve = stage("retrieve", (_) => once(connect(database.port, "127.0.0.1"), "data").then(String));
    const now = stage("now", () => Math.random());
    const ask = stage("ask", (prompt) => post(model.url, prompt));
    const pipeline = (question) => retrieve(question).then((row) => ask([row, now().toFixed(9)]));
    const { dir, value } = await record(pipeline, { input: "why" });

    const before = database.received();
    const report = await replay(dir, pipeline, { stub: ["now"] });
    expect(report).toMatchObject({ value, summary: { result: "PASS" } });
    expect(report.rows.filter(({ code }) => code === "stubbed").map(({ subject }) => subject)).toEqual([
      "retrieve",
      "now",
    ]);
    expect(report.rows.at(-1).detail).toBe("1 stage call came out as in the run");
    expect(database.received()).toBe(before);

    const changed = await replay(dir, pipeline, { stub: ["retrieve,now"], input: "how" });
    expect(changed.summary.result).toBe("FAIL");
    expect(changed.rows).toContainEqual(
      expect.objectContaining({ name: "stub", changes: [{ path: "arg0", before: '"why"', after: '"how"' }] }),
    );
  });

  test("what a stubbed stage did inside is not expected, and repeats go by their arguments", async () => {
    const server = await echoing();
    const embed = stage("embed", (text) => post(server.url, text));
    const search = stage("search", async (text) => {
      current().input("index", "v1");
      return embed(text);
    });
    const join = stage("join", (hits) => hits);
    const pipeline = (order) => async () => join((await Promise.all(order.map((text) => search(text)))).sort());
    const { dir, value } = await record(pipeline(["a", "b"]));
    const report = await replay(dir, pipeline(["b", "a"]), { stub: ["search"] });
    expect([report.value, codes(report)]).toEqual([value, ["stubbed", "stubbed", "PASS"]]);
    expect((await replay(dir, pipeline(["a", "b", "c"]), { stub: ["search"] })).error.message).toMatch(
      /no further result/,
    );
    expect(codes(await replay(dir, pipeline(["a"]), { stub: ["search"] }))).toContain("output-differs");
  });

  test("errors, refusals, streams and one tool among others", async () => {
    const called = vi.fn();
    const tool = (id, fn) => stage("tool", fn, { instrument: { id, version: "1" } });
    const stages = {
      fails: stage("fails", async () =>
        Promise.reject(Object.assign(new RangeError(called("x") ?? "no"), { code: "23505" })),
      ),
      refuses: stage("refuses", () => {
        throw new Refusal(called() ?? "not allowed");
      }),
      rows: stage("rows", async function* () {
        yield* [called(), { n: 2n }];
      }),
      refund: tool("refund", () => called() ?? "paid"),
      lookup: tool("lookup", () => "found"),
    };
    const pipeline = async () => {
      const seen = [stages.lookup(), stages.refund(), await stages.fails().catch(({ name, code }) => [name, code])];
      expect(stages.refuses).toThrow(Refusal);
      for await (const row of stages.rows()) seen.push(row);
      return seen;
    };
    const { dir, value } = await record(pipeline);
    called.mockClear();
    const report = await replay(dir, pipeline, { stub: ["fails", "refuses", "rows", "refund"] });
    expect([report.value, report.summary.result, called.mock.calls]).toEqual([value, "PASS", []]);
  });

  test("a stage that is not in the run, or whose result is not, is refused before any code runs", async () => {
    const pipeline = vi.fn();
    const { dir } = await record(() => [
      stage("client", () => ({ send() {} }))(),
      stage("name", () => "Ada", { output: { withhold: true } })(),
    ]);
    await expect(replay(dir, pipeline, { stub: ["clinet"] })).rejects.toThrow(/no stage "clinet" to stub.*"client"/);
    expect(codes(await replay(dir, pipeline, { stub: ["client", "name"] }))).toEqual(["placeholder", "withheld"]);
    expect(pipeline).not.toHaveBeenCalled();
  });
});

describe("requests that differ", () => {
  test("an ignored field of a JSON body may, and no other", async () => {
    const server = await serve((_, response) => response.end("fine"));
    const pipeline = (prompt) => stage("ask", () => post(server.url, { prompt, meta: { at: Math.random() } }));
    const { dir } = await record(pipeline("hi"));
    for (const [ignore, result] of [
      ["meta.at", "PASS"],
      ["ask:at", "PASS"],
      ["other:at", "NOT-RUN"],
    ]) {
      expect((await replay(dir, pipeline("hi"), { ignore: [ignore] })).summary.result).toBe(result);
    }
    const { rows } = await replay(dir, pipeline("ho"), { ignore: ["at"] });
    expect(rows[0].changes).toEqual([{ path: "body.prompt", before: '"hi"', after: '"ho"' }]);
  });

  test("by order, each stage gets its own answers in turn, and the differences are reported", async () => {
    const server = await echoing();
    const pipeline = (style) => async () => [
      await stage("plan", async () => [await post(server.url, `${style} a`), await post(server.url, "b")])(),
      await stage("write", () => post(server.url, `${style} c`))(),
    ];
    const { dir, value } = await record(pipeline("terse"));
    const before = server.received();
    const report = await replay(dir, pipeline("kind"), { match: "order" });
    expect([report.value, server.received()]).toEqual([value, before]);
    expect(codes(report)).toEqual(["request-differs", "PASS", "request-differs", "PASS"]);
    expect(report.rows[2]).toMatchObject({ subject: "write", answered: true, changes: [{ path: "body" }] });
    const other = stage("other", () => post(server.url, "z"));
    expect((await replay(dir, other, { match: "order" })).rows.filter(({ answered }) => answered)).toEqual([]);
    await expect(replay(dir, () => {}, { match: "loose" })).rejects.toMatchObject({ code: "bad-option" });
  });
});

describe("a server's run", () => {
  const KEY = "Bearer visitor-0123456789abcdef";
  const app =
    (url, word = "said") =>
    async (request) => {
      if (request.headers.get("authorization") !== KEY) return new Response("who?", { status: 401 });
      const answer = await post(url, await request.json());
      const events = [{ id: Math.random() }, { [word]: answer }].map((event) =>
        Buffer.from(`data: ${JSON.stringify(event)}\n\n`),
      );
      return new Response(ReadableStream.from(events), { headers: { "x-run": current().runId } });
    };
  async function served(handler) {
    const closed = await new Promise((onClose) => {
      const request = new Request("http://localhost/ask", {
        method: "POST",
        headers: { authorization: KEY },
        body: '{"q":"why"}',
      });
      recordHandler({ dir: tempDir(), onClose }, handler)(request).then((response) => response.text());
    });
    return closed.dir;
  }

  test("replays from its request, with the headers that were cut", async () => {
    const { url } = await echoing();
    const dir = await served(app(url));
    const live = { dir: tempDir(), onClose: vi.fn(), when: () => false };
    const handler = recordHandler(live, app(url));
    const options = { headers: { Authorization: KEY }, ignore: ["id"] };
    for (const code of [handler, { POST: handler }, { default: { fetch: handler } }]) {
      const report = await replay(dir, code, options);
      expect(codes(report)).toEqual(["PASS", "PASS"]);
      expect(await report.value.text()).toContain("why");
    }
    expect([readdirSync(live.dir), live.onClose.mock.calls]).toEqual([[], []]);
    const without = await replay(dir, handler);
    expect([without.summary.result, without.rows[0].detail]).toEqual([
      "NOT-RUN",
      expect.stringMatching(/"authorization".*--header/),
    ]);
    expect(codes(await replay(dir, recordHandler({ dir: tempDir() }, app(url, "wrote")), options))).toEqual([
      "PASS",
      "output-differs",
    ]);
    expect((await replay(dir, app(url), options)).summary.result).not.toBe("PASS");
  });

  test("from the command line, which prints no header that it was given", async () => {
    const module = join(tempDir(), "app.mjs");
    const entry = (name) => JSON.stringify(new URL(`../../dist/${name}.js`, import.meta.url).href);
    writeFileSync(
      module,
      `import { recordHandler } from ${entry("server")};
      export default recordHandler({ dir: ${JSON.stringify(tempDir())} }, async (request) => new Response(String(request.headers.get("authorization").length)));`,
    );
    const dir = await served(async () => new Response(String(KEY.length)));
    const { code, stdout } = await stagewireProcess(
      "replay",
      dir,
      "--module",
      module,
      "--header",
      `authorization: ${KEY}`,
    );
    expect([code, stdout.includes("visitor-")]).toEqual([0, false]);
  });
});

describe("fake timers", () => {
  afterEach(() => vi.useRealTimers());

  test("do not stop a replay", async () => {
    const server = await serve((_, response, body) => setTimeout(() => response.end(body), body.length * 5));
    const pipeline = stage("ask", async () => {
      const first = await Promise.all(["aaaa", "b"].map((body) => post(server.url, body)));
      return [...first, await post(server.url, "c"), await post(server.url, "d")];
    });
    const { dir, value } = await record(pipeline);
    vi.useFakeTimers();
    expect(await replay(dir, pipeline)).toMatchObject({ value, summary: { result: "PASS" } });
  });
});
