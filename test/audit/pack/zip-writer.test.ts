import { openAsBlob, readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { crc32, deflateRawSync } from "node:zlib";
import { BlobWriter, Reader, Uint8ArrayReader, ZipReader, ZipWriter } from "@zip.js/zip.js";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { directoryEnd, directoryHeader, localHeader } from "../../../src/audit/pack/zip-records.js";
import { zipWriter } from "../../../src/audit/pack/zip-writer.js";
import { zipReader } from "../../../src/files/zip-reader.js";
import { tempDir } from "../../support/project.js";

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

test("each kind of entry has the bytes that zip.js gives it", async () => {
  const path = await written(async (zip) => {
    await zip.add("held/é.txt", text);
    await zip.add("empty/", new Uint8Array());
    await zip.add("streamed", pieces, text.length);
    await zip.add("large", pieces);
  });
  const peer = new ZipWriter(new BlobWriter(), {
    useWebWorkers: false,
    extendedTimestamp: false,
    rawLastModDate: 0x00210000,
  });
  const asItIs = { passThrough: true, dataDescriptor: false, uncompressedSize: text.length, crc32: crc32(text) };
  const readerOf = (bytes) => new Uint8ArrayReader(new Uint8Array(bytes));
  await peer.add("held/é.txt", readerOf(deflateRawSync(text)), { ...asItIs, compressionMethod: 8 });
  await peer.add("empty/", undefined, { directory: true });
  await peer.add("streamed", readerOf(text));
  await peer.add("large", readerOf(text), { ...asItIs, compressionMethod: 0 });
  expect(readFileSync(path).toString("hex")).toBe(
    Buffer.from(await (await peer.close()).arrayBuffer()).toString("hex"),
  );
  expect(await (await zipReader(await openAsBlob(path))).read("streamed", 100)).toEqual(new Uint8Array(text));
});

test("a zip of more than 65,535 entries is read whole", async () => {
  const path = await written(async (zip) => {
    for (let number = 0; number < 65_536; number++) await zip.add(`${number}/`, new Uint8Array());
    await zip.add("last", text);
  });
  let listed = 0;
  const files = unzipSync(readFileSync(path), { filter: ({ name }) => ++listed > 0 && name === "last" });
  expect([listed, Buffer.from(files.last)]).toEqual([65_537, text]);
});

test("sizes and offsets past 4 GiB are read back", async () => {
  const size = 5 * 2 ** 30;
  const large = { path: "large", offset: 0, isDeflated: false, crc: 1, size, storedSize: size };
  const head = localHeader(large);
  const after = { ...large, path: "after", offset: head.length + size, size: text.length, storedSize: text.length };
  const body = Buffer.concat([localHeader(after), text]);
  const directory = Buffer.concat([large, after].map(directoryHeader));
  const tail = Buffer.concat([body, directory, directoryEnd(2, after.offset + body.length, directory.length)]);
  // The large entry's zeros are never held.
  class Sparse extends Reader {
    size = after.offset + tail.length;
    async readUint8Array(start, length) {
      const bytes = new Uint8Array(Math.min(length, this.size - start));
      for (let at = 0; at < bytes.length; at++) bytes[at] = head[start + at] ?? tail[start + at - after.offset] ?? 0;
      return bytes;
    }
  }
  const entries = await new ZipReader(new Sparse(), { useWebWorkers: false, strictness: "strict" }).getEntries();
  expect(entries.map(({ filename, uncompressedSize, offset }) => [filename, uncompressedSize, offset])).toEqual([
    ["large", size, 0],
    ["after", text.length, after.offset],
  ]);
  // Compares the local header with the directory, and reads no data.
  await entries[0].getData(new BlobWriter(), { checkOverlappingEntryOnly: true });
  expect(Buffer.from(await entries[1].arrayBuffer())).toEqual(text);
});
