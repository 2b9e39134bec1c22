// Policies, periods and workpapers over stores and packs.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { anchor } from "../../../src/entry/anchor.js";
import { exportRuns, sampleRuns } from "../../../src/entry/audit.js";
import { run, stage } from "../../../src/entry/record.js";
import { erase, seal } from "../../../src/entry/store.js";
import { verify } from "../../../src/entry/verify.js";
import { openStore } from "../../../src/read/locate.js";
import { services } from "../../anchor/support.js";
import { unpack } from "../../audit/pack/fixtures.js";
import { failures, record, runsWith, snapshot } from "../../manage/support.js";
import { root, stagewire, tempDir } from "../../support/project.js";
import { slowTest } from "../../support/slow.js";
import { judged, setClock } from "./support.js";

const Q3 = { since: new Date("2026-07-01"), until: new Date("2026-10-01") };
const ENDS = { june: "2026-06-30T23:59:59.999Z", july: "2026-07-01", august: "2026-08-15", october: "2026-10-01" };
const zip = () => join(tempDir(), "audit.zip");

/** Four runs around the third quarter, all sealed on 2 October. */
async function quarter() {
  const dir = tempDir();
  for (const [id, time] of Object.entries(ENDS)) {
    setClock(time);
    await record(dir, id);
  }
  setClock("2026-10-02");
  return { dir, head: (await seal(dir)).head };
}

async function append(dir, leaves) {
  const store = await openStore(dir);
  await store.ledger.append({ runs: [], tombstones: [], ...leaves });
}

function storeOfFirstRelease() {
  const dir = tempDir();
  cpSync(join(root, "vectors/0.1.0/store"), dir, { recursive: true });
  return dir;
}

describe("a period", () => {
  test("holds the runs that ended in it, and the pack shows that by itself", async () => {
    const [{ dir }, out] = [await quarter(), zip()];
    const terms = ["--count=9", "--seed=s", "--since=2026-07-01", "--until=2026-10-01", "--json"];
    const { draw, runs } = JSON.parse((await stagewire("sample", dir, "--out", out, ...terms)).stdout);
    expect([draw.population, runs.map(({ id }) => id).sort()]).toEqual([2, ["august", "july"]]);
    const { code, stdout } = await stagewire("verify", out);
    expect(code).toBe(0);
    expect(stdout).toMatch(/a population of 2 that ended at or after 2026-07-01/);
    expect(stdout).toMatch(/not drawn, only `stagewire verify STORE` checks/);

    const pack = unpack(out);
    writeFileSync(
      join(pack, "PACK.json"),
      readFileSync(join(pack, "PACK.json"), "utf8").replace("2026-07-01", "2026-06-01"),
    );
    expect(failures(await verify(pack))).toContain("draw-mismatch");
  });

  test("a run filed under another time fails in the store, and in a pack that draws it", async () => {
    const [{ dir }, out] = [await quarter(), zip()];
    const { head } = await record(dir, "moved");
    await append(dir, { runs: [{ id: "moved", head, ended: "2026-08-01T00:00:00.000Z" }] });
    await sampleRuns(dir, { seed: "s", count: 9, out, ...Q3 });
    for (const place of [dir, out]) expect(failures(await verify(place))).toEqual(["run-misdated moved"]);
  });

  slowTest("a ledger mixes old batches, whose runs go by the batch's time, with new ones", async () => {
    const dir = storeOfFirstRelease();
    const old = await (await openStore(dir)).ledger.batches();
    setClock("2090-01-01");
    await record(dir, "new");
    await seal(dir);
    expect(failures(await verify(dir))).toEqual([]);
    const drawn = async (period) =>
      (await sampleRuns(dir, { seed: "s", count: 99, out: zip(), ...period })).runs.map(({ id }) => id);
    expect(await drawn({ since: new Date("2089-01-01") })).toEqual(["new"]);
    const ofOld = await drawn({ since: new Date(old[0].time), until: new Date("2089-01-01") });
    expect(ofOld.sort()).toEqual(old.flatMap(({ runs }) => runs.map(({ id }) => id)).sort());
  });

  test.each([
    [{ since: Q3.until, until: Q3.since }, "bad-period"],
    [{ since: "2026-07-01" }, "bad-period"],
    [{ since: new Date("2030-01-01") }, "nothing-sealed"],
  ])("%j is refused", async (period, code) => {
    await expect(
      sampleRuns((await quarter()).dir, { seed: "s", count: 1, out: zip(), ...period }),
    ).rejects.toMatchObject({ code });
  });
});

