// A history that is sent again is neither hashed nor searched by shape again. Nothing that is stored may depend on that.
import { createHash, randomBytes } from "node:crypto";
import fc from "fast-check";
import { expect, it } from "vitest";
import { current, stage } from "../../src/entry/record.js";
import { RunDigests } from "../../src/record/chain/digests.js";
import { ok, rawServer } from "../support/raw-server.js";
import { allBytes, record } from "./support.js";

it("gives each string its own digest, however it was made from an earlier one", () => {
  const edit = fc.record({ from: fc.nat(3), keep: fc.nat(90_000), add: fc.nat(30_000), flip: fc.option(fc.nat()) });
  for (const edits of fc.sample(fc.array(edit, { minLength: 20 }), { seed: 33, numRuns: 20 })) {
    const digests = new RunDigests();
    const made = [Buffer.alloc(50_000, "history ")];
    for (const { from, keep, add, flip } of edits) {
      const bytes = Buffer.concat([(made[from] ?? made[0]).subarray(0, keep), Buffer.alloc(add + 1, `turn ${add}`)]);
      if (flip !== null) bytes[flip % bytes.length] ^= 1;
      made.unshift(bytes);
      expect(digests.of(bytes)).toBe(`sha256:${createHash("sha256").update(bytes).digest("hex")}`);
    }
  }
});

const PAGE = "Refunds take fourteen days. ".repeat(8000);
const token = () => `ghp_${randomBytes(18).toString("hex")}`;

/** Sends a long history three times, and then once more after `change`. The body is no argument, so only it is searched. */
async function recordTurns(change: (messages: object[]) => void) {
  const { origin } = await rawServer((exchange) => exchange.send(ok("{}")));
  const messages: object[] = [{ content: "The code word is marzipan-pelican." }, { content: PAGE }, { content: PAGE }];
  const model = stage("model", async () => {
    const headers = { "content-type": "application/json" };
    await (await fetch(origin, { method: "POST", headers, body: JSON.stringify({ messages }) })).text();
  });
  const recorded = await record(async () => {
    for (let turn = 0; turn < 3; turn++) await model().then(() => messages.push({ content: `Turn ${turn}.` }));
    change(messages);
    await model();
    await model();
  });
  return allBytes(recorded.dir);
}

it.each([
  ["in the newest turn", (messages: object[], key: string) => messages.push({ content: key })],
  ["in the first turn, which was changed", (messages: object[], key: string) => (messages[0] = { content: key })],
  ["in the middle", (messages: object[], key: string) => (messages[1] = { content: `${PAGE}${key}` })],
])("cuts a key that appears %s", async (_, plant) => {
  const key = token();
  const stored = await recordTurns((messages) => plant(messages, key));
  expect([stored.includes(key), stored.includes("*".repeat(key.length))]).toEqual([false, true]);
});

it("cuts a secret that is learned after its turn was found clean", async () => {
  const stored = await recordTurns(() => current().secret("marzipan-pelican"));
  expect([stored.includes("marzipan-pelican"), stored.includes("The code word is ****")]).toEqual([false, true]);
});
