import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { forge } from "../../../scripts/vectors/forge.js";
import { stageModel, stageTools } from "../../../src/entry/agent.js";
import { anchor } from "../../../src/entry/anchor.js";
import { current, stage } from "../../../src/entry/record.js";
import { memoryReader, verify } from "../../../src/entry/verify.js";
import { server, services } from "../../anchor/support.js";
import { judged, recorded, ruleRows, setClock } from "./support.js";

const approve = stage("approve", async (ms = 0) => {
  if (ms < 0) throw new Error("declined");
  if (ms > 0) await setTimeout(ms);
});
const refund = stage("refund", async () => "paid");
const withGap = (stages, options) =>
  memoryReader(forge([...stages, { name: "last", gaps: [{ stage: "tool", reason: "lost" }] }], options));

describe("before", () => {
  const policy = { before: { refund: ["approve"] } };
  const broken = /^FAIL: "refund" began before any ok call of "approve" had ended$/;
  test.each([
    ["in order", () => approve().then(refund), /^PASS: each call of "refund" began after an ok "approve"/],
    ["with no refund", () => approve(), /^PASS: "refund" was not called$/],
    ["with no approval", () => refund(), broken],
    ["the other way round", () => refund().then(() => approve()), broken],
    [
      "after a failed approval",
      () => approve(-1).catch(refund),
      /^FAIL: "refund" began after "approve", which was not ok$/,
    ],
    ["while the approval runs", () => Promise.all([approve(5), refund()]), broken],
  ])("a refund %s", async (_, fn, expected) => {
    expect(await judged(await recorded([approve, refund], fn), policy)).toMatch(expected);
  });

  test("within one millisecond, an approval inside the refund is not before it", async () => {
    setClock("2026-07-01");
    const outer = stage("refund", () => approve());
    expect(await judged(await recorded([approve, outer], outer), policy)).toMatch(broken);
    expect(await judged(await recorded([approve, refund], () => approve().then(refund)), policy)).toMatch(/^PASS/);
  });

  test("a name may be an instrument's, in any letter case, and the row names the record", async () => {
    const tool = stage("tool", () => 1, { instrument: { id: "Refund", version: "1" } });
    const report = await verify(await recorded([tool, approve], tool), { policy });
    expect(ruleRows(report)).toMatchObject([
      { result: "FAIL", code: "policy-before", subject: expect.stringContaining("tool") },
    ]);
  });

  test("a gap may hide either call", async () => {
    expect(await judged(withGap([{ name: "refund" }, { name: "approve" }]), policy)).toMatch(
      /^NOT-RUN: .* but the run has 1 gap/,
    );
    expect(await judged(withGap([], { declared: ["approve", "refund", "last"] }), policy)).toMatch(
      /^NOT-RUN: no call that was seen breaks it/,
    );
  });
});

test("stages wants an ok record, and cannot tell past a gap", async () => {
  const policy = { stages: ["approve"] };
  expect(await judged(await recorded([approve], () => approve()), policy)).toMatch(/^PASS/);
  expect(await judged(await recorded([approve], () => approve(-1).catch(() => {})), policy)).toMatch(
    /^FAIL: .*no ok record/,
  );
  expect(await judged(withGap([], { declared: ["approve", "last"] }), policy)).toMatch(/^NOT-RUN: .* has 1 gap/);
  expect(await judged(withGap([{ name: "approve" }]), policy)).toMatch(/^PASS/);
});

test.each([
  ["operator-authored", "PASS"],
  ["model-generated", "PASS"],
  ["externally-sourced", "FAIL"],
  [{ trust: "externally-sourced", withhold: true }, "FAIL"],
])("trust, for an input that is %j: %s", async (label, result) => {
  const pay = stage("pay", (_order: string) => 1, { inputs: [label] });
  expect(await judged(await recorded([pay], () => pay("order 17")), { trust: { pay: "model-generated" } })).toMatch(
    result,
  );
});

test("trust is not settled by a new label on a model's output", async () => {
  const draft = stage("draft", () => ({ amount: 500 }), { output: "model-generated" });
  const pay = stage("pay", (_order: object) => 1, { inputs: ["operator-authored"] });
  const dir = await recorded([draft, pay], () => pay(draft()));
  expect(await judged(dir, { trust: { pay: "operator-authored" } })).toMatch(
    /^NOT-RUN: .* model-generated output of "draft"$/,
  );
});

test("models reads a form, and an agent's model and tools are named by their instruments", async () => {
  const { url } = await server(() => "{}");
  const body = new FormData();
  body.set("model", "whisper-1");
  const hear = stage("hear", async () =>
    (await fetch(`${url}/v1/audio/transcriptions`, { method: "POST", body })).text(),
  );
  expect(await judged(await recorded([hear], hear), { models: ["gpt-*"] })).toBe(
    'FAIL: "hear" asked for the model "whisper-1"',
  );

  const model = stageModel({ modelId: "local-1", doGenerate: async () => ({ finishReason: "stop" }) });
  const tools = stageTools({ refund: async () => "paid" });
  const dir = await recorded(["model", "tool", "approve"], () => model.doGenerate({}).then(() => tools.refund()), {
    packed: true,
  });
  expect(await judged(dir, { models: ["gpt-*"], before: { refund: ["approve"] } })).toBe(
    'FAIL: "model" ran the model "local-1" | "tool" ("refund") began before any ok call of "approve" had ended',
  );
});

