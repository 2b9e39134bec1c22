// A run's output, and the work that goes on after its function or its response.
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { diff } from "../../src/diff/index.js";
import { openRun } from "../../src/entry/read.js";
import { current, drain, run, stage } from "../../src/entry/record.js";
import { recordHandler } from "../../src/entry/server.js";
import { Placeholder } from "../../src/format/index.js";
import { replay } from "../../src/replay/replay.js";
import { stagewire, tempDir } from "../support/project.js";
import { ok, rawServer } from "../support/raw-server.js";
import { allBytes, inspect, record } from "./support.js";

const draft = stage("draft", () => ({ text: "Refunds take 14 days" }));

describe("a run's output", () => {
  test.each([
    ["nothing", () => void draft(), undefined, ["draft"]],
    ["its last stage's result", () => draft(), { text: "Refunds take 14 days" }, ["draft"]],
    [
      "that result, changed",
      () => Object.assign(draft(), { text: "no" }),
      { text: "no" },
      ["draft", "stagewire.close"],
    ],
  ])("is %s", async (_, fn, output, nodes) => {
    const recorded = await record(fn, { stages: [draft] });
    expect([recorded.nodes, recorded.closed.complete]).toEqual([nodes, true]);
    expect(await (await openRun(recorded.dir)).output()).toEqual(output);
  });

  test("is shown, and compared by diff and replay", async () => {
    const answering = (answer: string) => () => draft() && answer;
    const [yes, no, same] = [await record(answering("yes")), await record(answering("no")), await record(draft)];
    expect((await stagewire("show", yes.dir)).stdout).toMatch(/^output +the result of stagewire.close$/m);
    expect((await diff(yes.dir, yes.dir)).summary.result).toBe("PASS");
    for (const other of [no, same]) expect((await diff(yes.dir, other.dir)).first).toBe("stagewire.close");
    expect((await replay(yes.dir, answering("yes"))).summary.result).toBe("PASS");
    for (const { dir } of [yes, same]) expect((await replay(dir, answering("no"))).summary.result).toBe("FAIL");
  });

  test.each(
    [
      [(1n << 262_143n) - 1n, true],
      [1n << 262_143n, false],
      [-(1n << 80_000_000n), false],
    ].map(([big, complete]) => ({ big: () => big, complete })),
  )("with a large bigint is complete: $complete", async ({ big, complete }) => {
    const recorded = await record(() => draft() && { big: big() }, { stages: [draft] });
    expect([recorded.value.big === big(), recorded.closed.complete]).toEqual([true, complete]);
  });

  test("has its secrets cut, and is withheld if the run withholds anything", async () => {
    expect(allBytes((await record(() => ({ password: "hunter2-Zq7x9" }))).dir)).not.toContain("hunter2");
    const patient = stage("patient", () => "Ada Lovelace", { output: { withhold: true } });
    const { dir } = await record(() => [...patient()].reverse().join(""));
    expect(await (await openRun(dir)).output()).toEqual(new Placeholder("withheld"));
  });
});

