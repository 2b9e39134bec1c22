import { createHash } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { exportRuns, sampleRuns } from "../../../src/entry/audit.js";
import { run, stage } from "../../../src/entry/record.js";
import { ZIP_LIMITS } from "../../../src/files/zip-reader.js";
import { erase } from "../../../src/manage/erase/erase.js";
import { seal } from "../../../src/manage/seal.js";
import { verify } from "../../../src/verify/verify.js";
import { stagewire, tempDir } from "../../support/project.js";
import { slowTest } from "../../support/slow.js";
import { CORPUS, codesOf, recordRuns, sealedStore, unpack } from "./fixtures.js";

const idsOf = ({ runs }: { runs: { id: string }[] }) => runs.map(({ id }) => id);

function byTheRule(ids: string[], seed: string, count: number) {
  const ranked = ids.map((id) => `${createHash("sha256").update(`${seed}:${id}`).digest("hex")} ${id}`);
  return ranked
    .sort()
    .slice(0, count)
    .map((line) => line.slice(65));
}

describe("sample", () => {
  test("draws by the stated rule, and verifies as a zip and unpacked", async () => {
    const { store, head, ids, out } = await sealedStore();
    const result = await sampleRuns(store, { seed: "größe 7", count: 3, out });
    expect(idsOf(result)).toEqual(byTheRule(ids, "größe 7", 3));
    expect(result.draw).toEqual({ seed: "größe 7", count: 3, ledgerHead: head, population: 7 });
    const report = await verify(out);
    expect(report.summary).toMatchObject({ result: "PASS", fail: 0 });
    expect(report.rows[0]).toMatchObject({ name: "draw", result: "PASS" });
    expect(report.rows[0]?.detail).toContain(`seed "größe 7", the count 3 and the ledger head ${head}`);
    expect(await verify(unpack(out))).toEqual(report);
  });

  test("the same seed gives the same bytes, wherever the store lies", async () => {
    const { store, out } = await sealedStore();
    const copy = tempDir();
    cpSync(store, join(copy, "moved"), { recursive: true });
    await sampleRuns(store, { seed: "a", count: 3, out });
    await sampleRuns(join(copy, "moved"), { seed: "a", count: 3, out: join(copy, "again.zip") });
    expect(readFileSync(join(copy, "again.zip")).equals(readFileSync(out))).toBe(true);
  });

  test("runs sealed after the given head are not drawn", async () => {
    const { store, head, ids, ingest, out } = await sealedStore(2);
    await recordRuns(store, ["later"], ingest);
    await seal(store);
    const result = await sampleRuns(store, { seed: "a", count: 99, ledgerHead: head.slice(7).toUpperCase(), out });
    expect(idsOf(result).sort()).toEqual(ids);
    expect((await verify(out)).summary.result).toBe("PASS");
  });

  test("a drawn run stays drawn when it is erased or deleted", async () => {
    const { store, ids, out } = await sealedStore();
    const drawn = byTheRule(ids, "a", 4);
    const [erased, deleted] = drawn.filter((id) => id !== "ingest") as [string, string];
    await erase(store, { ids: [erased], reason: "on request" });
    await sampleRuns(store, { seed: "a", count: 4, out });
    const report = await verify(out);
    expect(report.summary.result).toBe("PASS");
    expect(report.rows.filter(({ run }) => run === erased)).toMatchObject([
      { result: "NOT-RUN", code: "pack-run-erased", detail: expect.stringContaining("on request") },
    ]);
    expect(codesOf(await verify(out, { require: ["artifacts"] }))).toEqual(["pack-run-erased"]);

    rmSync(join(store, deleted), { recursive: true });
    const { code, stdout } = await stagewire(
      "sample",
      store,
      "--seed=a",
      "--count=4",
      "--out",
      out,
      "--force",
      "--json",
    );
    expect(code).toBe(1);
    expect(idsOf(JSON.parse(stdout))).toEqual(drawn);
    expect(codesOf(await verify(out))).toEqual(["pack-run-missing"]);
  });

  test.each([
    [{ seed: "" }, "bad-seed"],
    [{ seed: "a\r" }, "bad-seed"],
    [{ seed: "a\u200bb" }, "bad-seed"],
    [{ count: 0 }, "bad-count"],
    [{ count: Number.NaN }, "bad-count"],
    [{ ledgerHead: "sha256:abc" }, "unknown-ledger-head"],
    [{ out: "no/such/folder/audit.zip" }, "output-unwritable"],
  ])("refuses %j", async (options, code) => {
    const { store, out } = await sealedStore(1);
    await expect(sampleRuns(store, { seed: "a", count: 1, out, ...options })).rejects.toMatchObject({ code });
  });

  test("needs a sealed run", async () => {
    const { out } = await sealedStore(0);
    await expect(sampleRuns(tempDir(), { seed: "a", count: 1, out })).rejects.toThrow(/stagewire seal/);
  });
});