test("a pack without content holds no value, verifies, and meets no requirement of artifacts", async () => {
  const [{ dir }, out] = [await quarter(), zip()];
  const { stdout } = await stagewire("export", join(dir, "july"), "--no-content", "--out", out);
  expect(stdout).toContain("Records still hold");
  const pack = unpack(out);
  expect(Object.keys(snapshot(pack)).filter((path) => /artifacts|kept/.test(path))).toEqual([]);
  const page = readFileSync(join(pack, "report.html"), "utf8");
  for (const text of ["private text of july", "PRIVATE TEXT OF JULY!"]) expect(page).not.toContain(btoa(text));
  const report = await verify(out, { policy: { stages: ["shout"] } });
  expect([report.summary.result, runsWith(report, "pack-no-content")]).toEqual(["PASS", [undefined]]);
  expect(failures(await verify(out, { require: ["artifacts"] }))).toContain("artifact-not-kept july");
});

slowTest("a packed run is drawn by its end, without content, with its proof", async () => {
  const [dir, out] = [tempDir(), zip()];
  const say = stage("say", () => "a private answer");
  await (await run({ dir, id: "packed", packed: true, stages: [say] }, say)).closed;
  await seal(dir);
  await sampleRuns(dir, { seed: "s", count: 1, out, content: false, since: new Date(Date.now() - 3_600_000) });
  const files = Object.keys(snapshot(unpack(out))).filter((path) => path.startsWith("runs/"));
  expect(files).toEqual(
    ["MANIFEST.json", "anchors/1.json", "receipts/01-say.json"].map((path) => `runs/packed/${path}`),
  );
  expect(await judged(out, { stages: ["say"] })).toMatch(/^PASS/);
});

describe("the rules for a ledger", () => {
  test("minRetention and hold see an erasure from the store, from a pack that did not draw it, and from its folder", async () => {
    const [{ dir }, out] = [await quarter(), zip()];
    await erase(dir, { ids: ["august"], reason: "tidying" });
    await exportRuns([join(dir, "july")], { out });
    for (const place of [dir, out, join(dir, "august")]) {
      expect(await judged(place, { minRetention: "49d" })).toMatch(
        /^FAIL: august: it ended at 2026-08-15.* younger than 49d$/,
      );
      expect(await judged(place, { hold: ["AUGUST"] })).toMatch(/^FAIL: august: it is held, but was erased/);
    }
    expect(await judged(dir, { minRetention: "48d", hold: ["july"] })).toMatch(/^PASS/);
    expect(await judged(join(dir, "july"), { minRetention: "49d", hold: ["august"] })).toMatch(/^PASS/);
    expect(await judged(dir, { hold: ["jully"] })).toMatch(/^NOT-RUN: the held run "jully" is not known/);
  });

  slowTest("the age of a run that an old ledger erased cannot be settled", async () => {
    expect(await judged(storeOfFirstRelease(), { minRetention: "1d" })).toMatch(
      /^NOT-RUN: .* does not say when it ended/,
    );
  });

  test("extends passes a ledger that grew, and fails one that was built again", async () => {
    const { dir, head } = await quarter();
    await record(dir, "later");
    await seal(dir);
    expect(await judged(dir, { extends: head })).toMatch(/^PASS: .* its batch 1$/);
    for (const path of ["_ledger", "later", "august", "june/anchors", "july/anchors", "october/anchors"]) {
      rmSync(join(dir, path), { recursive: true });
    }
    await seal(dir);
    expect((await verify(dir)).summary.result).toBe("PASS");
    expect(await judged(dir, { extends: head })).toMatch(/^FAIL: no batch/);
  });

  slowTest("draw compares each term, and a period that was not asked for", async () => {
    const [{ dir, head }, out, chosen] = [await quarter(), zip(), zip()];
    await sampleRuns(dir, { seed: "amber 7391", count: 1, out, ...Q3 });
    await exportRuns([join(dir, "july")], { out: chosen });
    const draw = { seed: "amber 7391", count: 1, head, since: "2026-07-01", until: "2026-10-01T02:00+02:00" };
    expect(await judged(out, { draw })).toMatch(/^PASS/);
    const others = { seed: "amber", count: 2, head: "0".repeat(64), since: undefined, until: "2026-10-02" };
    for (const [term, value] of Object.entries(others)) {
      expect(await judged(out, { draw: { ...draw, [term]: value } })).toMatch(`FAIL: the pack's ${term} is`);
    }
    expect(await judged(chosen, { draw })).toMatch(/^FAIL: .* chosen/);
    expect(await judged(dir, { draw })).toMatch(/^NOT-RUN/);
  });
});

