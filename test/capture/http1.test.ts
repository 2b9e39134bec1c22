import fc from "fast-check";
import { expect, test } from "vitest";
import { CapturedExchange } from "../../src/capture/http/exchange.js";
import { Http1Reader } from "../../src/capture/http/http1.js";
import { chunk, chunkedHead, head, LAST_CHUNK, latin1, ok } from "../support/raw-server.js";
import { bodyOf, TestOwner, wireText } from "./owner.js";

/** Feeds `text` in packets of the given sizes, and says how much of it was taken. */
function read(text: string, sizes: number[]) {
  const intent = { transport: "undici", method: "GET", origin: "http://a.test", target: "/", fields: [] } as const;
  const exchange = new CapturedExchange(new TestOwner(), intent);
  const reader = new Http1Reader(exchange, "response");
  let taken = 0;
  for (let i = 0; taken < text.length && !reader.done; i++) {
    taken += reader.read(Buffer.from(text.slice(taken, taken + sizes[i % sizes.length]), "latin1"), 0);
  }
  return { taken, done: reader.done, response: exchange.finalize().response };
}

const data = fc.oneof(fc.uint8Array({ minLength: 1 }).map(latin1), fc.constantFrom("\r\n", "0\r\n\r\n", "\n"));
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const message = fc
  .tuple(fc.array(data), fc.boolean(), fc.boolean(), fc.constantFrom("", ";x=y"))
  .map(([parts, chunked, hints, extension]) => {
    const body = parts.join("");
    const final = chunked
      ? chunkedHead() + parts.map((part) => chunk(part, extension)).join("") + LAST_CHUNK
      : ok(body);
    return { body, text: (hints ? head("103 Early Hints") : "") + final };
  });

test("however packets fall, a message ends where it ends and adds up to its bytes", () => {
  const property = fc.property(message, sizes, ({ text, body }, packets) => {
    const { taken, done, response } = read(`${text}HTTP/1.1 408 Next`, packets);
    expect([taken, done, wireText(response), latin1(bodyOf(response))]).toEqual([text.length, true, text, body]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a message that stops anywhere after its head adds up to the bytes that came", () => {
  const property = fc.property(message, sizes, fc.nat(), ({ text }, packets, pick) => {
    const headEnd = text.indexOf("\r\n\r\n", text.indexOf(" 200 ")) + 4;
    fc.pre(headEnd < text.length);
    const came = text.slice(0, headEnd + (pick % (text.length - headEnd)));
    const { done, response } = read(came, packets);
    expect([done, wireText(response), response.body_exact]).toEqual([false, came, "false"]);
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});

test.each([
  [head("200 OK", "Content-Length: 1, 2"), /content-length/],
  [`HTTP/1.1 200 OK\r\nServer: ${"x".repeat(2 ** 20)}`, /too long/],
  [`${chunkedHead()}1\r\nab\r\n`, /framing/],
])("malformed message %# says why it was not followed", (text, why) => {
  expect(read(text, [65536])).toMatchObject({ done: false, response: { inexact: expect.stringMatching(why) } });
});

test("a folded line is cut whole, having no name to judge it by", () => {
  const { response } = read(ok("", "Server: a", " hidden"), [7]);
  expect(response.head).toContain("Server: a\r\n*******\r\n");
});
