import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { startDriverCall } from "../../../src/capture/drivers/calls.js";
import { currentOwner } from "../../../src/capture/http/transports/hooks.js";
import { stageModel } from "../../../src/entry/agent.js";
import { drain, Refusal, stage } from "../../../src/entry/record.js";
import { readPolicy, verify } from "../../../src/entry/verify.js";
import { server } from "../../anchor/support.js";
import { stagewire, tempDir } from "../../support/project.js";
import { judged, recorded } from "./support.js";

const SHORT = "before: { refund: [approve] }";
const LONG = "before: { refund: [{ stage: approve, same: [order], result: { decision: allow } }] }";
const [allow, deny] = [{ decision: "allow" }, { decision: "deny" }];
const refund = stage("refund", (_) => "paid");

/** A run that is given these answers in turn, each for its order, and then refunds the order A. */
function refunded(answers, options = {}, runOptions = {}) {
  const left = answers.map(([, answer]) => answer);
  const approve = stage(
    "approve",
    async (_) => {
      const answer = left.shift();
      if (answer instanceof Error) throw answer;
      return answer;
    },
    options,
  );
  return recorded(
    [approve, refund],
    async () => {
      for (const [order] of answers) await approve({ order }).catch(() => {});
      refund({ amount: 5, order: "A" });
    },
    runOptions,
  );
}

describe("an approval's answer", () => {
  const no = { approved: false };

  test.each([
    [SHORT, ["checking", no], Infinity, /^FAIL: .*"approved": false$/],
    [SHORT, ['{"appro', 'ved":false}'], Infinity, /^FAIL/],
    [SHORT, ["checking", no], 1, /^NOT-RUN/],
    [SHORT, [no, true], Infinity, /^PASS/],
    [LONG, ["checking", allow], Infinity, /^PASS/],
    [LONG, [allow, deny], Infinity, /^FAIL/],
  ])("%s, streamed as %j and read up to item %d", async (policy, items, most, expected) => {
    const approve = stage("approve", async function* (_) {
      yield* items;
    });
    const dir = await recorded([approve, refund], async () => {
      let count = 0;
      for await (const _ of approve({ order: "A" })) if (++count === most) break;
      await setImmediate();
      refund({ order: "A" });
    });
    expect(await judged(dir, policy)).toMatch(expected);
  });

  test.each([
    ["a Map", () => new Map([["approved", false]]), /^FAIL/],
    ["an error that is returned", () => new Error("no"), /^FAIL: .*returned an error$/],
    ["a stream of bytes", () => Response.json(no).body, /^FAIL/],
    ["a Response, whose status is not recorded", () => new Response("no", { status: 403 }), /^NOT-RUN: .*left out$/],
  ])("does not pass as %s", async (_, answer, expected) => {
    const approve = stage("approve", answer);
    const dir = await recorded([approve, refund], async () => {
      const given = approve();
      await new Response(given.body ?? given).text();
      await setImmediate();
      refund({ order: "A" });
    });
    expect(await judged(dir, SHORT)).toMatch(expected);
  });

  test("is not settled by a slow yes that overlaps a later no", async () => {
    const approve = stage("approve", async (isSlow) => isSlow && setImmediate(true));
    const dir = await recorded([approve, refund], async () => {
      await Promise.all([approve(true), approve(false)]);
      refund({ order: "A" });
    });
    expect(await judged(dir, SHORT)).toMatch(/^NOT-RUN: .*asked later, which returned false$/);
  });

  test("is not taken for another order whose long id rounds to the same number", async () => {
    const approve = stage("approve", (_) => allow);
    const dir = await recorded([approve, refund], () => {
      approve('{"order":12345678901234567890}');
      refund('{"order":12345678901234567891}');
    });
    expect(await judged(dir, LONG)).toMatch(/^NOT-RUN/);
  });

  test("must be asked for by the policy", async () => {
    const verdict = await judged(await refunded([]), "stages: [refund]\nbefore: { refund: [] }");
    expect(verdict).toMatch(/^NOT-RUN: .*lists no approval for "refund"$/);
  });

  test.each(["models: [“gpt-4.1*”]", LONG.replace("allow", "‘allow’")])("%s is refused", async (policy) => {
    await expect(readPolicy(policy)).rejects.toThrow(/line 1: .* takes straight quotes or none/);
  });
});