test("erasing a drawn run is no way to pass a rule", async () => {
  const [{ dir }, out] = [await quarter(), zip()];
  await erase(dir, { ids: ["july"], reason: "tidying" });
  await sampleRuns(dir, { seed: "s", count: 9, out });
  expect(await judged(out, { stages: ["shout"] })).toMatch(/^NOT-RUN: .*july: the run is not here/);
  expect(await judged(dir, { stages: ["shout"] })).toBe('PASS: 3 runs: there is an ok record of "shout"');
});

describe("a store's result", () => {
  test("gives the worst window, and counts its runs", async () => {
    const [{ dir }, { urls, roots }] = [await quarter(), await services()];
    await anchor(dir, { tsa: urls.tsa });
    await erase(dir, { ids: ["august"], reason: "asked" });
    await record(dir, "new");
    const { totals, rows } = await verify(dir, { roots });
    expect(totals).toMatchObject({ present: 4, unsealed: 1, erased: 1, unanchored: 1, worst_window: { run: "june" } });
    expect(Math.round(totals.worst_window.seconds / 86_400)).toBe(93);
    expect(rows.flatMap(({ detail }) => detail.match(/tamper window: \d+ \w+/) ?? [])).toEqual([
      "tamper window: 94 days",
    ]);

    const file = join(tempDir(), "root.pem");
    writeFileSync(file, roots.tsaRoots[0]);
    const { stdout } = await stagewire("verify", dir, "--tsa-root", file);
    expect(stdout).toContain("Runs: 4 present (1 unsealed), 1 erased");
    expect(stdout).toContain("open, for 1 run with no trusted anchor. Among the others: 94 days, of run june");
  });

  test("is no PASS of a gate once every run is erased", async () => {
    const { dir } = await quarter();
    await erase(dir, { ids: Object.keys(ENDS), reason: "retention" });
    for (const options of [{ require: ["complete"] }, { policy: { models: [] } }]) {
      expect((await verify(dir, options)).summary.result).toBe("NOT-RUN");
    }
  });

  slowTest.each([
    ["the batch before", "2026-09-01", "2026-09-01"],
    ["the end of its run", "2026-12-01", "2026-11-01"],
  ])("says that a batch is dated before %s", async (_, recordedAt, sealedAt) => {
    const { dir } = await quarter();
    setClock(recordedAt);
    await record(dir, "odd");
    setClock(sealedAt);
    await seal(dir);
    const { rows } = await verify(dir);
    expect(rows.filter(({ code }) => code === "batch-backdated")).toMatchObject([
      { detail: expect.stringContaining(sealedAt) },
    ]);
  });

  test("as CSV has a row for each run, a column for each rule, and every exception", async () => {
    const { dir } = await quarter();
    await erase(dir, { ids: ["august"], reason: "=HYPERLINK(1)" });
    const other = stage("other", () => 1);
    await (await run({ dir, id: "stray", stages: [other] }, other)).closed;
    const policy = join(tempDir(), "policy.yaml");
    writeFileSync(policy, `stages: [shout]\nextends: sha256:${"0".repeat(64)}`);
    const { code, stdout } = await stagewire("verify", dir, "--policy", policy, "--csv");
    const [heading, ...lines] = stdout.trimEnd().split("\n");
    expect(code).toBe(1);
    expect(heading).toBe(
      "id,state,ended,head,consistency,authorship,originality,window_seconds,stages,extends,overall,exceptions,overall_exceptions",
    );
    const columns = lines.map((line) => line.split(",")).map((cells) => [0, 1, 4, 8, 9].map((at) => cells[at]).join());
    expect(columns).toEqual([
      "august,erased,NOT-RUN,,FAIL",
      ...["july", "june", "october"].map((id) => `${id},sealed,PASS,PASS,FAIL`),
      "stray,unsealed,PASS,FAIL,FAIL",
    ]);
    for (const row of (await verify(dir, { policy: readFileSync(policy) })).rows) {
      if (row.code) expect(stdout).toContain(`${row.result} ${row.code}: `);
    }
  });
});
