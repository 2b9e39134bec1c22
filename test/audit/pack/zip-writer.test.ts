import { readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { zipWriter } from "../../../src/audit/pack/zip-writer.js";
import { seekableBytes } from "../../../src/files/seekable.js";
import { zipReader } from "../../../src/files/zip-reader.js";
import { tempDir } from "../../support/project.js";
import { slowTest } from "../../support/slow.js";

const text = Buffer.from("hello, hello, hello");
async function* pieces() {
  yield text;
}

async function written(fill) {
  const path = join(tempDir(), "out.zip");
  const file = await open(path, "wx");
  const zip = zipWriter(file);
  await fill(zip);
  await zip.close();
  await file.close();
  return path;
}

test("each kind of entry is read back, by our reader and by another", async () => {
  const long = Buffer.alloc(5000, text);
  const path = await written(async (zip) => {
    await zip.add("held/é.txt", text);
    await zip.add("long", long);
    await zip.add("empty/", new Uint8Array());
    await zip.add("streamed", pieces(), text.length);
    await zip.add("large", pieces());
  });
  const expected = { "held/é.txt": text, long, streamed: text, large: text };
  const [ours, theirs] = [await zipReader(seekableBytes(readFileSync(path))), unzipSync(readFileSync(path))];
  expect(Object.keys(theirs)).toContain("empty/");
  for (const [name, bytes] of Object.entries(expected))
    expect([await ours.read(name, 5000), theirs[name]].map((read) => Buffer.from(read!))).toEqual([bytes, bytes]);
  expect(readFileSync(path).length).toBeLessThan(long.length / 4);
});

test("a source that fails, fails its entry", async () => {
  async function* failing() {
    yield text;
    throw new Error("the file is gone");
  }
  await written((zip) => expect(zip.add("large", failing())).rejects.toThrow("the file is gone"));
});

test("a disk that fails, fails the entry and the zip", async () => {
  const file = await open(await written(() => {}), "r");
  const zip = zipWriter(file);
  await expect(zip.add("large", Readable.from([Buffer.alloc(2 ** 20)]))).rejects.toThrow("EBADF");
  await expect(zip.close()).rejects.toThrow("EBADF");
  await file.close();
});

slowTest("a zip of more than 65,535 entries is read whole", async () => {
  const path = await written(async (zip) => {
    for (let number = 0; number < 65_536; number++) await zip.add(`${number}/`, new Uint8Array());
    await zip.add("last", text);
  });
  let listed = 0;
  const files = unzipSync(readFileSync(path), { filter: ({ name }) => ++listed > 0 && name === "last" });
  expect([listed, Buffer.from(files.last)]).toEqual([65_537, text]);
});
