import mongoose from "mongoose";
import { expect, it } from "vitest";
import { stage } from "../../../src/entry/record.js";
import { diff, rederive, replay } from "../../../src/entry/replay.js";
import { receipt, record } from "../../replay/support.js";

const schema = { tags: [String], items: [{ _id: false, sku: String }], notes: { type: Map, of: String } };
const Order = mongoose.model("Order", new mongoose.Schema(schema, { autoCreate: false, autoIndex: false }));
const order = (word) =>
  Order.hydrate({ _id: "0123456789abcdef01234567", tags: [word], items: [{ sku: word }], notes: { a: "note" } });

// As in docs/testing.md.
const encode = (value) => (value.isMongooseArray ? [...value.toObject()] : value.toObject?.({ flattenMaps: true }));

async function results(pick, word, options = {}) {
  const find = (given) => stage("find", () => pick(order(given)), receipt());
  const [a, b] = [await record(() => void find("a")(), options), await record(() => void find(word)(), options)];
  const reports = [
    await diff(a.dir, b.dir),
    await rederive(a.dir, { find: find(word) }, options),
    await replay(a.dir, () => void find(word)(), options),
  ];
  return [...new Set(reports.map(({ summary }) => summary.result))];
}

it.each([
  ["a document", (found) => found],
  ["its array", ({ id, tags }) => ({ id, tags })],
  ["its subdocuments", ({ items }) => items],
])("%s: never the same unseen, and compared through the hook", async (_, pick) => {
  expect(await results(pick, "b")).toEqual(["NOT-RUN"]);
  expect(await results(pick, "b", { encode })).toEqual(["FAIL"]);
  expect(await results(pick, "a", { encode })).toEqual(["PASS"]);
});

it("plain data, with its ObjectId, needs no hook", async () => {
  const lean = (found) => found.toObject();
  expect([await results(lean, "a"), await results(lean, "b")]).toEqual([["PASS"], ["FAIL"]]);
});
