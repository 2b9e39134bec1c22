import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readFiles } from "../../scripts/vectors/files.js";
import { digestOf } from "../../src/entry/record.js";
import { folderReader, REASON_CODES } from "../../src/entry/verify.js";
import { byteSpans, normalizeText } from "../../src/format/text.js";
import { readValue } from "../../src/read/content.js";
import { readRun } from "../../src/read/run.js";
import { root } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { judge } from "./judge.js";

const folder = join(root, "vectors");
const files = readFiles(folder);
const list = (name) => JSON.parse(files.get(name)).vectors.filter(({ withdrawn }) => !withdrawn);
const lists = [...files.keys()].filter((path) => /^[^/]+\.json$/.test(path));
const all = { judged: lists.flatMap(list).length, wrong: [] };

test("the Node build gives every vector's expected result", async () => {
  const library = await import(join(root, "dist/verify.js"));
  const read = await import(join(root, "dist/read.js"));
  const onDisk = (path) => path && join(folder, path);
  const withKeys = ({ identity, keys }, task) =>
    read.withKeys({ identity: onDisk(identity), keys: onDisk(keys) }, task);
  expect(await judge(library, files, { onDisk, withKeys })).toEqual(all);
});

const browserBuild = join(root, "dist/verify.browser.js");

// The suite `vectors` runs the same build in Chromium.
slowTest("the browser build does too", async () => {
  expect(await judge(await import(browserBuild), files)).toEqual(all);
});

test("the browser build imports nothing of Node", () => {
  expect(readFileSync(browserBuild, "utf8")).not.toMatch(/["']node:/);
});

slowTest("a build that passes everything would be caught", async () => {
  const library = await import(join(root, "dist/verify.js"));
  const lenient = { ...library, verify: async () => ({ rows: [], summary: { result: "PASS" } }) };
  const { wrong } = await judge(lenient, files);
  expect(wrong.length).toBeGreaterThanOrEqual(
    list("index.json").filter(({ expect }) => expect.result !== "PASS").length,
  );
});

test("text is stored, and string indices become offsets, as the vectors say", () => {
  const texts = [...list("digests.json"), ...list("spans.json")].filter(({ text }) => text !== undefined);
  for (const { text, stored_hex } of texts) expect(Buffer.from(normalizeText(text)).toString("hex")).toBe(stored_hex);
  for (const { text, utf16, bytes } of list("spans.json")) expect(byteSpans(text, [utf16])).toEqual([bytes]);
});

test("each value that a release stored decodes, and encodes to the same bytes today", async () => {
  const runs = list("index.json").filter(({ id, path }) => /^\d/.test(id) && files.has(`${path}/MANIFEST.json`));
  let values = 0;
  for (const { path } of runs) {
    const run = await readRun(folderReader(join(folder, path)));
    for (const stored of run.records) {
      for (const entry of [...stored.record.inputs, ...stored.record.outputs]) {
        if (!["argument", "result"].includes(entry.role) || entry.placeholders) continue;
        expect(digestOf(await readValue(run, stored, entry)), entry.file).toBe(entry.digest);
        values++;
      }
    }
  }
  expect(values).toBeGreaterThan(10);
});

/** These come from the reader, not from anything stored. Tests of the readers provoke them. */
const NOT_FROM_FILES = ["unreadable", "pack-file-left-out"];

test("every reason code has a vector", () => {
  const expectations = list("index.json").flatMap((vector) => [vector.expect, vector.in_browser ?? {}]);
  const shown = new Set(expectations.flatMap(({ fail = [], not_run = [] }) => [...fail, ...not_run]));
  expect(
    Object.keys(REASON_CODES)
      .filter((code) => !shown.has(code))
      .sort(),
  ).toEqual(NOT_FROM_FILES.toSorted());
});

test("every file belongs to a vector", () => {
  const places = JSON.parse(files.get("index.json")).vectors.flatMap(({ path, roots, identity, keys }) => [
    path,
    roots,
    identity,
    keys,
  ]);
  const owned = (file) =>
    [...lists, "README.md", ...places].some((place) => file === place || file.startsWith(`${place}/`));
  expect([...files.keys()].filter((file) => !owned(file))).toEqual([]);
});