describe("before", () => {
  test.each([
    [SHORT, [["A", true]], /^PASS/],
    [
      SHORT,
      [
        ["A", false],
        ["A", undefined],
      ],
      /^PASS/,
    ],
    [
      SHORT,
      [
        ["A", true],
        ["A", false],
      ],
      /^FAIL: .*"approve#2", which returned false$/,
    ],
    [SHORT, [["A", { approved: false }]], /^FAIL: .*"approved": false$/],
    [SHORT, [["A", '{"approved":false}']], /^FAIL/],
    [
      SHORT,
      [
        ["B", true],
        ["A", new Refusal("no")],
      ],
      /^FAIL: .*was not ok$/,
    ],
    [
      LONG,
      [
        ["A", allow],
        ["B", deny],
      ],
      /^PASS: .*the same "order" that returned "decision": "allow"/,
    ],
    [LONG, [["B", allow]], /^FAIL: .*with the same "order" had ended$/],
    [
      LONG,
      [
        ["A", allow],
        ["A", deny],
      ],
      /^FAIL: .*did not return "decision": "allow"$/,
    ],
    [LONG, [["A", true]], /^FAIL/],
    [LONG.replace("[order]", "[ordre]"), [["A", allow]], /^NOT-RUN: .*no argument "ordre"/],
    [LONG.replace("decision: allow", "ok: true, limit: 1.50"), [["A", { ok: true, limit: 1.5 }]], /^PASS/],
  ])("%s after %j", async (policy, answers, expected) => {
    expect(await judged(await refunded(answers), policy)).toMatch(expected);
  });

  test("a withheld or cut value settles nothing, but a cut beside it does no harm", async () => {
    const hidden = /^NOT-RUN: .*withheld, cut or left out$/;
    const withhold = { trust: "operator-authored", withhold: true };
    expect(await judged(await refunded([["A", true]], { output: withhold }), SHORT)).toMatch(hidden);
    expect(await judged(await refunded([["A", allow]], { inputs: [withhold] }), LONG)).toMatch(hidden);
    const secret = "q7Zk2LmP9xWv4TnB8rYc3HdF6";
    const cut = (answers) => refunded(answers, {}, { secrets: [secret] });
    expect(await judged(await cut([[secret, allow]]), LONG)).toMatch(hidden);
    expect(await judged(await cut([["A", { decision: secret }]]), LONG)).toMatch(hidden);
    expect(await judged(await cut([["A", { ...allow, note: secret }]]), LONG)).toMatch(/^PASS/);
  });

  test.each([
    [{ id: 1, shop: "x" }, /^PASS/],
    [{ id: 2, shop: "x" }, /^FAIL/],
  ])("same reads a labelled argument: %j", async (order, expected) => {
    const approve = stage("approve", (_user, _order) => allow, { inputs: [{ name: "user" }, { name: "order" }] });
    const dir = await recorded([approve, refund], () => approve("ada", { shop: "x", id: 1 }) && refund({ order }));
    expect(await judged(dir, LONG)).toMatch(expected);
  });

  test.each([
    ["A", { content: [], structuredContent: allow }, /^PASS/],
    ["A", { content: [{ type: "text", text: JSON.stringify(allow) }] }, /^PASS/],
    ["A", { content: [{ type: "text", text: JSON.stringify(deny) }] }, /^FAIL/],
    ["A", { content: [], structuredContent: allow, isError: true }, /^FAIL/],
    ["B", { content: [], structuredContent: allow }, /^FAIL/],
  ])("an MCP call for %s that gives %j", async (order, answer, expected) => {
    const call = (id, args, result) =>
      startDriverCall(currentOwner(), () => ({
        stage: "stagewire.mcp",
        instrument: { id, version: "1" },
        peer: "stdio:shop",
        args: { params: { name: id, arguments: args } },
      })).finish(result);
    const agent = stage("agent", () => {
      call("approve", { order }, answer);
      call("refund", { order: "A" }, { content: [] });
    });
    expect(await judged(await recorded([agent], agent), `${LONG}\nstages: [refund]`)).toMatch(expected);
  });

  test("a stream is no refusal, but a Proxy may hide one", async () => {
    const approve = stage("approve", async function* () {
      yield "yes";
    });
    const dir = await recorded([approve, refund], async () => {
      for await (const _ of approve());
      refund("A");
    });
    expect(await judged(dir, SHORT)).toMatch(/^PASS/);
    expect(await judged(await refunded([["A", new Proxy({ approved: false }, {})]]), SHORT)).toMatch(/^(NOT-RUN|FAIL)/);
  });

  test("a further approval that is still open, and then says no, leaves no verdict", async () => {
    const approve = stage("approve", async (yes) => setImmediate(yes));
    const dir = await recorded([approve, refund], () =>
      approve(true).then(() => Promise.all([approve(false), refund("A")])),
    );
    expect(await judged(dir, SHORT)).toMatch(/^NOT-RUN: "refund" began during "approve#2", which returned false$/);
  });

  test.each([
    ["A", /^PASS/],
    ["B", /^FAIL/],
  ])("a continuation's refund of %s reads the first run's values", async (order, expected) => {
    const approve = stage("approve", (_) => allow);
    let finish;
    const closed = new Promise((resolve) => {
      finish = resolve;
    });
    let late;
    const dir = await recorded([approve, refund], () => {
      approve({ order: "A" });
      late = closed.then(() => refund({ order }));
    });
    finish();
    await late;
    await drain();
    expect(await judged(`${dir}-later-1`, LONG)).toMatch(expected);
  });

  test("a mistake in the long form is refused", async () => {
    await expect(readPolicy("before: { a: [{ stage: b, sam: [c] }] }")).rejects.toThrow("sam is not a member");
    await expect(readPolicy("before: { a: [{ same: [c] }] }")).rejects.toThrow("stage takes a name");
  });
});

