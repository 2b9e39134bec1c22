import { randomBytes } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { describe, expect, it } from "vitest";
import { openRun } from "../../src/entry/read.js";
import { current, run, stage } from "../../src/entry/record.js";
import { recover } from "../../src/entry/store.js";
import { verify } from "../../src/entry/verify.js";
import { indexTar } from "../../src/files/packed/tar-index.js";
import { Semaphore } from "../../src/files/pool.js";
import { seekableBytes } from "../../src/files/seekable.js";
import { entriesOf, recordPacked, shout, tarOf } from "../files/tar.js";
import { exec, root, stagewire, tempDir } from "../support/project.js";
import { sampleOf, slowTest } from "../support/slow.js";
import { canary, inspect, record, warnings } from "./support.js";

it("a packed run is one file when it has closed, with no word of its process", async () => {
  const store = `${tempDir()}/new/runs`;
  let seen: string[] = [];
  const closed = await recordPacked(store, "r", { onClose: () => (seen = readdirSync(store)) });
  expect([closed, seen]).toEqual([
    { id: "r", dir: `${store}/r`, head: expect.any(String), complete: true },
    ["r.tar.br"],
  ]);
  expect((await inspect(closed.dir)).nodes).toEqual(["shout", "shout#2"]);
  expect(tarOf(closed.dir).includes('"pid"')).toBe(false);
  expect(new Set((await entriesOf(closed.dir)).map(({ header }) => header.type))).toEqual(
    new Set(["file", "directory"]),
  );
});

it.each([false, true])("a stage can be read as soon as it has returned, with durable %s", async (durable) => {
  const dir = tempDir();
  const { closed } = await run({ dir, id: "r", stages: [shout], packed: true, durable }, async () => {
    expect((await verify(`${dir}/r`)).rows).toContainEqual(expect.objectContaining({ code: "unclosed" }));
    shout("a");
    const { closed, stages } = await openRun(`${dir}/r`);
    expect([closed, await stages[0]!.result()]).toEqual([false, "A!"]);
  });
  // Closed on disk, though not compressed yet.
  expect(readdirSync(dir)).toContain("r.tar");
  expect((await verify(`${dir}/r`)).summary.result).toBe("PASS");
  expect((await closed).error).toBeUndefined();
});

it.each([
  [true, true],
  [true, false],
  [false, true],
])("an id is taken once: packed %s, then packed %s", async (first, second) => {
  const dir = tempDir();
  const again = () => expect(recordPacked(dir, "r", { packed: second })).rejects.toMatchObject({ code: "run-exists" });
  await (await run({ dir, id: "r", packed: first }, again)).closed;
  await again();
  expect(readdirSync(dir)).toEqual([first ? "r.tar.br" : "r"]);
});

it("holds long names, large streams and a secret that came late", async () => {
  warnings();
  const [name, secret, block] = ["s".repeat(150), canary(), randomBytes(2 ** 20)];
  const blocks = stage(name, function* () {
    yield* [block, block, Buffer.from(secret)];
  });
  const recorded = await record(
    () => {
      for (const _ of [...blocks(), ...blocks()]);
      current().secret(secret);
    },
    { packed: true, stages: [blocks] },
  );
  expect(tarOf(recorded.dir).includes(secret)).toBe(false);
  expect(statSync(`${recorded.dir}.tar.br`).size).toBeLessThan(2.1 * block.length);
});

slowTest(
  "a very large run is compressed, though never so far that it would be refused as a bomb",
  async () => {
    const block = Buffer.alloc(2 ** 20, "a");
    const blocks = stage("blocks", function* () {
      for (let n = 0; n < 80; n++) yield block;
    });
    const { dir } = await record(() => [...blocks()].length, { packed: true, stages: [blocks], id: "r" });
    expect(readdirSync(dirname(dir))).toEqual(["r.tar.br"]);
    expect(statSync(`${dir}.tar.br`).size).toBeLessThan(50_000);
    expect((await verify(dir)).summary.result).toBe("PASS");

    const tar = tarOf(dir);
    const unpadded = brotliCompressSync(tar, { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } });
    writeFileSync(`${dir}.tar.br`, unpadded);
    expect((await verify(dir)).rows).toContainEqual(expect.objectContaining({ result: "FAIL", code: "too-large" }));

    // As earlier releases left a run of this size.
    rmSync(`${dir}.tar.br`);
    writeFileSync(`${dir}.tar`, tar);
    expect((await verify(dir)).summary.result).toBe("PASS");
  },
  60_000,
);

it("a removed folder is a fault, and is not made again", async () => {
  warnings();
  const dir = `${tempDir()}/runs`;
  const { closed } = await run({ dir, stages: [shout], packed: true }, () => {
    rmSync(dir, { recursive: true });
    expect(() => shout("a")).toThrow(expect.objectContaining({ code: "write-failed" }));
  });
  expect([(await closed).head, readdirSync(dirname(dir))]).toEqual([null, []]);
});

it("a run that cannot be compressed stays whole, and says so", async () => {
  warnings();
  const dir = tempDir();
  mkdirSync(`${dir}/r.tar.br.tmp`);
  expect(await recordPacked(dir, "r")).toMatchObject({ head: expect.any(String), error: { code: "EISDIR" } });
  expect([readdirSync(dir), (await verify(dir)).summary.result]).toEqual([["r.tar"], "PASS"]);
});

it("compressions take turns, and one that fails frees its place", async () => {
  const turns = new Semaphore(2);
  const [began, ends]: [number[], (() => void)[]] = [[], []];
  const work = (n: number) =>
    turns.take(() => new Promise((_, fail) => began.push(n) && ends.push(fail))).catch(() => n);
  const [first] = [1, 2, 3, 4].map(work);
  expect([began, turns.waiting]).toEqual([[1, 2], 2]);
  ends[0]!();
  await first;
  expect([began, turns.waiting]).toEqual([[1, 2, 3], 1]);
});

