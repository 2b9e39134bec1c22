import dns from "node:dns/promises";
import { once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import net from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { IgnoreRules, openSource } from "../../src/diff/index.js";
import { stage } from "../../src/entry/record.js";
import { replay } from "../../src/entry/replay.js";
import { closeNetwork, playTape } from "../../src/replay/network/isolate.js";
import { readExchanges } from "../../src/replay/network/recorded.js";
import { Tape } from "../../src/replay/network/tape.js";
import { deferred } from "../../src/util/index.js";
import { tempDir } from "../support/project.js";
import { codes, listen, record, serve } from "./support.js";

const echo = () => serve((_, response, body) => response.end(`to ${body}`));
const post = (url, body, headers?) => fetch(url, { method: "POST", body, headers }).then((response) => response.text());
const calling = (work) => () => stage("call", work)();
const recordCall = (work, options?) => record(calling(work), { input: 1, ...options });

async function tapeOf({ dir }, match, live?) {
  return new Tape(await readExchanges((await openSource(dir)).run, new IgnoreRules()), match, live);
}
const playClosed = async (tape, work) => (await playTape(tape, () => recordCall(work))).value;
const play = (tape, work) => {
  const reopen = closeNetwork(tempDir());
  return playClosed(tape, work).finally(reopen);
};

describe("equal requests", () => {
  test("the order of JSON members does not count, though a secret was cut; a value or a list's order does", async () => {
    const { url } = await serve((_, response) => response.end("ok"));
    const key = "sk-live-0123456789abcdefghijklmnopqrstuvwxyz";
    const send = (value) => () => post(url, JSON.stringify(value), { authorization: `Bearer ${key}` });
    const { dir } = await recordCall(send({ q: "select * é", key, in: { a: [1, 2], b: 2 } }));
    const result = async (value) => codes(await replay(dir, calling(send(value))))[0];
    expect(await result({ in: { b: 2, a: [1, 2] }, key: "other", q: "select * é" })).toBe("PASS");
    expect(await result({ in: { b: 2, a: [2, 1] }, key, q: "select * é" })).toBe("request-differs");
    expect(await result({ in: { b: 2, a: [1, 2] }, key, q: "select id é" })).toBe("request-differs");
  });

  test("nor does the order of query parameters", async () => {
    const { url } = await echo();
    const { dir } = await recordCall(() => post(`${url}/?page=1&limit=2`));
    const result = async (query) =>
      codes(
        await replay(
          dir,
          calling(() => post(`${url}/?${query}`)),
        ),
      )[0];
    expect([await result("limit=2&page=1"), await result("limit=1&page=2")]).toEqual(["PASS", "request-differs"]);
  });

  test("a request may have a host header of its own", async () => {
    const { url } = await echo();
    const ask = (host) => async () => text((await once(http.get(url, { headers: { host } }), "response"))[0]);
    const { dir } = await recordCall(ask("models.test"));
    expect((await replay(dir, calling(ask("models.test")))).summary.result).toBe("PASS");
    expect((await replay(dir, calling(ask("other.test")))).summary.result).toBe("FAIL");
  });
});

test("a value that was cut and is no credential gives no verdict, until it is kept or ignored", async () => {
  const { url } = await echo();
  const ask = (name) => () => post(`${url}/?account=${name}&api_key=${name}-k`, "", { "x-tenant": name });
  const { dir } = await recordCall(ask("alice"));
  const { rows, summary } = await replay(dir, calling(ask("carol")));
  expect(summary.result).toBe("NOT-RUN");
  expect(rows[0].detail).toContain('keep: { headers: ["x-tenant"], query: ["account"] }');
  expect(rows[0].detail).toContain("--ignore x-tenant,account");
  expect((await replay(dir, calling(ask("carol")), { ignore: ["x-tenant,account"] })).summary.result).toBe("PASS");
  const kept = await recordCall(ask("alice"), { keep: { headers: ["x-tenant"], query: ["account"] } });
  expect((await replay(kept.dir, calling(ask("alice")))).summary.result).toBe("PASS");
  expect((await replay(kept.dir, calling(ask("carol")))).summary.result).toBe("FAIL");
});

describe("an answer suits a real client", () => {
  test("a cut header is left out, and a cut in a redirect is followed", async () => {
    const { url } = await serve((request, response) =>
      request.url === "/"
        ? response.writeHead(302, { location: "/file?ticket=7" }).end()
        : response.setHeader("x-amz-checksum-crc32", "sSbxOA==").end("page"),
    );
    const seen = [];
    const ask = () =>
      fetch(url).then((response) => {
        seen.push(response.headers.get("x-amz-checksum-crc32"));
        return response.text();
      });
    const { dir } = await recordCall(ask);
    expect((await replay(dir, calling(ask))).summary.result).toBe("PASS");
    expect(seen).toEqual(["sSbxOA==", null]);
  });

  test("HTTP/2: a refused stream, and a head that ends its stream", async () => {
    const server = http2.createServer().on("stream", (stream, headers) => {
      stream.on("error", () => {});
      if (headers[":path"] === "/busy") stream.close(http2.constants.NGHTTP2_REFUSED_STREAM);
      else stream.respond({ "grpc-status": "5" }, { endStream: true });
    });
    const { url } = await listen(server);
    async function ask() {
      const session = http2.connect(url);
      const refused = await once(session.request({ ":path": "/busy" }), "error");
      const stream = session.request({ ":path": "/" }).resume();
      const [[, flags]] = await Promise.all([once(stream, "response"), once(stream, "close")]);
      session.close();
      return [refused[0].message, flags & http2.constants.NGHTTP2_FLAG_END_STREAM];
    }
    const report = await replay((await recordCall(ask)).dir, calling(ask));
    expect([report.summary.result, report.value]).toEqual(["PASS", [expect.stringContaining("REFUSED_STREAM"), 1]]);
  });
});

describe("a request that differs", () => {
  test("gets the nearest unused answer, and one too many gets a 400", async () => {
    const { url } = await echo();
    const bodies = (...values) => values.map((value) => JSON.stringify(value));
    const [a, b, likeB] = bodies({ x: 1, y: 1, z: 1 }, { x: 2, y: 2, z: 2 }, { x: 2, y: 2, z: 3 });
    const tape = await tapeOf(await recordCall(async () => [await post(url, a), await post(url, b)]), "nearest");
    const answers = await play(tape, async () => [
      await post(url, likeB),
      await post(url, a),
      (await fetch(url)).status,
    ]);
    expect(answers).toEqual([`to ${b}`, `to ${a}`, 400]);
    expect((await tape.rows()).map(({ code }) => code)).toEqual([undefined, "request-differs", "request-not-recorded"]);
  });

  test("is really sent to a live origin, and to no other", async () => {
    const [model, mail] = [await echo(), await echo()];
    const ask = (word) => async () => [
      await post(model.url, "same"),
      await post(model.url, word),
      await post(mail.url, word),
    ];
    const tape = await tapeOf(await recordCall(ask("old")), "nearest", [model.url]);
    const before = mail.received();
    expect(await play(tape, ask("new"))).toEqual(["to same", "to new", "to old"]);
    expect((await tape.rows()).map(({ result, sent }) => [result, sent])).toEqual([
      ["PASS", undefined],
      ["FAIL", true],
      ["FAIL", undefined],
    ]);
    expect(mail.received()).toBe(before);
  });

  test("is sent to a live origin over HTTP/2, if the client used that", async () => {
    const server = http2.createServer().on("stream", async (stream) => {
      stream.respond();
      stream.end(`to ${await text(stream.iterator({ destroyOnReturn: false }))}`);
    });
    const { url } = await listen(server);
    const ask = (word) => () => {
      const session = http2.connect(url);
      return text(session.request({ ":method": "POST" }).end(word)).finally(() => session.close());
    };
    expect(await play(await tapeOf(await recordCall(ask("old")), "nearest", [url]), ask("new"))).toBe("to new");
  });
});

describe("no effect is repeated", () => {
  test("the network stays closed between tapes, and what happens there is no finding", async () => {
    const server = await echo();
    const runs = [await recordCall(() => post(server.url, "1")), await recordCall(() => post(server.url, "2"))];
    const before = server.received();
    const reopen = closeNetwork(tempDir());
    try {
      for (const [i, run] of runs.entries()) {
        await expect(post(server.url, "between")).rejects.toThrow();
        const tape = await tapeOf(run, "exact");
        expect(await playClosed(tape, () => post(server.url, String(i + 1)))).toBe(`to ${i + 1}`);
        expect(codes({ rows: await tape.rows() })).toEqual(["PASS"]);
      }
    } finally {
      await reopen();
    }
    expect(server.received()).toBe(before);
  });

  test("an idle client that reconnects meanwhile reaches nothing, and fails nothing", async () => {
    const server = await listen(net.createServer());
    const { promise: tried, resolve } = deferred();
    let isReplay = false;
    const timer = setInterval(
      () => isReplay && net.connect(server.port, "127.0.0.1").on("error", resolve).on("connect", resolve).end("hi"),
      5,
    );
    onTestFinished(() => clearInterval(timer));
    const { dir } = await recordCall(async () => 1);
    const report = await replay(
      dir,
      calling(async () => {
        isReplay = true;
        await tried;
        isReplay = false;
        return 1;
      }),
    );
    expect([report.summary.result, server.received()]).toEqual(["PASS", 0]);
  });

  test("an open Unix socket reaches no server", async () => {
    const path = join(tempDir(), "s");
    let heard = "";
    const server = net.createServer((socket) => socket.on("data", (bytes) => (heard += bytes))).listen(path);
    const client = net.connect(path);
    onTestFinished(() => void server.close());
    await once(client, "connect");
    const { dir } = await recordCall(async () => 1);
    const report = await replay(
      dir,
      calling(() => once(client.end("refund\r\n"), "close")),
    );
    expect([codes(report)[0], heard]).toEqual(["connection-refused", ""]);
  });

  test("a host that the run called resolves, without a DNS server", async () => {
    const { url } = await echo();
    const { dir } = await recordCall(() => post(url.replace("127.0.0.1", "localhost")));
    const { value, rows } = await replay(
      dir,
      calling(() => dns.resolveTxt("localhost").catch(({ code }) => code)),
    );
    expect([value, codes({ rows }).includes("connection-refused")]).toEqual(["ENODATA", false]);
  });
});
