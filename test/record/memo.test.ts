// The encoder remembers strings and keys within a run. What it writes must not depend on that.
import fc from "fast-check";
import { expect, it } from "vitest";
import { current, stage } from "../../src/entry/record.js";
import { EncoderCache } from "../../src/record/value/memo.js";
import { snapshot } from "../../src/record/value/snapshot.js";
import { Secrets } from "../../src/redact/secrets.js";
import { record } from "./support.js";

const model = stage("model", (_history: unknown) => 1);

it("gives the bytes that an encoder with no memory gives", () => {
  const text = fc.constantFrom("a", "plain words", 'a "quote"\n', "\ud800", "hunter2-Xk81", "");
  const key = fc.constantFrom("", "!", "$order", "a", "b", "password", "name", "value", "secrets", "10", "\udc00");
  const values = fc.anything({ key, values: [text, fc.integer()], maxDepth: 3, withNullPrototype: true });
  const secrets = new Secrets();
  const memo = new EncoderCache(secrets);
  for (const value of fc.sample(values, { seed: 16, numRuns: 1000 })) {
    const { digest, cuts } = snapshot(value, { secrets, memo });
    expect(snapshot(value, { secrets })).toMatchObject({ digest, cuts });
  }
});

it("records an object as it is at each call", async () => {
  const message: any = { role: "user", content: "first" };
  const changes = [
    () => (message.content = "second"),
    () => (message.more = true),
    () => delete message.role,
    () => Object.defineProperty(message, "content", { get: () => expect.fail("the getter ran") }),
  ];
  const recorded = await record(() => {
    for (const change of [() => {}, ...changes]) {
      change();
      model([message]);
    }
  });
  const seen = await Promise.all(recorded.nodes.map(async (node) => (await recorded.read(node, "arg0"))[0]));
  expect(seen).toEqual([
    { role: "user", content: "first" },
    { role: "user", content: "second" },
    { role: "user", content: "second", more: true },
    { content: "second", more: true },
    { content: expect.objectContaining({ kind: "getter" }), more: true },
  ]);
});

it.each([["Zyx-key"], [/Zyx-\w+/]])(
  "cuts %s from a string and a key that were clean a call earlier",
  async (secret) => {
    const history = [{ content: "say Zyx-key" }, { "Zyx-key": 1 }];
    const recorded = await record(() => {
      model(history);
      current().secret(secret);
      model(history);
    });
    expect(await recorded.read("model#2", "arg0")).toEqual([{ content: "say *******" }, { "*******": 1 }]);
  },
);

it("records a list of numbers as it is at each call", async () => {
  const vector = [0, 0.5];
  const recorded = await record(() => {
    for (const first of [0, 0, -0, 1]) model(vector.fill(first, 0, 1));
  });
  const seen = await Promise.all(recorded.nodes.map(async (node) => (await recorded.read(node, "arg0"))[0]));
  expect(seen).toEqual([0, 0, -0, 1]);
});