describe("recover", () => {
  /** The store of a process that ended as soon as `run` had resolved, and a folder run that it left open. */
  async function leftBehind() {
    const dir = tempDir();
    const program = `import { run, stage } from "stagewire";
      const [dir, a] = [process.argv[1], stage("a", (n) => n)];
      const stuck = () => new Promise(() => a(0));
      run({ dir, id: "folder", stages: [a] }, stuck);
      run({ dir, id: "open", stages: [a], packed: true }, stuck);
      await run({ dir, id: "r", stages: [a], packed: true }, () => a(1) + a(2));
      process.exit()`;
    await exec(process.execPath, ["--input-type=module", "-e", program, dir], { cwd: root });
    return dir;
  }

  it("keeps every whole record of a tar that ends at any byte", async () => {
    const left = await leftBehind();
    const tar = readFileSync(`${left}/r.tar`);
    const { entries } = await indexTar(seekableBytes(tar), "r.tar");
    const edges = [...entries.values()].flatMap(({ start, end }) => [start - 300, start, end - 1, end]);
    for (const length of new Set([0, ...sampleOf(edges, 5), tar.length - 512, tar.length - 1, tar.length])) {
      const store = tempDir();
      cpSync(`${left}/r.tar.open`, `${store}/r.tar.open`);
      writeFileSync(`${store}/r.tar`, tar.subarray(0, length));
      const whole = [...entries].flatMap(([path, { end }]) => (end <= length ? path : []));
      expect((await verify(`${store}/r`)).summary.result).toBe(length === tar.length ? "PASS" : "NOT-RUN");
      expect(await recover(`${store}/r`)).toMatchObject({
        state: whole.includes("MANIFEST.json") ? "closed" : "recovered",
        records: whole.filter((path) => path.endsWith("-a.json")).length,
      });
      expect([readdirSync(store), (await verify(store)).summary.result]).toEqual([["r.tar.br"], "PASS"]);
    }
  });

  it.each([
    ["while it is written", "r.tar.br.tmp", 100, true],
    ["before the tar is removed", "r.tar.br", Infinity, true],
    ["before the journal is removed", "r.tar.br", Infinity, false],
  ])("finishes a compression that was killed %s", async (_, name, length, hasTar) => {
    const [left, store] = [await leftBehind(), tempDir()];
    for (const file of hasTar ? ["r.tar.open", "r.tar"] : ["r.tar.open"]) cpSync(`${left}/${file}`, `${store}/${file}`);
    const { head } = await recover(`${left}/r.tar`);
    writeFileSync(`${store}/${name}`, readFileSync(`${left}/r.tar.br`).subarray(0, length));
    expect((await verify(`${store}/r`)).run?.head).toBe(head);
    expect(await recover(`${store}/r`)).toMatchObject({ state: "closed", head });
    expect(readdirSync(store)).toEqual(["r.tar.br"]);
  });

  it("closes a run that was killed between its closing record and its manifest", async () => {
    const store = tempDir();
    const tar = tarOf((await (await run({ dir: tempDir(), id: "r", packed: true }, () => {})).closed).dir);
    writeFileSync(`${store}/r.tar`, tar.subarray(0, tar.indexOf("MANIFEST.json")));
    await recover(`${store}/r`);
    expect((await inspect(`${store}/r`)).nodes).toEqual(["stagewire.close", "stagewire.close#2"]);
  });

  it("takes a copy of the tar alone, and refuses one that was altered", async () => {
    const [tar, store] = [readFileSync(`${await leftBehind()}/open.tar`), tempDir()];
    writeFileSync(`${store}/open.tar`, tar);
    expect(await recover(`${store}/open`)).toMatchObject({ state: "recovered", records: 1 });
    // As a loss of power may leave it.
    writeFileSync(`${store}/lost.tar`, tar);
    writeFileSync(`${store}/lost.tar.open`, Buffer.alloc(100));
    expect(await recover(`${store}/lost`)).toMatchObject({ state: "recovered", records: 1 });
    writeFileSync(`${store}/altered.tar`, tar.fill("x", 512, 520));
    await expect(recover(`${store}/altered`)).rejects.toMatchObject({ code: "run-is-damaged" });
    expect(readFileSync(`${store}/altered.tar`)).toEqual(tar);
  });

  it("of a store closes every run whose process is dead, and leaves the live ones", async () => {
    const dir = await leftBehind();
    const { value, closed } = await run({ dir, id: "live", packed: true }, () => stagewire("recover", dir, "--json"));
    await closed;
    expect([value.code, JSON.parse(value.stdout)]).toMatchObject([
      0,
      { recovered: [{ dir: `${dir}/folder` }, { dir: `${dir}/open` }], left: [{ id: "live", code: "run-is-live" }] },
    ]);
    expect(readdirSync(dir)).toEqual(["folder", "live.tar.br", "open.tar.br", "r.tar.br"]);
    expect(await stagewire("recover", dir)).toMatchObject({ code: 0, stdout: "Nothing to recover.\n" });
  });

  it("of a store that a push has emptied finds nothing to do, but refuses a folder of other files", async () => {
    const dir = tempDir();
    expect(await stagewire("recover", dir)).toMatchObject({ code: 0, stdout: "Nothing to recover.\n" });
    mkdirSync(`${dir}/_keys`);
    expect((await stagewire("recover", dir)).code).toBe(0);
    writeFileSync(`${dir}/notes.txt`, "");
    expect((await stagewire("recover", dir)).code).toBe(2);
  });
});
