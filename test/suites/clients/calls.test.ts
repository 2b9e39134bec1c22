import { describe, expect, test } from "vitest";
import { stage } from "../../../src/entry/record.js";
import { canary } from "../../capture/owner.js";
import { relayTo } from "../../support/msw-server.js";
import { CLIENTS, NODE, qdrant, searchQdrant } from "./clients.js";
import { expectNoTrace, record, withCuts } from "./recorded.js";
import { answerTo, ECHO_KEY, REJECT_KEY, serveVendors } from "./vendors.js";

const PROMPT = "Où est la gare?";

describe.each(CLIENTS)("$name", ({ name, ask, protocol, transport }) => {
  const asking = (origin: string, key: string, prompt: string) => {
    const generate = stage("generate", (question: string) => ask(origin, key, question));
    return record(() => generate(prompt), { stages: [generate] });
  };
  /** It drops the connection at the last event, without waiting for the last chunk. */
  const hangsUp = name === "openai 7, streamed" || name === "ollama, streamed";

  test("its call is recorded as the socket carried it", async () => {
    const vendors = await serveVendors(protocol);
    const { origin, carried } = await relayTo(vendors.origin);
    const key = canary();
    const { value, exchange, exchanges, closed, records } = await asking(origin, key, PROMPT);
    expect(value).toBe(answerTo(PROMPT));
    expect([exchanges.length, closed.complete, records[0].outcome.class]).toEqual([1, true, "ok"]);
    expect(exchange).toMatchObject({ transport, status: "200", state: hangsUp ? "partial" : "complete" });
    expect(exchange.request.bytes).toEqual(vendors.calls[0].received);
    expect(exchange.response.bytes).toEqual(vendors.calls[0].sent);
    expect([exchange.request.inexact, exchange.response.inexact]).toEqual([undefined, undefined]);
    expectNoTrace(closed.dir, key);
    if (transport === "node:http2") return;
    expect(exchange.request.wire).toBe(withCuts(carried.received, exchange.request));
    expect(exchange.response.wire).toBe(
      withCuts(hangsUp ? carried.sent.replace(/0\r\n\r\n$/, "") : carried.sent, exchange.response),
    );
  });

  test("over TLS the bodies are exact, and the record says what the heads are", async () => {
    const { origin, calls } = await serveVendors("tls");
    const { exchange, exchanges } = await asking(origin, canary(), PROMPT);
    if (name === "openai 6") expect(calls[0].version).toBe(NODE >= 26 ? "2.0" : "1.1");
    const head_form = calls[0].version === "2.0" ? "decoded-fields" : "wire";
    expect(exchanges).toHaveLength(1);
    expect(exchange).toMatchObject({
      transport,
      url: origin + calls[0].path,
      state: hangsUp ? "partial" : "complete",
      request: { head_form, bytes: calls[0].received, body_exact: "true" },
      response: { head_form, bytes: calls[0].sent },
    });
    expect([exchange.request.inexact, exchange.response.inexact]).toEqual([undefined, undefined]);
  });

  test("a key that the vendor echoes reaches the application, and no stored byte", async () => {
    const { origin } = await serveVendors(protocol);
    const key = canary();
    const { value, exchange, closed } = await asking(origin, key, ECHO_KEY);
    expect(value).toBe(answerTo(ECHO_KEY, key));
    expect(exchange.response.body_exact).toBe("false");
    expectNoTrace(closed.dir, key);
  });

  test("a 401 is the stage's error, without the key that it quotes", async () => {
    const { origin } = await serveVendors(protocol);
    const key = canary();
    const { error, closed, records } = await asking(origin, key, REJECT_KEY);
    expect(error).toBeInstanceOf(Error);
    expect(records[0].outcome).toMatchObject({
      class: "error",
      status: "401",
      origin: expect.stringContaining(origin),
    });
    expect(records[0].outcome.body).toContain("Incorrect API key provided: *****");
    expectNoTrace(closed.dir, key);
  });
});

test("1,000 stages of 10 runs share one Qdrant client, and each call goes to its own", async () => {
  const client = qdrant((await serveVendors()).origin, canary());
  const search = stage("search", (prompt: string) => searchQdrant(client, prompt));
  const runs = await Promise.all(
    Array.from({ length: 10 }, (_, run) =>
      record(() => Promise.all(Array.from({ length: 100 }, (_, i) => search(`<${run}.${i + 1}>`))), {
        stages: [search],
      }),
    ),
  );
  for (const [run, { exchanges, closed }] of runs.entries()) {
    const wrong = exchanges.filter(
      ({ node, request }) => !request.bytes.includes(`<${run}.${node.split("#")[1] ?? 1}>`),
    );
    expect([exchanges.length, wrong.length, closed.complete]).toEqual([100, 0, true]);
  }
});