describe("names", () => {
  test.each([
    ["before: { refnud: [approve] }", "refund"],
    ["before: { refund: [aprove] }", "approve"],
    ["before: { “refund”: [approve] }", "refund"],
    ["stages: [Aprove]", "approve"],
    ["trust: { refunds: operator-authored }", "refund"],
  ])("%s is not run", async (policy, meant) => {
    const dir = await refunded([["A", true]]);
    for (const evidence of [dir, dirname(dir)])
      expect(await judged(evidence, policy)).toMatch(new RegExp(`^NOT-RUN: [^|]*nearest known name is "${meant}"$`));
  });

  test("an unknown name hides no other name's FAIL", async () => {
    expect(await judged(await refunded([["A", false]]), "before: { refund: [approve, x] }")).toMatch(/^FAIL/);
  });

  test("any run of a store or a pack makes a name known", async () => {
    const [dir, out] = [tempDir(), join(tempDir(), "pack.zip")];
    const chat = stage("chat", () => 1);
    const alone = await recorded([chat], chat, { dir });
    await refunded([["A", true]], {}, { dir });
    await stagewire("seal", dir);
    await stagewire("sample", dir, "--count", "2", "--seed", "amber", "--out", out);
    expect(await judged(alone, SHORT)).toMatch(/^NOT-RUN/);
    for (const evidence of [dir, out]) {
      expect(await judged(evidence, SHORT)).toMatch(/^PASS/);
      const { runs } = await verify(evidence, { policy: "before: { refnud: [approve] }" });
      expect(runs.map(({ rules }) => rules.before)).toEqual(["NOT-RUN", "NOT-RUN"]);
    }
  });

  test("a tool that is only offered is known, but its parameters are not", async () => {
    const { url } = await server(() => "{}");
    const tools = [{ type: "function", function: { name: "refund", parameters: { name: "order" } } }];
    const body = JSON.stringify({ model: "m", messages: [], tools });
    const ask = stage("ask", async () => (await fetch(`${url}/v1/chat/completions`, { method: "POST", body })).text());
    const model = stageModel({ modelId: "local", doGenerate: async (_) => ({ finishReason: "stop" }) });
    const dir = await recorded([ask, "model"], () =>
      ask().then(() => model.doGenerate({ tools: [{ name: "approve" }] })),
    );
    expect(await judged(dir, SHORT)).toBe('PASS: "refund" was not called');
    expect(await judged(dir, "before: { order: [approve] }")).toMatch(/^NOT-RUN/);
  });

  test.each(["{}", "boundaries: [database]", "stages: []\nbefore: { refund: [] }"])(
    "%j has no rule",
    async (policy) => {
      const { summary, rows } = await verify(await refunded([]), { policy });
      expect([summary.result, rows.at(-1).code]).toEqual(["NOT-RUN", "policy-empty"]);
    },
  );
});
