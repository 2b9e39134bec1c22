import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openRun, openRuns, Placeholder } from "../../src/entry/read.js";
import { Refusal, run, stage } from "../../src/entry/record.js";
import { erase } from "../../src/entry/store.js";
import { folderReader, verify } from "../../src/entry/verify.js";
import { edit, record, storeOf } from "../manage/support.js";
import { tempDir } from "../support/project.js";
import { rawServer, recorded, response } from "../view/show/support.js";

async function idsOf(runs: AsyncIterable<{ id: string }>, ids: string[] = []) {
  for await (const { id } of runs) ids.push(id);
  return ids;
}

describe("openRun", () => {
  test("gives the input, arguments and results as the application had them", async () => {
    const asked = { words: new Set(["a"]), limit: 2n, at: new Date(0) };
    const count = stage("count", function* (to: number) {
      for (let n = 1; n <= to; n++) yield { n };
    });
    const guard = stage("guard", () => Promise.reject(new Refusal("no")));
    const search = stage("search", async (_: unknown, __: undefined, bytes: Buffer) => {
      await guard().catch(() => {});
      return new Map([[bytes.length, [...count(2)]]]);
    });
    const { closed } = await run({ dir: tempDir(), id: "one", input: asked, stages: [search, guard, count] }, (input) =>
      search(input, undefined, Buffer.from("abc")),
    );
    const { dir, head } = await closed;

    const opened = await openRun(dir);
    expect(opened).toMatchObject({ id: "one", head, closed: true, complete: true });
    expect(await opened.input()).toEqual(asked);
    expect(opened.stages.map(({ node, name, parent, outcome }) => [node, name, parent, outcome])).toEqual([
      ["guard", "guard", "search", "refused"],
      ["count", "count", "search", "ok"],
      ["search", "search", undefined, "ok"],
    ]);
    const items = [{ n: 1 }, { n: 2 }];
    expect(await Promise.all(opened.stages.map((each) => each.result()))).toEqual([
      undefined,
      items,
      new Map([[3, items]]),
    ]);
    expect(await opened.stages[2]!.args()).toEqual([asked, undefined, Buffer.from("abc")]);
  });

  test("gives a withheld value as a placeholder, never as undefined", async () => {
    const label = { withhold: true };
    const greet = stage("greet", (name: string) => `Hello ${name}`, { inputs: [label], output: label });
    const [stageCall] = (await openRun(await recorded(() => greet("Ada Lovelace")))).stages;
    expect([await stageCall!.args(), await stageCall!.result()]).toStrictEqual([
      [new Placeholder("withheld")],
      new Placeholder("withheld"),
    ]);
  });

  test.each([
    [{ stages: ["say"], optional: ["skipped"] }, true],
    [{ stages: ["say", "skipped"] }, false],
    [{}, false],
  ])("is complete just when verify says so: %j", async (options, complete) => {
    const dir = await recorded(
      stage("say", () => 1),
      options,
    );
    const { summary } = await verify(dir, { require: ["complete"] });
    expect([(await openRun(dir)).complete, summary.result === "PASS"]).toEqual([complete, complete]);
  });

  test("reads an unclosed run as far as it goes", async () => {
    const dir = join(await storeOf("a"), "a");
    rmSync(join(dir, "MANIFEST.json"));
    expect(await openRun(folderReader(dir))).toMatchObject({
      id: "a",
      head: null,
      closed: false,
      complete: false,
      stages: [{ node: "shout" }],
    });
  });

  test("reads model calls, and throws once a body is altered", async () => {
    const { url } = await rawServer(response('{"model":"m-1","choices":[{"message":{"content":"yes"}}]}'));
    const body = JSON.stringify({ model: "m", messages: [] });
    const ask = stage(
      "ask",
      async () => void (await (await fetch(`${url}/v1/chat/completions`, { method: "POST", body })).text()),
    );
    const dir = await recorded(ask);
    const [stageCall] = (await openRun(dir)).stages;
    expect(await stageCall!.modelCalls()).toMatchObject([{ requestedModel: "m", answeringModel: "m-1", text: "yes" }]);
    const { outputs } = JSON.parse(readFileSync(join(dir, "receipts/01-ask.json"), "utf8"));
    edit(join(dir, outputs[0].file), (text) => text.replace("yes", "no!"));
    await expect(stageCall!.modelCalls()).rejects.toMatchObject({ code: "altered" });
  });

  test("throws for an altered value, an altered record, an erased run and no run", async () => {
    const store = await storeOf("a", "b");
    const { stages } = await openRun(join(store, "a"));
    writeFileSync(join(store, "a/artifacts/01-shout/result"), "forged");
    await expect(stages[0]!.result()).rejects.toMatchObject({ code: "altered" });
    edit(join(store, "a/receipts/01-shout.json"), (text) => text.replace("shout", "quiet"));
    await expect(openRun(join(store, "a"))).rejects.toMatchObject({ code: "altered-run" });
    await erase(store, { ids: ["b"], reason: "asked to" });
    await expect(openRun(join(store, "b"))).rejects.toMatchObject({ code: "erased-run" });
    await expect(openRun(join(store, "c"))).rejects.toMatchObject({ code: "no-run" });
    await expect(openRun({ dir: store } as never)).rejects.toMatchObject({ code: "bad-location" });
  });
});

describe("openRuns", () => {
  test("takes the filters of ls, and leaves out erased runs", async () => {
    const store = await storeOf("a", "b");
    await recorded(
      stage("fail", () => Promise.reject(new Error("no"))),
      { dir: store, id: "c" },
    );
    await erase(store, { ids: ["a"], reason: "asked to" });
    expect(await idsOf(openRuns(store))).toEqual(["b", "c"]);
    expect(await idsOf(openRuns(store, { outcome: "error" }))).toEqual(["c"]);
  });

  test("throws for a damaged run, after it has given the others", async () => {
    const store = await storeOf("a");
    await record(store, "b");
    writeFileSync(join(store, "a/MANIFEST.json"), "{");
    const seen: string[] = [];
    await expect(idsOf(openRuns(store), seen)).rejects.toMatchObject({ code: "unreadable-run" });
    expect(seen).toEqual(["b"]);
  });
});
