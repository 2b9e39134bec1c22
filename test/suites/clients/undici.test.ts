// npm's undici, in each major, with dispatchers of its own.
import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createSecureServer } from "node:http2";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { crowd, expectOwnCalls } from "../../capture/crowd.js";
import { bodyOf, canary, capture, expectExact, storedText, TestOwner, wireText } from "../../capture/owner.js";
import { chunk, chunkedHead, head, LAST_CHUNK, listen, loopbackTls, ok, rawServer } from "../../support/raw-server.js";

const MAJORS = process.version.startsWith("v20.") ? [6, 7] : [6, 7, 8];

const pathServer = (...fields: string[]) => rawServer(({ send, path }) => send(ok(path, ...fields)));

function tunnelProxy() {
  const proxy = createServer().on("connect", (request, client) => {
    const server = connect(Number(request.url.split(":")[1]), "127.0.0.1", () => {
      client.write(head("200 Connection Established"));
      client.pipe(server).pipe(client);
    });
    server.on("error", () => client.destroy());
    client.on("close", () => server.destroy());
  });
  return listen(proxy);
}

describe.each(MAJORS)("undici %i", async (major) => {
  const undici = await import(`undici-${major}`);
  const made = (dispatcher) => {
    onTestFinished(() => dispatcher.destroy());
    return dispatcher;
  };
  const get = async (url: string, dispatcher?, options = {}) =>
    (await undici.request(url, { dispatcher, ...options })).body.text();
  const fetchText = async (url: string, dispatcher) => (await undici.fetch(url, { dispatcher })).text();

  test.each([false, true])("an Agent's call is exact (TLS: %s)", async (tls) => {
    const server = await rawServer(({ send }) => send(chunkedHead(), chunk(randomBytes(99_999), ";x"), LAST_CHUNK), {
      tls,
    });
    const { exchange } = await capture(() =>
      get(server.origin, made(new undici.Agent()), { method: "PUT", body: "é" }),
    );
    expectExact(exchange, server.exchanges[0]);
  });

  test.each([false, true])(
    "through a ProxyAgent, the CONNECT is an exchange without its token (TLS: %s)",
    async (tls) => {
      const key = canary();
      const server = await rawServer(({ send }) => send(ok("far")), { tls });
      const uri = await tunnelProxy();
      const proxy = made(new undici.ProxyAgent({ uri, token: `Bearer ${key}`, proxyTunnel: true }));
      const { exchanges, owner } = await capture(() => get(server.origin, proxy));
      expectExact(exchanges[0], server.exchanges[0]);
      expect(exchanges[1]).toMatchObject({ method: "CONNECT", url: uri, status: "200", state: "complete" });
      expect(exchanges[1].request.head).toMatch(/^proxy-authorization: \*+\r$/im);
      expect(storedText(exchanges)).not.toContain(key);
      expect(owner.faults).toEqual([]);
    },
  );

  test("a tunnel that is opened again belongs to the call that needs it", async () => {
    const server = await pathServer("Connection: close");
    const proxy = made(new undici.ProxyAgent({ uri: await tunnelProxy(), proxyTunnel: true, connections: 1 }));
    const owners = Array.from({ length: 10 }, () => new TestOwner());
    await Promise.all(owners.map((owner) => owner.run(() => get(server.origin, proxy))));
    expect(owners.map(({ live }) => live.map(({ method }) => method).join())).toEqual(owners.map(() => "GET,CONNECT"));
  });

  test.each([
    ["request", get],
    ["fetch", fetchText],
  ])("0 of 1,000 calls by %s through two connections go to the wrong stage", async (_name, call) => {
    const { origin } = await pathServer();
    const agent = made(new undici.Agent({ connections: 2 }));
    await expectOwnCalls(1000, (path) => call(origin + path, agent));
  });

  test.each([
    ["one connection", () => new undici.Agent({ connections: 1 }), []],
    ["connections that close", () => new undici.Agent({ connections: 2 }), ["Connection: close"]],
    ["a Pool", (origin) => new undici.Pool(origin, { connections: 2 }), []],
    ["a BalancedPool", (origin) => new undici.BalancedPool([origin], { connections: 2 }), []],
    ["a Client", (origin) => new undici.Client(origin), []],
  ])("nor through %s", async (_name, make, fields) => {
    const { origin } = await pathServer(...fields);
    const dispatcher = made(make(origin));
    await expectOwnCalls(100, (path) => get(origin + path, dispatcher));
  });

  test("nor through a limited Agent that is made global later", async () => {
    const { origin } = await pathServer();
    const before = undici.getGlobalDispatcher();
    await capture(() => get(origin));
    undici.setGlobalDispatcher(made(new undici.Agent({ connections: 2 })));
    onTestFinished(() => undici.setGlobalDispatcher(before));
    await expectOwnCalls(1000, async (path) => (await fetch(origin + path)).text());
  });

  test("each attempt of a RetryAgent is an exchange of the right stage", async () => {
    const tried = new Set();
    const { origin } = await rawServer(({ send, path }) => {
      send(tried.has(path) ? ok(path) : head("503 Busy", `Content-Length: ${path.length}`) + path);
      tried.add(path);
    });
    const agent = made(new undici.RetryAgent(new undici.Agent({ connections: 2 }), { minTimeout: 1 }));
    const exchanges = await expectOwnCalls(40, (path) => get(origin + path, agent), 2);
    expect(exchanges.slice(0, 2).map(({ status }) => status)).toEqual(["503", "200"]);
  });

  describe("pipelining", () => {
    /** Answers every five requests in one packet. */
    async function pipeline() {
      const server = await rawServer(({ socket }) => {
        if (server.exchanges.length % 5 !== 0) return;
        socket.cork();
        for (const { send, path } of server.exchanges.slice(-5)) send(chunkedHead(), chunk(path), LAST_CHUNK);
        socket.uncork();
      });
      const client = made(new undici.Client(server.origin, { pipelining: 5 }));
      return { server, call: (path: string) => get(server.origin + path, client, { blocking: false }) };
    }

    test("each of the overlapping calls is exact", async () => {
      const { server, call } = await pipeline();
      const { exchanges } = await capture(() => Promise.all(Array.from({ length: 10 }, (_, i) => call(`/${i}`))));
      expect(exchanges).toHaveLength(10);
      for (const [i, exchange] of exchanges.entries()) expectExact(exchange, server.exchanges[i]);
    });

    test("behind an unrecorded call, the body is right and the head says that it was decoded", async () => {
      const { server, call } = await pipeline();
      const unrecorded = call("/nobody");
      const { exchanges } = await capture(() => Promise.all([0, 1, 2, 3].map((i) => call(`/${i}`))));
      expect(await unrecorded).toBe("/nobody");
      for (const [i, { request, response, state }] of exchanges.entries()) {
        expect([wireText(request), String(bodyOf(response)), state]).toEqual([
          server.exchanges[i + 1].received,
          `/${i}`,
          "complete",
        ]);
        expect(response).toMatchObject({ head_form: "decoded-fields", inexact: expect.stringContaining("pipelined") });
      }
    });
  });

  test("over HTTP/2 each call is one exchange, of the right stage", async () => {
    const server = createSecureServer(
      { ...loopbackTls, settings: { maxConcurrentStreams: 100 } },
      async (request, response) => {
        await sleep(1);
        request.pipe(response);
      },
    );
    const origin = await listen(server, "https");
    const agent = made(new undici.Agent({ allowH2: true, connections: 2 }));
    const exchanges = await expectOwnCalls(150, (path) => get(origin, agent, { method: "POST", body: path }));
    for (const { request, response, ...exchange } of exchanges) {
      expect(exchange).toMatchObject({ transport: "undici", state: "complete", status: "200" });
      expect([bodyOf(request), response.head_form]).toEqual([bodyOf(response), "decoded-fields"]);
    }
  });

  test("a WebSocket's handshake is an exchange, and what follows is declared unseen", async () => {
    const { origin } = await rawServer(({ send, received }) => {
      const accept = hash(
        "sha1",
        `${/sec-websocket-key: (\S+)/i.exec(received)[1]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`,
        "base64",
      );
      send(
        head("101 Switching", "Connection: upgrade", "Upgrade: websocket", `Sec-WebSocket-Accept: ${accept}`),
        "\x81\x02hi",
      );
    });
    const key = canary();
    const open = () =>
      new undici.WebSocket(`${origin.replace("http", "ws")}/?key=${key}`, { dispatcher: made(new undici.Agent()) });
    const { value, exchanges, owner } = await capture(() => once(open(), "message"));
    expect(value[0].data).toBe("hi");
    expect(exchanges).toMatchObject([{ status: "101", state: "complete" }]);
    expect(storedText(exchanges)).not.toContain(key);
    expect([owner.faults, [...owner.peers]]).toEqual([[], [origin.replace("http", "tcp")]]);
  });

  test("one handler that waits for several stages makes its calls' owner unknown, not wrong", async () => {
    const { origin } = await pathServer();
    const pool = made(new undici.Pool(origin, { connections: 1 }));
    const waiting = [];
    const end = () => waiting.shift()();
    const legacy = { onConnect() {}, onHeaders() {}, onData() {}, onComplete: end, onError: end };
    const handler = major < 8 ? legacy : { onRequestStart() {}, onResponseEnd: end, onResponseError: end };
    const { wrong } = await crowd(
      10,
      (path) => new Promise((done) => waiting.push(done) && pool.dispatch({ path, method: "GET" }, handler)),
    );
    expect(wrong).toBe(0);
  });
});
