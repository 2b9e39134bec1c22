import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { evaluate, lockManifest, verifyManifest } from "../../src/entry/prml.js";
import { openRun } from "../../src/entry/read.js";
import { current, run, stage } from "../../src/entry/record.js";
import { erase } from "../../src/entry/store.js";
import { edit, record } from "../manage/support.js";
import { exec, root, stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { CLAIM, DATA, saved, sha256 } from "./support.js";

const ask = stage("ask", async (question: string) => question.length);

async function project(text = CLAIM) {
  const [claim, dataset, dir] = [saved(text), saved(DATA, "data.csv"), join(tempDir(), "runs")];
  await lockManifest(claim);
  async function attempt(id: string, observed: number, options = {}) {
    const result = await evaluate(
      claim,
      { dir, dataset, id, stages: [ask], ...options },
      async () => (await ask("2+2")) && observed,
    );
    return { ...result, ...(await result.closed) };
  }
  return { claim, dataset, dir, attempt };
}

test.each([
  [1, "pass", 0, {}],
  [0.5, "fail", 10, { packed: true }],
])("an observed %d is recorded and verified as %s", async (observed, verdict, code, options) => {
  const { claim, attempt } = await project();
  const result = await attempt("a", observed, options);
  expect(result).toMatchObject({ value: observed, verdict, complete: true });
  expect((await openRun(result.dir)).stages.map(({ name }) => name)).toEqual(["prml.start", "ask", "prml.result"]);
  const checked = await stagewire("prml", "verify", claim, "--run", result.dir, "--json");
  expect([checked.code, JSON.parse(checked.stdout)]).toMatchObject([
    code,
    { result: verdict, observed, run: { id: "a", tier: "L2", complete: true }, others: [] },
  ]);
  const { stdout } = await stagewire("show", result.dir);
  expect(stdout).toContain(`accuracy >= 0.8 on sums\nverdict  ${verdict.toUpperCase()}, observed ${observed}\n`);
});

test("a verdict says if its run is incomplete", async () => {
  const { claim, attempt } = await project();
  const { dir } = await attempt("a", 1, { stages: [ask, "grade"] });
  expect((await stagewire("prml", "verify", claim, "--run", dir)).stdout).toContain("verifies but is incomplete");
});

test("the run holds the canonical manifest and both linkage records, and hands over the seed", async () => {
  const { claim, dataset, dir } = await project(`# typed\n${CLAIM}model: {version: '1e5'}\n`);
  const fn = vi.fn(async () => 1);
  const { closed } = await evaluate(claim, { dir, dataset, strict: true, policy: "fail-closed" }, fn);
  const artifact = async (path: string) => readFileSync(join((await closed).dir, "artifacts", path), "utf8");
  expect(fn).toHaveBeenCalledWith({ seed: 2n ** 64n - 1n });
  const manifest = await artifact("01-prml.start/manifest.yaml");
  expect(manifest).toBe(CLAIM.replace("producer:", "model:\n  version: 1e5\nproducer:"));
  const final = await artifact("02-prml.result/linkage-final.yaml");
  expect(final).toContain(`manifest_hash: ${sha256(manifest)}\n`);
  expect(final).toContain("  observed: 1.0\n");
  expect(final).toContain(sha256(await artifact("01-prml.start/linkage-start.yaml")));
  expect(await verifyManifest(claim, { run: (await closed).dir })).toMatchObject({ result: "pass" });
});

test("refuses before it starts, and records nothing", async () => {
  const { claim, dataset, dir } = await project();
  const fn = vi.fn(async () => 1);
  const codeOf = (manifest: string, options: object) =>
    evaluate(manifest, { dir, dataset, ...options }, fn).catch(({ code }) => code);
  expect(await codeOf(saved(CLAIM), {})).toBe("not-locked");
  expect(await codeOf(claim, { dataset: saved(DATA.replaceAll("\n", "\r\n")) })).toBe("dataset-mismatch");
  expect(await codeOf(claim, { dataset: undefined })).toBe("bad-argument");
  edit(claim, (text) => text.replace("0.8", "0.1"));
  expect(await codeOf(claim, {})).toBe("manifest-changed");
  expect([fn.mock.calls.length, existsSync(dir)]).toEqual([0, false]);
});

test.each([
  ["returns NaN", async () => Number.NaN, "bad-observed"],
  ["throws", () => Promise.reject(Object.assign(new Error("no"), { code: "its-own" })), "its-own"],
  ["changes the data set", async (dataset: string) => writeFileSync(dataset, "easier") ?? 1, "dataset-mismatch"],
])("an evaluation that %s has no verdict", async (_, fn, code) => {
  const { claim, dataset, dir } = await project();
  let evaluating: Promise<unknown>;
  await new Promise((onClose) => {
    evaluating = evaluate(claim, { dir, dataset, id: "a", onClose }, () => fn(dataset)).catch((error) => error.code);
  });
  expect(await evaluating!).toBe(code);
  expect((await stagewire("prml", "verify", claim, "--run", join(dir, "a"))).code).toBe(11);
});

test("an altered run exits 3; another manifest's run and a plain run exit 11", async () => {
  const { claim, dir, attempt } = await project();
  await Promise.all([attempt("a", 0.5), record(dir, "plain")]);
  const exit = async (manifest: string, id: string) =>
    (await stagewire("prml", "verify", manifest, "--run", join(dir, id))).code;
  const lowered = (await project(CLAIM.replace("0.8", "0.4"))).claim;
  expect([await exit(claim, "a"), await exit(lowered, "a"), await exit(claim, "plain")]).toEqual([10, 11, 11]);
  edit(join(dir, "a/artifacts/03-prml.result/linkage-final.yaml"), (text) => text.replace("0.5", "0.9"));
  expect(await exit(claim, "a")).toBe(3);
  expect((await stagewire("show", join(dir, "a"))).stdout).toMatch(/verdict +none: .* was altered/);
});

const otherHash = (text: string, field: string) => text.replace(new RegExp(`(?<=${field}: ).*`), "a".repeat(64));

// A sound chain, written by someone who lies in the linkage. Each edit is told whether it is of the final record.
test.each<[string, (text: string, isFinal: boolean) => string]>([
  ["verdict-mismatch", (text) => text.replace("exit_code: 10", "exit_code: 0")],
  ["chain-broken", (text) => text.replace("observed: 0.5", "observed: 0.6")],
  ["chain-broken", (text, isFinal) => (isFinal ? text.replace("node ", "deno ") : text)],
  ["chain-broken", (text) => text.replace("id: forged", "id: a")],
  ["chronology", (text) => text.replace("finished_at: '2", "finished_at: '1")],
  ["manifest-mismatch", (text) => otherHash(text, "manifest_hash")],
  ["dataset-mismatch", (text) => otherHash(text, "dataset_hash")],
  ["malformed", (text) => `${text}tier: L3\n`],
])("a forged linkage is %s (%#)", async (code, forge) => {
  const { claim, dir, attempt } = await project();
  await attempt("a", 0.5);
  const honest = (path: string) =>
    readFileSync(join(dir, "a/artifacts", path), "utf8").replace("id: a\n", "id: forged\n");
  const start = forge(honest("01-prml.start/linkage-start.yaml"), false);
  const final = forge(honest("03-prml.result/linkage-final.yaml"), true).replace(/(?<=start_hash: ).*/, sha256(start));
  const write = (name: string, texts: object) =>
    stage(name, () => {
      for (const [file, text] of Object.entries(texts)) current().output(file, text);
    })();
  const { closed } = await run({ dir, id: "forged" }, () => {
    write("prml.start", { "manifest.yaml": CLAIM, "linkage-start.yaml": start });
    write("prml.result", { "observed.txt": "0.5\n", "linkage-final.yaml": final });
  });
  const { result, detail } = await verifyManifest(claim, { run: (await closed).dir });
  expect([result, detail]).toEqual([
    code === "dataset-mismatch" ? "unmet" : "tampered",
    expect.stringContaining(`(${code})`),
  ]);
});

test("a best of several shows, with tries at another bar and runs that were erased", async () => {
  const { claim, dir, attempt } = await project();
  for (const [id, observed] of Object.entries({ gone: 0.1, poor: 0.5, best: 0.9 })) await attempt(id, observed);
  await (await project(CLAIM.replace("0.8", "0.95"))).attempt("harder", 0.9, { dir });
  await (await project(CLAIM.replace("0001", "0002"))).attempt("unrelated", 0.9, { dir });
  await record(dir, "plain");
  await erase(dir, { ids: ["gone"], reason: "tidying" });
  expect((await verifyManifest(claim, { run: join(dir, "best") })).others).toMatchObject([
    { id: "poor", observed: 0.5, verdict: "fail" },
    { id: "harder", verdict: "fail", claim: { threshold: 0.95 } },
    { id: "gone", note: "it is erased" },
  ]);
  const { stdout } = await stagewire("prml", "verify", claim, "--run", join(dir, "best"));
  expect(stdout).toMatch(
    /2 other runs of this claim:\n +poor +FAIL.*\n +harder .*another manifest.*\n1 run cannot be ruled out/,
  );
});

slowTest("the example fails its claim, and is caught when it lowers the bar", async () => {
  const { code, stdout } = await exec(
    process.execPath,
    ["--import=jiti/register", "examples/evaluation/main.ts", tempDir()],
    { cwd: root },
  );
  expect([code, stdout.match(/(?<=^[2-5]\. .*: )\w+/gm)]).toEqual([0, ["fail", "fail", "tampered", "unmet"]]);
});
