import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { anchor } from "../../../src/entry/anchor.js";
import { folderReader, type Reader, verify } from "../../../src/entry/verify.js";
import { seal } from "../../../src/manage/seal.js";
import { sideFilesIn } from "../../../src/read/side-files.js";
import { checkProvenance } from "../../../src/verify/provenance/check.js";
import { editJson, readJson, recordRun, rowsOf, services, verdicts } from "../../anchor/support.js";
import { tempDir } from "../../support/project.js";
import { sampleOf, slowTest } from "../../support/slow.js";

const UNANCHORED = ["NOT-RUN unanchored", "NOT-RUN unanchored"];

async function stampedRun(time?: string) {
  const [run, standIns] = await Promise.all([recordRun(), services()]);
  if (time) standIns.tsa.now = () => Date.parse(time);
  await anchor(run.dir, { tsa: standIns.urls.tsa });
  return { ...run, roots: standIns.roots, file: join(run.dir, "anchors/1.json") };
}

test("each record of a run with no trusted anchor is NOT RUN, and a requirement makes that a FAIL", async () => {
  const { dir, roots } = await stampedRun();
  expect(await verdicts("originality", dir, { require: ["anchored"] })).toEqual([
    "NOT-RUN anchor-untrusted",
    "FAIL anchor-required",
    ...UNANCHORED,
  ]);
  expect(await verdicts("originality", dir, { require: ["anchored"], roots })).toEqual(["PASS"]);
});

test.each([
  ["2030-01-01T09:00:00Z", undefined, "PASS", /existed by 2030-01-01T12:00:01Z.*tamper window: 4 hours from/],
  ["2030-01-01T12:00:00Z", undefined, "PASS", /tamper window: 1 second from/],
  ["2030-01-01T12:05:01Z", undefined, "PASS", /tamper window: none.*5 minutes later/],
  ["2030-01-01T12:05:01.001Z", undefined, "FAIL", /the tolerance is 300 s/],
  ["2030-01-01T12:00:02Z", 0, "FAIL", /the tolerance is 0 s/],
  ["2030-01-01T14:00:00+01:00", 3600, "PASS", /the tolerance is 3600 s/],
])(
  "a record of %s under a token of noon, with the tolerance %s: %s",
  async (latestTime, clockTolerance, result, detail) => {
    const { dir, head, roots } = await stampedRun("2030-01-01T12:00:00Z");
    const rows = await checkProvenance(
      { sideFiles: sideFilesIn(folderReader(dir)), head, latestTime },
      { roots: { ...roots, clockTolerance } },
    );
    expect(rows[1]).toMatchObject({ result, detail: expect.stringMatching(detail) });
  },
);

test("a run that claims a time after its anchor fails", async () => {
  const { dir, roots } = await stampedRun("2024-01-01");
  expect(await verdicts("originality", dir, { roots })).toEqual(["FAIL anchor-before-record", ...UNANCHORED]);
});

test.each(
  sampleOf<[string, object]>(
    [
      ["FAIL anchor-invalid", { asserted_time: "2020-01-01T00:00:00Z" }],
      ["FAIL anchor-invalid", { asserted_time: null }],
      ["FAIL anchor-invalid", { source: { tsa_certificate_sha256: "00" } }],
      ["FAIL anchor-other-head", { chain_head: `sha256:${"0".repeat(64)}` }],
      ["FAIL anchor-malformed", { proof: "not base64" }],
      ["FAIL anchor-malformed", { proof: Buffer.alloc(65_537).toString("base64"), method: "other" }],
      ["FAIL anchor-malformed", { verified: "true" }],
      ["FAIL anchor-malformed", { method: "opentimestamps" }],
      ["FAIL anchor-malformed", { method: "stagewire-rekor" }],
      ["FAIL anchor-malformed", { method: "stagewire-git" }],
      ["NOT-RUN anchor-unsupported", { method: "constructor" }],
      ["NOT-RUN anchor-unsupported", { format: "stage-receipt-anchor/1.0" }],
    ],
    3,
  ),
)("%s for edit %#", async (expected, change) => {
  const { dir, file, roots } = await stampedRun();
  editJson(file, (anchor) => Object.assign(anchor, change));
  expect(await verdicts("originality", dir, { roots })).toEqual([expected, ...UNANCHORED]);
});

test("another run's proofs fail under this run's head, with no root at all", async () => {
  const [own, other, { urls }] = await Promise.all([recordRun("a"), recordRun("b"), services()]);
  await anchor(other.dir, { ...urls, calendars: [urls.calendar] });
  cpSync(join(other.dir, "anchors"), join(own.dir, "anchors"), { recursive: true });
  for (const n of [1, 2, 3, 4]) {
    editJson(join(own.dir, `anchors/${n}.json`), (anchor) => Object.assign(anchor, { chain_head: own.head }));
  }
  expect(await verdicts("originality", own.dir)).toEqual([...Array(4).fill("FAIL anchor-other-head"), ...UNANCHORED]);
});

describe("through the ledger", () => {
  async function threeBatches() {
    const [store, standIns] = [tempDir(), await services()];
    for (const [id, time] of [["a"], ["b", "2081-01-01"], ["c", "2082-01-01"]]) {
      await recordRun(id, store, id);
      await seal(store);
      standIns.tsa.now = () => Date.parse(time!);
      if (time) await anchor(store, { tsa: standIns.urls.tsa });
    }
    return { store, roots: standIns.roots };
  }

  test("a run is bounded by the earliest anchored batch from its own on", async () => {
    const { store, roots } = await threeBatches();
    const year = async (id: string) =>
      /by (\d+)/.exec((await rowsOf("originality", join(store, id), { roots }))[0]!.detail)?.[1];
    expect(await Promise.all(["a", "b", "c"].map(year))).toEqual(["2081", "2081", "2082"]);
    expect(await verdicts("originality", join(store, "a"))).toEqual(["NOT-RUN anchor-untrusted", ...UNANCHORED]);
    expect((await verify(store, { roots, require: ["anchored"] })).summary.result).toBe("PASS");
  });

  test("an earlier batch's anchor does not bound a later run", async () => {
    const { store, roots } = await threeBatches();
    const [second, third] = [2, 3].map((n) => join(store, `_ledger/0000000${n}/anchors/1.json`)) as [string, string];
    editJson(third, (anchor) => Object.assign(anchor, readJson(second), { chain_head: anchor.chain_head }));
    expect(await verdicts("originality", join(store, "c"), { roots })).toEqual([
      "FAIL anchor-other-head",
      ...UNANCHORED,
    ]);
    rmSync(third);
    expect(await verdicts("originality", join(store, "c"), { roots })).toEqual(UNANCHORED);
  });

  slowTest("a batch's anchor is not read again for each run", async () => {
    const [store, { urls, roots }] = [tempDir(), await services()];
    for (let n = 0; n < 20; n++) await recordRun(n, store);
    await seal(store);
    await anchor(store, { tsa: urls.tsa });
    const folder = folderReader(store);
    const reads: string[] = [];
    const read: Reader["read"] = (path, limit) => {
      reads.push(path);
      return folder.read(path, limit);
    };
    expect((await verify({ ...folder, read }, { roots, require: ["anchored"] })).summary.result).toBe("PASS");
    expect(reads.filter((path) => /^_ledger.*anchors/.test(path)).length).toBeLessThanOrEqual(2);
  });
});
