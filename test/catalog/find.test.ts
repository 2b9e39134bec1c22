import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { listRuns } from "../../src/entry/audit.js";
import { openRuns } from "../../src/entry/read.js";
import { stage } from "../../src/entry/record.js";
import { seal } from "../../src/entry/store.js";
import { folderReader } from "../../src/files/folder-reader.js";
import { stagewire, tempDir } from "../support/project.js";
import { counts, ids, json, modelStage, note, record } from "./support.js";

async function tagged() {
  const store = tempDir();
  for (const [id, user] of [
    ["a", "u-1"],
    ["b", "u-17"],
    ["c", "u-1"],
    ["d", 'U "1"=é'],
  ]) {
    if (id === "c") await seal(store);
    await record(store, id, undefined, { tags: { user, tenant: id === "a" ? "acme" : "u-1" } });
  }
  return store;
}

test("--tag takes the whole value, of sealed and unsealed runs alike, and every tag must hold", async () => {
  const store = await tagged();
  expect(await ids(store, "--tag", "user=u-1")).toEqual(["a", "c"]);
  expect(await ids(store, "--tag", "user=u-1", "--tag", "tenant=acme")).toEqual(["a"]);
  expect(await ids(store, "--tag", 'user=U "1"=é')).toEqual(["d"]);
  expect(await ids(store, "--tag", "constructor=u-1")).toEqual([]);
  expect((await stagewire("ls", store, "--limit", "1")).stdout).toContain("tenant=acme user=u-1");
  const opened = [];
  for await (const run of openRuns(store, { tags: { user: "u-1" }, newestFirst: true })) opened.push(run.id);
  expect(opened).toEqual(["c", "a"]);
});

test("--limit takes the first in either order", async () => {
  const store = await tagged();
  expect(await ids(store, "--limit", "3")).toEqual(["a", "b", "c"]);
  expect(await ids(store, "--limit", "3", "--newest-first")).toEqual(["d", "c", "b"]);
  expect(await ids(store, "--limit", "1", "--grep", "u-17")).toEqual(["b"]);
});

test("a sealed run that the catalog rules out is not opened", async () => {
  const files = folderReader(await tagged());
  const opened = new Set<string>();
  const read = (path: string, most: number) => opened.add(path.split("/")[0]) && files.read(path, most);
  await listRuns({ ...files, read }, { tags: { user: "u-17" } });
  expect([...opened].filter((name) => name.length === 1).sort()).toEqual(["b", "c", "d"]);
});

test.each([
  [["--tag", "user"], "KEY=VALUE"],
  [["--grep", " "], "empty"],
  [["--limit", "ten"], "whole number"],
])("%j is refused", async (flags, words) => {
  expect(await stagewire("ls", tempDir(), ...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
});

test("a tag whose value is missing is refused, not ignored", async () => {
  await expect(listRuns(tempDir(), { tags: { user: undefined } })).rejects.toMatchObject({ code: "bad-filter" });
});

test("a run whose bodies are gone is not ruled out by --model", async () => {
  const [store, ask] = [tempDir(), await modelStage()];
  await record(store, "a", () => ask("m-1", counts(1, 1)));
  for (const folder of ["artifacts", "kept"]) rmSync(join(store, "a", folder), { recursive: true, force: true });
  expect((await json("ls", store, "--model", "m-1")).runs).toMatchObject([
    { id: "a", note: expect.stringContaining("missing") },
  ]);
});

describe("--grep", () => {
  const events = (...choices: object[]) =>
    choices.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`).join("");

  test("finds a text however it was encoded, and not where it never was", async () => {
    const [store, ask] = [tempDir(), await modelStage()];
    const pieces = stage("pieces", async function* () {
      yield* [{ text: "Zoë St" }, { text: "rauß" }];
    });
    const runs = {
      input: [() => note(), { input: { from: "ZOË STRAUSS" } }],
      decomposed: [() => note(new Map([["name", "Zoe\u0308 Strauß"]]))],
      bytes: [() => note(Buffer.from("to Zoë Strauß"))],
      form: [() => note("to=Zo%C3%AB+Strau%C3%9F")],
      thrown: [stage("fail", () => Promise.reject(new Error("No Zoë Strauß here")))],
      escaped: [() => ask("m", String.raw`{"arguments":"{\"to\":\"Zo\\u00eb Strau\\u00df\"}"}`)],
      streamed: [
        () =>
          ask(
            "m",
            events(
              { index: 0, delta: { content: "Zoë St" } },
              { index: 1, delta: { content: "x" } },
              { index: 0, delta: { content: "rauß" } },
            ),
          ),
      ],
      items: [
        async () => {
          for await (const _ of pieces());
        },
      ],
    };
    for (const [id, [fn, options]] of Object.entries(runs)) {
      await record(store, id, fn, options);
      // Runs that start in the same millisecond are listed by id.
      await new Promise((resume) => setTimeout(resume, 2));
    }
    await record(store, "list", () => note(["Zoë St", "rauß"]));
    await seal(store);
    expect(await json("ls", store, "--grep", "zoë strauß")).toMatchObject({
      runs: Object.keys(runs).map((id) => ({ id })),
      unsearched: [],
    });
    expect(await ids(store, "--grep", "sha256")).toEqual([]);
  });

  test("finds a digest or its start, but no short number in one", async () => {
    const [store, version] = [tempDir(), `sha256:${"4711abcd".repeat(8)}`];
    await record(store, "a", () => note([{ version }]));
    for (const text of [version, version.slice(7, 14)]) expect(await ids(store, "--grep", text)).toEqual(["a"]);
    expect(await ids(store, "--grep", "4711")).toEqual([]);
  });

  test("says which runs it could not search", async () => {
    const [store, ask] = [tempDir(), await modelStage("ask", { wire: { withhold: true } })];
    await record(store, "withheld", () => ask("m", { text: "needle" }));
    await record(store, "binary", () => note(Buffer.from("%PDF-1.7")));
    await record(store, "gone", () => note("needle"));
    await record(store, "clean");
    for (const folder of ["artifacts", "kept"]) rmSync(join(store, "gone", folder), { recursive: true, force: true });
    const { runs, unsearched } = await json("ls", store, "--grep", "needle");
    expect(runs).toEqual([]);
    expect(unsearched.map(({ id, reason }) => `${id}: ${reason}`).join("\n")).toMatch(
      /^withheld: .*withheld\nbinary: .*compressed file.*\ngone: .*missing$/,
    );
    expect((await stagewire("ls", store, "--grep", "needle")).stdout).toContain("Could not search 3 runs");
  });
});