test("models reads the header in which the AI SDK's gateway names a model", async () => {
  const { url } = await server(() => "{}");
  const init = { method: "POST", headers: { "ai-language-model-id": "xai/grok-4" }, body: '{"prompt":[]}' };
  const ask = stage("ask", async () => (await fetch(`${url}/v4/ai/language-model`, init)).text());
  const dir = await recorded([ask], ask);
  expect(await judged(dir, { models: ["gpt-*"] })).toBe('FAIL: "ask" asked for the model "xai/grok-4"');
  expect(await judged(dir, { models: ["xai/*"] })).toMatch(/^PASS/);
});

describe("models and origins", () => {
  async function asking(
    asked,
    answered,
    { path = "/v1/chat/completions", options = {}, inStage = true, after = () => {} } = {},
  ) {
    const { url } = await server(() => JSON.stringify({ model: answered, choices: [] }));
    const call = async () => {
      await (await fetch(url + path, { method: "POST", body: JSON.stringify({ model: asked, messages: [] }) })).text();
      after();
    };
    const ask = stage("ask", call, options);
    return { url, dir: await recorded([ask], inStage ? ask : call) };
  }
  const models = ["gpt-4.1*"];

  test.each([
    ["gpt-4.1", "gpt-4.1-2025-04-14", {}, /^PASS: each model/],
    ["o3", "gpt-4.1", {}, /^FAIL: "ask" asked for the model "o3"$/],
    ["gpt-4.1", "o3", {}, /^FAIL: "ask" was answered by the model "o3"$/],
    ["o3", undefined, { path: "/own/gateway" }, /^FAIL: "ask" asked for the model "o3"$/],
    [undefined, undefined, { path: "/orders" }, /^PASS: no call names a model$/],
    ["o3", "o3", { options: { wire: { withhold: true } } }, /^NOT-RUN: .*its request is not here/],
    ["o3", "o3", { inStage: false }, /^NOT-RUN: code outside any stage/],
  ])("asking for %s, answered by %s, %j", async (asked, answered, how, expected) => {
    expect(await judged((await asking(asked, answered, how)).dir, { models })).toMatch(expected);
  });

  test.each([true, false])("an origin is judged, with the call in a stage: %s", async (inStage) => {
    const { url, dir } = await asking("m", "m", { inStage });
    expect(await judged(dir, { origins: [url] })).toMatch(/^PASS/);
    expect(await judged(dir, { origins: ["http://127.0.0.1:*"] })).toMatch(/^PASS/);
    expect(await judged(dir, { origins: ["https://api.openai.com"] })).toMatch(
      new RegExp(`^FAIL: .* called "${url}"$`),
    );
  });

  test("a boundary leaves them unsettled and the run incomplete, unless it is forgiven", async () => {
    const { url, dir } = await asking("gpt-4.1", "gpt-4.1", { after: () => current().boundary("database") });
    const results = async (policy) =>
      (await verify(dir, { policy: { models, origins: [url], require: ["complete"], ...policy } })).runs[0];
    expect(await results({ boundaries: ["queue"] })).toMatchObject({
      consistency: "PASS",
      rules: { models: "NOT-RUN", origins: "NOT-RUN", require: "FAIL" },
    });
    expect((await results({ boundaries: ["database"] })).rules).toEqual({
      models: "PASS",
      origins: "PASS",
      require: "PASS",
    });
  });

  test("another writer's run shows no HTTP, so it passes neither", async () => {
    const files = memoryReader(forge([{ name: "ask" }], { foreign: true }));
    expect(await judged(files, { origins: [] })).toBe("NOT-RUN: its writer does not record HTTP calls");
  });
});

test("maxWindow goes by the first anchor that is trusted", async () => {
  const { urls, roots, tsa } = await services();
  const dir = await recorded([refund], refund);
  for (const hours of [3, 50]) {
    tsa.now = () => Date.now() + hours * 3_600_000;
    await anchor(dir, { tsa: urls.tsa, again: true });
  }
  expect(await judged(dir, { maxWindow: "4h" }, { roots })).toMatch(/^PASS/);
  expect(await judged(dir, { maxWindow: "2h" }, { roots })).toMatch(
    /^FAIL: its first trusted anchor came [34] hours after/,
  );
  expect(await judged(dir, { maxWindow: "4h" })).toMatch(/^NOT-RUN: no anchor checks/);
});

test("no rule passes on a run that is altered or unclosed, or on one record", async () => {
  const policy = { require: [], models: [], origins: [], before: {}, trust: {}, stages: ["refund"] };
  const results = async (source) => [
    ...new Set(ruleRows(await verify(source, { policy })).map(({ result }) => result)),
  ];
  const dir = await recorded([refund], refund);
  expect(await results(dir)).toEqual(["PASS"]);
  const [name] = readdirSync(join(dir, "artifacts"));
  expect(await results(join(dir, "receipts", `${name}.json`))).toEqual(["NOT-RUN"]);
  writeFileSync(join(dir, "artifacts", name, readdirSync(join(dir, "artifacts", name))[0]), "free");
  expect(await results(dir)).toEqual(["NOT-RUN"]);

  const open = await recorded([refund, approve, "pay"], refund);
  rmSync(join(open, "MANIFEST.json"));
  expect(await judged(open, { before: { pay: ["approve"] } })).toMatch(/^NOT-RUN: .* the run is unclosed$/);
});
