import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { addNumbered } from "../../src/files/numbered.js";
import { openDirectory, parseLocation } from "../../src/files/store.js";
import { locateRun } from "../../src/read/locate.js";
import { storeOf } from "../manage/support.js";
import { tempDir } from "../support/project.js";

test("of many writers to one path, one wins and its bytes stay", async () => {
  const dir = tempDir();
  const store = await openDirectory(dir);
  const won = await Promise.all(Array.from({ length: 16 }, (_, n) => store.create("a/b/c", Buffer.from(`${n}`))));
  expect(won.filter(Boolean)).toHaveLength(1);
  expect(String(await buffer(store.stream("a/b/c")))).toBe(`${won.indexOf(true)}`);
  expect(readdirSync(join(dir, "a"))).toEqual(["b"]);
});

test("numbered files from rival writers get one number each, and equal bytes are stored once", async () => {
  const dir = tempDir();
  const store = await openDirectory(dir);
  const texts = ["a", "b", "a", "c", "b", "a"];
  await Promise.all(texts.map((text) => addNumbered(store, "r/anchors", Buffer.from(text))));
  const names = readdirSync(join(dir, "r/anchors"));
  expect(names).toEqual(["1.json", "2.json", "3.json"]);
  expect(names.map((name) => readFileSync(join(dir, "r/anchors", name), "utf8")).sort()).toEqual(["a", "b", "c"]);
});

test("nothing is written, read or removed through a link or a path that leaves the store", async () => {
  const [dir, outside] = [tempDir(), tempDir()];
  writeFileSync(join(outside, "file"), "kept");
  symlinkSync(outside, join(dir, "link"));
  const store = await openDirectory(dir);
  for (const attempt of [
    () => store.create("link/new/file", Buffer.from("x")),
    () => store.create("../file", Buffer.from("x")),
    () => store.remove("link/file"),
    () => store.remove("link", "other"),
    () => store.remove(""),
    () => store.walk("link"),
    () => buffer(store.stream("link/file")),
  ]) {
    await expect(attempt()).rejects.toMatchObject({ code: "unsafe-path" });
  }
  await store.remove("link");
  expect([readdirSync(dir), readdirSync(outside)]).toEqual([[], ["file"]]);
});

test.each([
  ["s3://bucket", "s3://bucket", ""],
  ["s3://bucket/", "s3://bucket", ""],
  ["S3://bucket/a/B c/", "s3://bucket/a/B c", "a/B c"],
  ["runs/", resolve("runs"), ""],
])("%s is the location %s", (text, url, prefix) => {
  expect(parseLocation(text)).toMatchObject({ url, prefix });
});

test.each(["", "s3://", "s3:/bucket", "s3://bucket/a/../b", "s3://bucket//a", "gs://bucket"])(
  "%j is refused",
  (text) => {
    expect(() => parseLocation(text)).toThrow(/neither a folder nor s3:/);
  },
);

test("a run is found by its folder or its manifest, and a folder that is no run is refused", async () => {
  const dir = await storeOf("a");
  mkdirSync(join(dir, "stray"));
  for (const path of ["a", "a/", "a/MANIFEST.json"]) {
    expect(await locateRun(join(dir, path))).toMatchObject({ id: "a", store: { location: dir } });
  }
  for (const path of ["stray", "b", "b/c"]) {
    await expect(locateRun(join(dir, path))).rejects.toMatchObject({ code: "no-run" });
  }
});

test("a run may be reached through a link, but a link in it cannot reach its neighbours", async () => {
  const [dir, elsewhere] = [await storeOf("a", "b"), tempDir()];
  symlinkSync(join(dir, "a"), join(elsewhere, "latest"));
  symlinkSync("../b/MANIFEST.json", join(dir, "a/borrowed"));
  const { id, store, files: reader } = await locateRun(join(elsewhere, "latest"));
  expect([id, store.location]).toEqual(["a", dir]);
  await expect(reader.read("borrowed", Infinity)).rejects.toMatchObject({ code: "unsafe-path" });
});

test("a draft that a rival eraser sweeps away counts as a taken name", async () => {
  const dir = tempDir();
  const created = (await openDirectory(dir)).create("a/ERASED.json", Buffer.from("mine"));
  const names = () => readdirSync(join(dir, "a"));
  while (names().length === 0) await setImmediate();
  for (const name of names()) rmSync(join(dir, "a", name));
  writeFileSync(join(dir, "a/ERASED.json"), "theirs");
  expect(await created).toBe(false);
});
