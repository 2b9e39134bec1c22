import { writeFileSync } from "node:fs";
import { brotliCompressSync, constants } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { verify } from "../../src/entry/verify.js";
import { readArchive } from "../../src/files/packed/reader.js";
import { tarHeader } from "../../src/files/packed/tar-header.js";
import { indexTar } from "../../src/files/packed/tar-index.js";
import { ReadError } from "../../src/files/reader.js";
import { seekableBytes } from "../../src/files/seekable.js";
import { unbrotli as inBrowser } from "../../src/format/brotli.browser.js";
import { unbrotli } from "../../src/format/brotli.js";
import { stagewire, tempDir } from "../support/project.js";
import { sampleOf } from "../support/slow.js";
import { brotli, entriesOf, entry, pack, patched, recordPacked, tarOf } from "./tar.js";

const [TYPE, SIZE] = [156, 124];
const alone = (name: string) => pack([entry(name, "x")]);
const before = (first: Buffer, rest: Buffer) => Buffer.concat([first.subarray(0, -1024), rest]);

type Change = (entries: any[], tar: Buffer) => Buffer | Promise<Buffer>;
const plus =
  (...more: any[]): Change =>
  (entries) =>
    pack([...entries, ...more]);

const HOSTILE: [string, string, Change][] = [
  ["a symbolic link", "unsafe-path", plus(entry("kept/x", "", { type: "symlink", linkname: "MANIFEST.json" }))],
  ["a hard link", "unsafe-path", plus(entry("kept/x", "", { type: "link", linkname: "MANIFEST.json" }))],
  ["a device", "unsafe-path", plus(entry("x", "", { type: "character-device" }))],
  ["a type of its own", "unsafe-path", async (_, tar) => before(patched(await alone("x"), 0, TYPE, "S"), tar)],
  ["a path upwards", "unsafe-path", plus(entry("kept/../../x"))],
  ["an absolute path", "unsafe-path", plus(entry("/x"))],
  ["a backslash", "unsafe-path", plus(entry("..\\x"))],
  ["a path upwards in pax", "unsafe-path", plus(entry("x", "", { pax: { path: "../x" } }))],
  ["a name twice", "ambiguous", plus(entry("MANIFEST.json", "{}"))],
  ["a name twice, once after a dot", "ambiguous", plus(entry("./MANIFEST.json", "{}"))],
  ["a name twice, in other letters", "ambiguous", plus(entry("manifest.JSON"))],
  ["a folder in other letters", "ambiguous", plus(entry("Receipts/03-x.json"))],
  ["a file that is a folder too", "ambiguous", plus(entry("MANIFEST.json/x"))],
  ["a folder with bytes", "ambiguous", async (_, tar) => before(patched(await alone("x"), 0, TYPE, "5"), tar)],
  ["a sparse file", "ambiguous", plus(entry("x", "", { pax: { "GNU.sparse.name": "MANIFEST.json" } }))],
  [
    "a header for all that follow",
    "ambiguous",
    async (_, tar) => before(patched(await pack([entry("x", "", { pax: { path: "y" } })]), 0, TYPE, "g"), tar),
  ],
  ["a second tar after its end", "ambiguous", async (_, tar) => Buffer.concat([tar, await alone("x")])],
  ["one byte after its end", "ambiguous", (_, tar) => Buffer.concat([tar, Buffer.from("x")])],
  ["an empty block in its middle", "ambiguous", (_, tar) => Buffer.concat([Buffer.alloc(512), tar])],
  ["a vast header", "too-large", plus(entry("x", "", { pax: { comment: "x".repeat(20_000) } }))],
];

describe.each([".tar", ".tar.br"])("a stranger's %s", (suffix) => {
  async function changed(change: Change) {
    const { dir } = await recordPacked(tempDir(), "r");
    const tar = await change(await entriesOf(dir), tarOf(dir));
    const [store, bytes] = [tempDir(), suffix === ".tar" ? tar : brotli(tar)];
    writeFileSync(`${store}/r${suffix}`, bytes);
    return { store, file: new File([bytes], `r${suffix}`) };
  }

  it("passes when another tool has packed it, with dots and padding", async () => {
    const dotted = (each: any) => ({ ...each, header: { ...each.header, name: `./${each.header.name}` } });
    const { store, file } = await changed(async (entries) =>
      Buffer.concat([
        await pack([entry("./", "", { type: "directory" }), ...entries.map(dotted).reverse()]),
        Buffer.alloc(5120),
      ]),
    );
    for (const source of [store, `${store}/r`, file]) expect((await verify(source)).summary.result).toBe("PASS");
  });

  it.each(HOSTILE)("fails with %s", async (_, code, change) => {
    const { store, file } = await changed(change);
    for (const source of [store, `${store}/r`, `${store}/r${suffix}`, file]) {
      expect((await verify(source)).rows).toContainEqual(expect.objectContaining({ result: "FAIL", code }));
    }
  });

  it("with a damaged header gets no verdict, and keeps no other run from being sealed", async () => {
    const { store } = await changed((_, tar) => tar.fill("9", 1024 + SIZE, 1024 + SIZE + 2));
    await recordPacked(store, "sound");
    expect(await stagewire("verify", `${store}/r`)).toMatchObject({
      code: 2,
      stdout: expect.stringMatching(/damaged at byte 1024/),
    });
    const { code, stdout } = await stagewire("seal", store, "--json");
    expect([code, JSON.parse(stdout)]).toMatchObject([1, { batches: [{ runs: 1 }], broken: [{ id: "r" }] }]);
  });

  it("without its end never passes", async () => {
    const { store } = await changed((_, tar) => tar.subarray(0, -512));
    expect((await verify(`${store}/r`)).summary.result).toBe("NOT-RUN");
  });
});