describe("export", () => {
  test("says that its runs were chosen, and holds only the records of a cited run", async () => {
    const { store, out } = await sealedStore(2);
    const result = await exportRuns(
      [join(store, "run-2"), join(store, "run-2/MANIFEST.json"), join(store, "_ledger")],
      { out },
    );
    expect(result).toMatchObject({ draw: null, runs: [{ id: "run-2" }], cited: [{ id: "ingest" }] });
    const report = await verify(out, { require: ["artifacts"] });
    expect(report.summary.result).toBe("PASS");
    expect(report.rows[0]).toMatchObject({ name: "selection", result: "NOT-RUN", code: "pack-runs-chosen" });
    expect(report.rows).toContainEqual(expect.objectContaining({ name: "citations", result: "PASS" }));
    expect(report.rows).toContainEqual(
      expect.objectContaining({ name: "artifacts", result: "NOT-RUN", run: "ingest" }),
    );
    const everything = Buffer.concat(Object.values(unzipSync(readFileSync(out))));
    expect(everything.includes(CORPUS) || everything.includes(btoa(CORPUS))).toBe(false);
  });

  slowTest("needs no ledger, and streams what is too large to hold", async () => {
    const home = tempDir();
    const zeros = stage("zeros", () => new Uint8Array(9 * 2 ** 20));
    const { dir, closed } = await run({ dir: join(home, "runs") }, () => zeros());
    await closed;
    const { out } = await exportRuns([dir], { out: join(home, "x.zip") });
    expect((await verify(out, { require: ["artifacts"] })).summary.result).toBe("PASS");
    expect((await verify(unpack(out), { require: ["artifacts"] })).summary.result).toBe("PASS");
  });

  slowTest("never writes what would be refused as a bomb", async ({ onTestFinished }) => {
    const { freeBytes } = ZIP_LIMITS;
    Object.assign(ZIP_LIMITS, { freeBytes: 0 });
    onTestFinished(() => void Object.assign(ZIP_LIMITS, { freeBytes }));
    const home = tempDir();
    const zeros = stage("zeros", (fill: number) => new Uint8Array(7 * 2 ** 20).fill(fill));
    const { dir, closed } = await run({ dir: join(home, "runs") }, () => [0, 1, 2].map((fill) => zeros(fill).length));
    await closed;
    const { out } = await exportRuns([dir], { out: join(home, "x.zip") });
    expect((await verify(out)).summary.result).toBe("PASS");
  });

  test("does not pass an unclosed run", async () => {
    const { store, ingest, out } = await sealedStore(0);
    await recordRuns(store, ["open"], ingest);
    rmSync(join(store, "open/MANIFEST.json"));
    await exportRuns([join(store, "ingest"), join(store, "open")], { out });
    expect((await verify(out)).summary.result).toBe("NOT-RUN");
  });

  test("replaces a file only when told to, and leaves nothing after a failure", async () => {
    const { home, store, out } = await sealedStore(1);
    const runs = [join(store, "run-1")];
    writeFileSync(out, "mine");
    await expect(exportRuns(runs, { out })).rejects.toMatchObject({ code: "output-exists" });
    symlinkSync(out, join(store, "run-1/link"));
    await expect(exportRuns(runs, { out, force: true })).rejects.toMatchObject({ code: "unsafe-path" });
    expect(readFileSync(out, "utf8")).toBe("mine");
    expect(readdirSync(home).sort()).toEqual(["audit.zip", "runs"]);
  });

  test("refuses runs of two stores", async () => {
    const [one, other] = [await sealedStore(1), await sealedStore(1)];
    const runs = [join(one.store, "run-1"), join(other.store, "run-1")];
    await expect(exportRuns(runs, { out: one.out })).rejects.toMatchObject({ code: "bad-selection" });
    expect(existsSync(one.out)).toBe(false);
  });
});
