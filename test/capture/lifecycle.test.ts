// Exchanges that outlive their caller, stall, or go wrong; and capture that goes wrong.

import { once } from "node:events";
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { http as mock } from "msw";
import { setupServer } from "msw/node";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Secrets } from "../../src/redact/secrets.js";
import { chunk, chunkedHead, head, LAST_CHUNK, listen, ok, rawServer } from "../support/raw-server.js";
import { nodeRequest, TRANSPORTS, viaFetch, viaNodeHttp } from "./clients.js";
import { bodyOf, capture, expectExact, TestOwner, wireText } from "./owner.js";

const MiB = 2 ** 20;

const OPENERS = [
  { transport: "undici", open: async (url, call = {}) => (await fetch(url, call)).body },
  { transport: "node:http", open: nodeRequest },
];

describe.each(OPENERS)("$transport", ({ open }) => {
  const events = () =>
    rawServer(({ send }) => send(chunkedHead("Content-Type: text/event-stream"), chunk("data: 1\n\n")));

  test("a stream outlives its caller, is not held back, and ends before its reader sees the end", async () => {
    const server = await events();
    const owner = new TestOwner();
    const body = await owner.run(() => open(server.origin));
    const order = [];
    owner.live[0].onEnd = () => order.push("ended");
    for await (const bytes of body) {
      order.push(Buffer.from(bytes).toString());
      server.exchanges[0].send(LAST_CHUNK);
    }
    expect(order).toEqual(["data: 1\n\n", "ended"]);
    expectExact(owner.finalize()[0], server.exchanges[0]);
  });

  test("final while open, it is partial, and the application reads on", async () => {
    const server = await events();
    const owner = new TestOwner();
    const body = await owner.run(() => open(server.origin));
    const [exchange] = owner.finalize();
    const soFar = server.exchanges[0].sent;
    server.exchanges[0].send(chunk("data: 2\n\n"), LAST_CHUNK);
    expect(await new Response(ReadableStream.from(body)).text()).toBe("data: 1\n\ndata: 2\n\n");
    expect(wireText(exchange.response)).toBe(soFar);
    expect(exchange).toMatchObject({ state: "partial", reason: expect.stringContaining("still open") });
    expect(exchange.ended).toBeUndefined();
  });

  test.each(["abort", "break"])("after %s the bytes so far are kept, and the server sees the close", async (how) => {
    const server = await events();
    const controller = new AbortController();
    const { exchange } = await capture(async () => {
      const read = async () => {
        for await (const _ of await open(server.origin, { signal: controller.signal })) {
          if (how === "break") break;
          controller.abort();
        }
      };
      await (how === "abort" ? expect(read()).rejects.toThrow() : read());
    });
    expect(exchange.state).toBe("partial");
    expect(wireText(exchange.response)).toBe(server.exchanges[0].sent);
    await vi.waitFor(() => expect(server.exchanges[0].socket.destroyed).toBe(true));
  });

  test("a small body that is never read is complete", async () => {
    const server = await rawServer(({ send }) => send(ok("unread")));
    expectExact((await capture(() => open(server.origin))).exchange, server.exchanges[0]);
  });

  test("a large body that is never read is not drained: the server stalls", async () => {
    let written = 0;
    const origin = await listen(
      http.createServer(async (_request, response) => {
        for (; written < 64 * MiB; written += MiB)
          if (!response.write(Buffer.alloc(MiB))) await once(response, "drain");
        response.end();
      }),
    );
    const owner = new TestOwner();
    const body = await owner.run(() => open(origin));
    await sleep(200);
    const [exchange] = owner.finalize();
    expect(exchange.state).toBe("partial");
    expect(bodyOf(exchange.response).length).toBeLessThan(MiB);
    expect(written).toBeLessThan(32 * MiB);
    expect(body).toBeDefined();
  });
});

describe.each(TRANSPORTS)("$transport", ({ call }) => {
  test("a 413 during an upload ends the exchange with the request partial", async () => {
    const server = await rawServer(({ send }) => send(head("413 Too Large", "Content-Length: 0")), { atHead: true });
    async function* body() {
      yield Buffer.from("the start");
      await new Promise(() => {});
    }
    const { exchange } = await capture(() => call(server.origin, { method: "PUT", body: body() }));
    expect(exchange).toMatchObject({ status: "413", state: "partial", request: { body_exact: "false" } });
    expect(String(bodyOf(exchange.request))).toBe("the start");
  });

  test("an owner that has stopped listening is left alone", async () => {
    const server = await rawServer(({ send }) => send(ok("hi")));
    expect((await capture(() => call(server.origin), { listening: false })).exchanges).toEqual([]);
  });

  const broken = () => {
    throw new TypeError("a fault");
  };

  test.each(["adopt", "onEnd", "a hook", "fault"])("a throw in %s never reaches the application", async (where) => {
    const server = await rawServer(({ send }) => {
      if (where === "a hook") vi.spyOn(Secrets.prototype, "guess").mockImplementation(broken);
      send(ok("hi", "Set-Cookie: sid=1"));
    });
    onTestFinished(() => void vi.restoreAllMocks());
    const owner = new TestOwner();
    if (where === "onEnd") owner.adopt = (exchange) => Object.assign(exchange, { onEnd: broken });
    if (where === "adopt" || where === "fault") owner.adopt = broken;
    if (where === "fault") owner.fault = broken;
    expect(String(await owner.run(() => call(server.origin)))).toBe("hi");
    expect(owner.faults).toEqual(where === "fault" ? [] : ["a capture hook failed (TypeError)"]);
    if (where === "a hook") expect(owner.finalize()[0]).toMatchObject({ state: "partial", reason: "capture failed" });
  });

  test("a fault in finalizing stores nothing that was not cut", async () => {
    const server = await rawServer(({ send }) => send(ok("hi")));
    onTestFinished(() => void vi.restoreAllMocks());
    const { exchange, owner } = await capture(async () => {
      await call(`${server.origin}/private`);
      vi.spyOn(Secrets.prototype, "findValues").mockImplementation(broken);
    });
    expect(exchange).toMatchObject({ url: server.origin, reason: "capture failed", request: { head: "" } });
    expect(owner.faults).not.toEqual([]);
  });
});

test("an upgrade ends at its head, and what follows is declared unseen", async () => {
  const server = await rawServer(({ send }) =>
    send(head("101 Switching", "Connection: upgrade", "Upgrade: websocket"), "frames"),
  );
  const { exchange, owner } = await capture(() =>
    once(http.get(server.origin, { headers: { connection: "upgrade", upgrade: "websocket" } }), "upgrade"),
  );
  expect(exchange).toMatchObject({ status: "101", response: { no_body: "empty" } });
  expect([owner.faults, [...owner.peers]]).toEqual([[], [server.origin.replace("http", "tcp")]]);
});

test("nothing is claimed for what msw's setupServer made up", async () => {
  const { origin } = await rawServer(({ send }) => send(ok("real")));
  const server = setupServer(mock.get(`${origin}/`, () => new Response("made up")));
  server.listen({ onUnhandledRequest: "bypass" });
  onTestFinished(() => server.close());
  const { value, exchanges, owner } = await capture(() => Promise.all([viaFetch(origin), viaNodeHttp(origin)]));
  expect(value.map(String)).toEqual(["made up", "made up"]);
  expect(exchanges).toEqual([]);
  expect(owner.faults).toEqual([expect.stringContaining("did not go to a network socket")]);
  expect(String(bodyOf((await capture(() => viaFetch(`${origin}/other`))).exchange.response))).toBe("real");
});
