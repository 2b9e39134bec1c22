import { writeFileSync } from "node:fs";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { constants, createBrotliCompress } from "node:zlib";
import { buildSync } from "esbuild";
import { beforeAll, describe, expect, it } from "vitest";
import { tarHeader } from "../../../src/files/packed/tar-header.js";
import { LIMITS } from "../../../src/format/limits.js";
import { inspect } from "../../record/support.js";
import { cli, exec, root, tempDir } from "../../support/project.js";

const MiB = 2 ** 20;
const bundle = `${root}/node_modules/.cache/recorder-with-limits.mjs`;

// The limits counted in GiB are lowered to be reached, so this build of the recorder exports them.
beforeAll(() => {
  const contents = 'export * from "./src/entry/record.ts"; export * from "./src/format/limits.ts";';
  buildSync({ stdin: { contents, resolveDir: root }, bundle: true, platform: "node", format: "esm", outfile: bundle });
});

/** Runs `body` as a run's function under a cap on the heap, and gives the peak of the process's whole memory. */
async function underCap(heapMiB: number, body: string, limits = {}, dir = tempDir(), packed = false) {
  const program = `import { run, stage, current, LIMITS } from ${JSON.stringify(bundle)};
    Object.assign(LIMITS, ${JSON.stringify(limits)});
    const echo = stage("echo", (value) => value);
    const { value, closed } = await run({ dir: process.argv[1], id: "r", packed: ${packed}, stages: [echo] }, async () => { ${body} });
    console.log(JSON.stringify({ value, complete: (await closed).complete, peakMiB: process.resourceUsage().maxRSS / 1024 }));`;
  const { code, stdout, stderr } = await exec(process.execPath, [
    `--max-old-space-size=${heapMiB}`,
    "--input-type=module",
    "-e",
    program,
    dir,
  ]);
  expect(code, stderr).toBe(0);
  return { ...JSON.parse(stdout), dir: `${dir}/r` };
}

const verifyUnderCap = (heapMiB: number, dir: string) =>
  exec(process.execPath, [`--max-old-space-size=${heapMiB}`, cli, "verify", dir]);

describe("the size of a value", () => {
  it("is recorded just under the limit", async () => {
    const { dir, complete } = await underCap(1024, `stage("echo", () => new Array(250).fill("x".repeat(${MiB})))()`);
    expect([complete, (await verifyUnderCap(1024, dir)).code]).toEqual([true, 0]);
  });

  it("stays small for shared parts that multiply, which are written once", async () => {
    const given = 'Array.from({ length: 40 }).reduce((half) => [half, half], "x".repeat(1000))';
    const { dir, complete } = await underCap(512, `echo(${given})`);
    const { bytes } = (await inspect(dir)).record("echo").outputs[0];
    expect([complete, Number(bytes) < 4000]).toEqual([true, true]);
  });

  it.each([
    ["bytes", `Buffer.alloc(${LIMITS.valueBytes + 1})`],
    ["100 MB of embeddings in one array", "new Float32Array(16_384 * 1536).fill(0.123)"],
    ["the same in rows", "Array.from({ length: 16_384 }, (_, row) => new Float32Array(1536).fill(row + 0.123))"],
    ["a plain array of numbers", "new Array(2e7).fill(1 / 3)"],
    ["a huge sparse array", "new Array(2 ** 31)"],
    ["one string many times", `new Array(300).fill("x".repeat(${MiB}))`],
  ])("is declared as not recorded past it, for %s", async (_, value) => {
    const { dir, complete, value: same } = await underCap(512, `const given = ${value}; return echo(given) === given`);
    const { not_recorded } = (await inspect(dir)).record("echo").stagewire;
    expect([same, complete, not_recorded.map(({ reason }) => /larger than/.test(reason))]).toEqual([
      true,
      false,
      [true, true],
    ]);
  });
});

it("nesting past the limit is a placeholder", async () => {
  const { dir } = await underCap(128, "echo(Array.from({ length: 1e6 }).reduce((inner) => ({ inner }), null))");
  expect((await inspect(dir)).entry("echo", "result").placeholders).toBe("1");
});

describe("a stream of bytes", () => {
  const pull = `let bytes = 0;
    const blocks = stage("echo", function* () { for (let i = 0; i < 16384; i++) yield Buffer.alloc(65536, i) });
    for (const block of blocks()) bytes += block.length;
    return bytes`;

  it.each([false, true])("of 1 GiB goes to disk in flat memory, with packed %s", async (packed) => {
    const { dir, complete, peakMiB } = await underCap(64, pull, {}, tempDir(), packed);
    expect([complete, (await verifyUnderCap(64, dir)).code]).toEqual([true, 0]);
    expect(peakMiB).toBeLessThan(200);
  });

  it("past the limit still reaches the application, and is a gap", async () => {
    const { dir, complete, value } = await underCap(64, pull, { bodyBytes: 8 * MiB });
    expect([value, complete]).toEqual([2 ** 30, false]);
    expect((await inspect(dir)).manifest.gaps?.[0]?.reason).toMatch(/larger than/);
  });
});

it("a store of archives that each unpack to 1 GiB is refused in little memory", async () => {
  const zeros = Readable.from([tarHeader("zeros", 1024 * MiB), ...new Array(1024).fill(Buffer.alloc(MiB))]);
  const bomb = await buffer(zeros.pipe(createBrotliCompress({ params: { [constants.BROTLI_PARAM_QUALITY]: 2 } })));
  const store = tempDir();
  for (let n = 0; n < 20; n++) writeFileSync(`${store}/bomb-${n}.tar.br`, bomb);
  const program = `import { verify } from "stagewire/verify";
    const codes = (await verify(process.argv[1])).rows.flatMap(({ result, code }) => (result === "FAIL" ? code : []));
    console.log(JSON.stringify({ codes, peak: /VmHWM:\\s*(\\d+)/.exec(fs.readFileSync("/proc/self/status"))[1] / 1024 }));`;
  const flags = ["--max-old-space-size=64", "--input-type=module"];
  const { codes, peak } = JSON.parse(
    (await exec(process.execPath, [...flags, "-e", program, store], { cwd: root })).stdout,
  );
  expect(codes).toEqual(new Array(20).fill("too-large"));
  expect(peak).toBeLessThan(512);
});

it.each(["{}", "Object.create(null)"])("%s with 5 million keys is declared, and the process lives", async (empty) => {
  const body = `const table = ${empty}; for (let i = 0; i < 5e6; i++) table[i] = 1; echo(table)`;
  expect((await underCap(256, body)).complete).toBe(false);
});

it("a run refuses bytes past its limit", async () => {
  const body = `for (let i = 0; ; i++) try { echo(Buffer.alloc(${MiB}, i)) } catch (error) { return [i, error.code] }`;
  const { dir, value, complete } = await underCap(64, body, { bytesInRun: 20.5 * MiB });
  expect([value, complete, (await inspect(dir)).manifest.gaps?.length]).toEqual([[20, "limit-exceeded"], false, 1]);
});

it("a run refuses records past its limit, closes and verifies", async () => {
  const body =
    'const s = stage("echo", () => {}); for (let i = 0; ; i++) try { s() } catch (error) { return [i, error.code] }';
  // In memory: a disk can take many minutes to delete half a million files.
  const { dir, value } = await underCap(768, body, {}, tempDir("/dev/shm"));
  expect(value).toEqual([LIMITS.recordsInRun - 1, "limit-exceeded"]);
  expect(await verifyUnderCap(1024, dir)).toMatchObject({ code: 0 });
});
