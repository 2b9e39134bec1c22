import { expect, test } from "vitest";
import { current, run, stage } from "../../src/entry/record.js";
import { folderReader } from "../../src/files/folder-reader.js";
import { readRun } from "../../src/read/run.js";
import { claimLists, readCited, readClaims } from "../../src/view/model/claims.js";
import { gistOf } from "../../src/view/model/gist.js";
import { tempDir } from "../support/project.js";

async function recorded(fn: () => unknown, options = {}) {
  const { dir, closed } = await run({ dir: tempDir(), ...options }, fn);
  await closed;
  return readRun(folderReader(dir));
}

const write = stage("write", (_: unknown) => "Nine.", { output: "model-generated" });
const log = stage("log", (_: unknown) => "logged");
const chat = [
  { role: "user", content: "Hello" },
  { role: "user", content: "When?" },
];

test.each([["When?"], [{ user: "ada", body: { question: "When?" } }], [{ messages: chat }]])(
  "the question is found in the input %j, and a later stage's result is not taken for the answer",
  async (input) => {
    const { asked, answered } = await gistOf(await recorded(() => void log(write(1)), { input }));
    expect([asked?.value, asked?.isGuess, answered?.value, answered?.stored.node]).toEqual([
      "When?",
      undefined,
      "Nine.",
      "write",
    ]);
  },
);

test("what nothing marks as a question or an answer is not called one", async () => {
  const { asked, answered } = await gistOf(await recorded(() => log({ rows: 3 })));
  expect([asked, answered]).toMatchObject([
    { value: { rows: 3 }, isGuess: true },
    { value: "logged", isGuess: true },
  ]);
});

test("a withheld question is said to be, and nothing stands in for it", async () => {
  const { asked } = await gistOf(
    await recorded(() => write("other"), { input: "When?", inputLabel: { withhold: true } }),
  );
  expect([asked?.value, asked?.absent]).toEqual([undefined, expect.stringMatching(/^The operator withheld it/)]);
});

const text = "We open\r\nat nine.";
test.each([
  [{ title: "Hours", text }, "Hours"],
  [[{ pageContent: text, metadata: { source: "hours.md" } }], "hours.md"],
  [{ title: "Another", text: "Other words.", more: [text] }, undefined],
])("a source in %j goes by the name %s", async (sources, name) => {
  const check = stage("check", (_: unknown) => {
    current().claims([{ text: "Nine.", result: "supported", parent: text, start: 0, end: 7 }]);
  });
  const made = await recorded(() => check(sources));
  const { stored, entry } = claimLists(made)[0]!;
  const { claims } = await readClaims({ run: made, stored }, entry);
  expect((await readCited({ run: made, stored }, claims[0]!.span!.parent)).name).toBe(name);
});