describe.each([
  ["Node", unbrotli],
  ["a browser", inBrowser],
])("Brotli in %s", (_, stream) => {
  /** Feeds the decoder in pieces, and stops it past `limit`. */
  async function decode(compressed: Buffer, limit: number) {
    const chunks: Uint8Array[] = [];
    const full = new RangeError("full");
    async function* pieces() {
      for (let at = 0; at < compressed.length; at += 1000) yield compressed.subarray(at, at + 1000);
    }
    const end = await stream(pieces(), (chunk) => {
      chunks.push(chunk);
      if (Buffer.concat(chunks).length > limit) throw full;
    }).catch((error) => void expect(error).toBe(full));
    if (end === undefined) return undefined;
    if (typeof end !== "number") throw end;
    return { bytes: Buffer.concat(chunks), hasTrailingData: end < compressed.length };
  }

  it("finds much data after the stream's end", async () => {
    expect((await decode(Buffer.concat([brotli(Buffer.from("x")), Buffer.alloc(2 ** 20)]), 1))!.hasTrailingData).toBe(
      true,
    );
  });

  it("finds data after the stream's end, and only then", async () => {
    const cases = fc.tuple(fc.uint8Array({ maxLength: 300 }), fc.nat(3000), fc.uint8Array({ maxLength: 3 }));
    for (const [start, zeros, after] of fc.sample(cases, { seed: 16, numRuns: 60 })) {
      const bytes = Buffer.concat([Buffer.from("x"), start, Buffer.alloc(zeros)]);
      const result = await decode(Buffer.concat([brotli(bytes), after]), 10_000);
      expect([Buffer.from(result!.bytes).equals(bytes), result!.hasTrailingData]).toEqual([true, after.length > 0]);
    }
  });

  it("finds the end of a tar's stream to the byte, though any last byte may decode to the same zeros", async () => {
    const cases = fc.tuple(fc.uint8Array({ maxLength: 9000, size: "max" }), fc.nat(20), fc.nat(5));
    for (const [noise, repeats, quality] of sampleOf(fc.sample(cases, { seed: 19, numRuns: 300 }), 7)) {
      const part = Buffer.concat([noise.subarray(0, 200), Buffer.alloc(1024)]);
      const bytes = Buffer.concat([noise, ...Array(repeats).fill(part)]);
      const stream = brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: quality } });
      expect((await decode(stream, 2 ** 20))!.hasTrailingData).toBe(false);
      expect((await decode(Buffer.concat([stream, Buffer.alloc(1)]), 2 ** 20))!.hasTrailingData).toBe(true);
      await expect(decode(stream.subarray(0, -1), 2 ** 20)).rejects.toThrow();
    }
  });

  it("stops at the limit", async () => {
    expect(await decode(brotli(Buffer.alloc(1000)), 1000)).toBeDefined();
    expect(await decode(brotli(Buffer.alloc(1001)), 1000)).toBeUndefined();
  });

  it("refuses a stream that was cut short", async () => {
    const compressed = brotli(tarOf((await recordPacked(tempDir(), "r")).dir));
    await expect(decode(compressed.subarray(0, -200), 2 ** 20)).rejects.toThrow();
  });
});

it("any damage to an archive gives its entries or a ReadError", async () => {
  const tar = tarOf((await recordPacked(tempDir(), "r")).dir);
  const { entries } = await indexTar(seekableBytes(tar), "r.tar");
  const headers = [...entries.values()].map(({ start }) => start - 512);
  const text = fc.string({ unit: fc.constantFrom(..."0157xLg/. \0\x80\xff"), minLength: 1, maxLength: 12 });
  const damage = fc.tuple(fc.constantFrom(...headers), fc.constantFrom(0, 5, SIZE, SIZE + 8, TYPE, 257, 345), text);
  const outcomes = new Set<string>();
  for (const [at, field, text] of fc.sample(damage, { seed: 16, numRuns: 400 })) {
    const damaged = patched(tar, at, field, text);
    try {
      const { files, sizes } = await readArchive(seekableBytes(damaged), "r.tar", false);
      for (const { path, bytes } of sizes) expect((await files.digest(path)).bytes).toBe(bytes);
      outcomes.add("read");
    } catch (error) {
      if (!(error instanceof ReadError)) throw error;
      outcomes.add(error.code);
    }
  }
  expect([...outcomes]).toEqual(expect.arrayContaining(["read", "unreadable", "unsafe-path", "ambiguous"]));
});

it.each([
  ["a".repeat(100), 1],
  ["a".repeat(101), 1],
  [`artifacts/${"b".repeat(90)}/${"c".repeat(128)}`, 513],
  ["large", 8 ** 11 - 1],
  ["larger", 16 * 2 ** 30],
])("the header of %s with %i bytes reads back", async (name, size) => {
  const header = tarHeader(name, size);
  const read = async (start: number, end: number) => header.subarray(start, end);
  const { entries } = await indexTar({ size: header.length + Math.ceil(size / 512) * 512, read }, "x.tar");
  expect([...entries]).toMatchObject([[name, { start: header.length, size }]]);
});
