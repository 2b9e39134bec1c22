import { appendFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { strToU8, type Zippable, zipSync } from "fflate";
import { expect, test } from "vitest";
import { locate } from "../../src/files/locate.js";
import { seekableBlob } from "../../src/files/seekable.js";
import { walk } from "../../src/files/tree.js";
import { zipReader } from "../../src/files/zip-reader.js";
import { digestBytes } from "../../src/format/digest.js";
import { verify } from "../../src/verify/verify.js";
import { tempDir } from "../support/project.js";

const text = strToU8("text");
const zipOf = (files: Zippable) => Buffer.from(zipSync(files));
const open = (zip: Buffer) => zipReader(seekableBlob(new Blob([zip])));

/** Sets a 32-bit field of the first entry in its local header, and in the directory, where it lies two bytes on. */
function declare(zip: Buffer, field: "packed" | "unpacked", value: number) {
  const at = field === "packed" ? 18 : 22;
  zip.writeUInt32LE(value, at);
  zip.writeUInt32LE(value, zip.indexOf("PK\x01\x02") + at + 2);
  return zip;
}

test("reads, digests and lists, empty folders included", async () => {
  const large = new Uint8Array(3 * 2 ** 20).fill(7);
  const reader = await open(zipOf({ "a/b.txt": text, "a/empty/": new Uint8Array(), large }));
  expect(await walk(reader)).toEqual(["a/b.txt", "a/empty/", "large"]);
  expect(await reader.read("a/b.txt", 4)).toEqual(text);
  expect(await reader.digest("large")).toEqual({ digest: digestBytes(large), bytes: large.length });
  await expect(reader.read("a/b.txt", 3)).rejects.toMatchObject({ code: "too-large" });
  await expect(reader.read("a", 9)).rejects.toMatchObject({ code: "missing" });
  await expect(reader.read("../a", 9)).rejects.toMatchObject({ code: "unsafe-path" });
});

test("reads a zip of over 4 GiB from a disk", async () => {
  const zip = Buffer.from(zipSync({ small: text, hole: new Uint8Array() }, { level: 0 }));
  const [directory, movedTo] = [zip.indexOf("PK\x01\x02"), 2 ** 32 - 10];
  // The last entry grows by a hole in the file, which takes no room. Its two sizes stand in both of its headers.
  for (const sizes of [zip.lastIndexOf("PK\x03\x04") + 18, zip.lastIndexOf("PK\x01\x02") + 20])
    for (const at of [sizes, sizes + 4]) zip.writeUInt32LE(movedTo - directory, at);
  zip.writeUInt32LE(movedTo, zip.lastIndexOf("PK\x05\x06") + 16);
  const path = join(tempDir(), "large.zip");
  writeFileSync(path, zip.subarray(0, directory));
  truncateSync(path, movedTo);
  appendFileSync(path, zip.subarray(directory));
  const located = await locate(path);
  expect("files" in located && (await located.files.read("small", 4))).toEqual(text);
});

test.each([
  ["Finder", { "p/one": text, "p/d/two": text, "p/d/.DS_Store": text, "__MACOSX/p/._one": text }],
  ["PowerShell 5", { "p\\one": text, "p\\d\\two": text, "p\\Thumbs.db": text }],
  ["tar", { "./": new Uint8Array(), "./one": text, "./d/two": text }],
])("sees through the names that %s writes", async (_, files) => {
  const located = await locate(new Blob([zipOf(files)]));
  expect("files" in located && (await walk(located.files))).toEqual(["d/two", "one"]);
});

const twice = Buffer.from(zipOf({ one: text, two: text }).toString("latin1").replaceAll("two", "one"), "latin1");

test.each([
  ["a name that climbs out", zipOf({ "../one": text }), "FAIL", "zip-unsafe-entry"],
  ["a name that climbs out on Windows", zipOf({ "a\\..\\..\\one": text }), "FAIL", "zip-unsafe-entry"],
  ["an absolute name", zipOf({ "/one": text }), "FAIL", "zip-unsafe-entry"],
  ["a drive", zipOf({ "C:one": text }), "FAIL", "zip-unsafe-entry"],
  ["a link", zipOf({ one: [text, { os: 3, attrs: 0o120777 << 16 }] }), "FAIL", "zip-unsafe-entry"],
  ["one name twice", twice, "FAIL", "zip-ambiguous"],
  ["one name in two cases", zipOf({ one: text, ONE: text }), "FAIL", "zip-ambiguous"],
  ["a second zip before it", Buffer.concat([zipOf({ a: text }), zipOf({ b: text })]), "FAIL", "zip-ambiguous"],
  ["entries that overlap", declare(zipOf({ a: text, b: text }), "packed", 9999), "FAIL", "zip-ambiguous"],
  ["gigabytes declared", declare(zipOf({ a: text }), "unpacked", 4e9), "NOT-RUN", "zip-too-large"],
  ["its end cut off", zipOf({ a: text }).subarray(0, 60), "NOT-RUN", "zip-unreadable"],
  ["only its first four bytes", Buffer.from("PK\x03\x04"), "NOT-RUN", "zip-unreadable"],
])("refuses a zip with %s", async (_, zip, result, code) => {
  expect(await verify(new Blob([zip]))).toMatchObject({ rows: [{ name: "zip", result, code }], summary: { result } });
});

test("does not unpack an entry past the size that it declares", async () => {
  const reader = await open(declare(zipOf({ a: new Uint8Array(2 ** 24), b: text }), "unpacked", 10));
  await expect(reader.read("a", 10)).rejects.toMatchObject({ code: "unreadable" });
});

test("a small entry is refused if it is shorter than it declares, or its own header has another name", async () => {
  const renamed = zipOf({ a: text, b: text });
  renamed.write("c", 30);
  for (const zip of [declare(zipOf({ a: text, b: text }), "unpacked", 5), renamed]) {
    const reader = await open(zip);
    await expect(reader.read("a", 10)).rejects.toMatchObject({ code: "unreadable" });
    expect(await reader.read("b", 10)).toEqual(text);
  }
});