describe("work after the response", () => {
  const approve = stage("approve", async () => true);
  const refund = stage("refund", async (url: string, order: string) =>
    (await fetch(url, { method: "POST", body: order })).text(),
  );

  /** Serves one request, whose handler does `first`, answers, and does `later` without waiting for it. */
  async function serve(first: () => unknown, later: () => Promise<unknown>) {
    const dir = tempDir();
    let done: Promise<unknown> | undefined;
    const handler = recordHandler({ dir, packed: false, optional: [approve, refund] }, async () => {
      current().tag({ user: "u-17" });
      await first();
      done = later();
      return new Response(null, { status: 202 });
    });
    await handler(new Request("http://app.example/"));
    await done;
    await drain();
    const ids = readdirSync(dir).filter((name) => !name.startsWith("_"));
    return { dir, handler, runs: await Promise.all(ids.sort().map((id) => inspect(join(dir, id)))) };
  }
  const vendor = async () => (await rawServer(({ send }) => send(ok("paid")))).origin;
  // On a stalled machine, a timer alone can fire before the turn in which the run closes.
  const shortly = (work: () => unknown) => async () => {
    for (let turn = 0; turn < 6; turn++) await sleep(5);
    return work();
  };

  async function verdict(location: string) {
    const policy = join(tempDir(), "policy.yaml");
    writeFileSync(policy, "before: { refund: [approve] }");
    return (await stagewire("verify", location, "--policy", policy)).code;
  }

  test("is in the same run if it starts in the same turn", async () => {
    const { runs } = await serve(draft, () => new Promise(setImmediate).then(approve));
    expect(runs.map(({ nodes }) => nodes)).toEqual([["draft", "request", "approve"]]);
  });

  test("is otherwise in a continuation, which has the tags and the secrets, and cites the first run", async () => {
    const url = await vendor();
    const { runs } = await serve(
      () => current().secret("open sesame"),
      shortly(() => refund(url, "open sesame")),
    );
    const citation = { id: runs[0]!.manifest.run_id, head: runs[0]!.manifest.chain_head };
    expect(runs[1]!.record("refund").stagewire).toMatchObject({ continues: citation, cites: [citation] });
    expect(await openRun(runs[1]!.dir)).toMatchObject({ complete: true, tags: { user: "u-17" } });
    expect(allBytes(runs[1]!.dir)).not.toContain("sesame");
  });

  test("is erased with the first run, but does not take the first run with it", async () => {
    const { runs } = await serve(draft, shortly(approve));
    const [first, later] = runs.map(({ manifest }) => manifest.run_id);
    const erased = async (...args: string[]) =>
      JSON.parse((await stagewire("erase", ...args, "--reason", "request 1", "--json")).stdout).erased;
    expect(await erased(runs[0]!.dir, "--dry-run")).toEqual([first, later]);
    expect(await erased(runs[0]!.dir, runs[1]!.dir, "--dry-run")).toEqual([first, later]);
    expect(await erased(runs[1]!.dir)).toEqual([later]);
    expect(await erased(runs[0]!.dir)).toEqual([first]);
  });

  test("holds nothing that the first run withheld", async () => {
    const url = await vendor();
    const patient = stage("patient", () => "Ada Lovelace", { output: { withhold: true } });
    const { runs } = await serve(
      patient,
      shortly(() => refund(url, "for Ada Lovelace")),
    );
    expect(allBytes(runs[1]!.dir)).not.toContain("Lovelace");
    expect((await openRun(runs[1]!.dir)).tags).toEqual({ user: "u-17" });
  });

  test("is declared if it is an HTTP call in no stage", async () => {
    const url = await vendor();
    const { runs } = await serve(
      approve,
      shortly(async () => (await fetch(url)).text()),
    );
    expect(runs[1]!.record("stagewire.close").stagewire.outside_calls).toMatchObject([{ origin: url }]);
  });

  test("gives no verdict in a replay if it is such a call, since the run has no answer to it", async () => {
    const url = await vendor();
    const { handler, runs } = await serve(
      approve,
      shortly(() => fetch(url).then((response) => response.text(), String)),
    );
    const { rows, summary } = await replay(runs[0]!.dir, handler);
    expect([summary.result, rows.at(-1)?.code]).toEqual(["NOT-RUN", "not-compared"]);
  });

  test("fails no replay by an unanswered call that its run made in no stage, but does by any other", async () => {
    const url = await vendor();
    const pipeline = (method: string) => async () => [draft(), await (await fetch(url, { method })).text()];
    const { dir } = await record(pipeline("GET"), { stages: [draft] });
    expect((await replay(dir, pipeline("GET"))).rows).toMatchObject([{ result: "NOT-RUN", code: "not-compared" }]);
    expect((await replay(dir, pipeline("DELETE"))).summary.result).toBe("FAIL");
  });

  test("is judged by `before` together with the runs before it", async () => {
    const url = await vendor();
    const late = shortly(() => refund(url, "order 1"));
    expect(await verdict((await serve(() => {}, late)).dir)).toBe(1);
    expect(
      await verdict(
        (
          await serve(
            () => {},
            shortly(() => approve().then(late)),
          )
        ).dir,
      ),
    ).toBe(0);
    const { dir, runs } = await serve(approve, late);
    expect(await verdict(dir)).toBe(0);
    rmSync(runs[0]!.dir, { recursive: true });
    expect(await verdict(runs[1]!.dir)).not.toBe(0);
  });

  test("is replayed with the first run, whichever is named", async () => {
    let [order, calls] = ["order 1", 0];
    const { origin } = await rawServer(({ send }) => send(ok(`paid ${++calls}`)));
    const { handler, runs } = await serve(
      approve,
      shortly(() => refund(origin, order).catch(() => {})),
    );
    for (const { dir } of runs) {
      const { rows, summary } = await replay(dir, handler);
      expect(summary.result).toBe("PASS");
      expect(rows.at(-1)?.detail).toMatch(/^in continuation 1: 1 stage call/);
    }
    order = "order 2";
    expect([(await replay(runs[0]!.dir, handler)).summary.result, calls]).toEqual(["FAIL", 1]);
  });

  test("of a plain run is in a continuation too", async () => {
    let later: Promise<unknown> | undefined;
    const { dir } = await run({ dir: tempDir(), stages: [approve] }, () => {
      later = shortly(approve)();
    });
    await later;
    await drain();
    expect((await inspect(`${dir}-later-1`)).nodes).toEqual(["approve"]);
  });
});
