import { cpSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { erase, seal } from "../../../src/entry/store.js";
import { canonicalize } from "../../../src/format/canonical.js";
import { digest } from "../../../src/format/digest.js";
import { prover } from "../../../src/ledger/proofs.js";
import { openStore } from "../../../src/read/locate.js";
import { checkMembership } from "../../../src/verify/ledger/membership.js";
import { verify } from "../../../src/verify/verify.js";
import { edit, failures, numbered, storeOf } from "../../manage/support.js";
import { tempDir } from "../../support/project.js";

const leaves = (ids: string[]) => ({ runs: ids.map((id) => ({ id, head: digest(id) })), tombstones: [] });
const codes = ({ rows }: { rows: { result: string; code?: string }[] }) => rows.map((row) => row.code ?? row.result);

test("every leaf of every small batch proves itself, and no other run", async () => {
  const store = await openStore(tempDir());
  let batch;
  for (let size = 1; size <= 9; size++) {
    batch = (await store.ledger.append(leaves(numbered(size))))!;
    for (const [index, run] of batch.runs.entries()) {
      const proof = prover(batch)(index);
      expect(codes(await checkMembership({ proof, ...run, store }))).toEqual(["PASS", "PASS"]);
      for (const other of [{ id: "other" }, { head: digest("other") }]) {
        expect(codes(await checkMembership({ proof, ...run, ...other, store }))).toEqual(["inclusion-invalid"]);
      }
    }
  }
});

test("no member of a proof can change", async () => {
  const store = await openStore(tempDir());
  const batch = (await store.ledger.append(leaves(numbered(5))))!;
  const changes: [(proof: any) => unknown, string][] = [
    [(proof) => proof.path.pop(), "inclusion-invalid"],
    [(proof) => proof.path.push(digest("x")), "inclusion-invalid"],
    [(proof) => proof.path.reverse(), "inclusion-invalid"],
    [(proof) => Object.assign(proof, { index: "3" }), "inclusion-invalid"],
    [(proof) => Object.assign(proof, { index: "02" }), "inclusion-invalid"],
    [(proof) => Object.assign(proof, { extra: "" }), "inclusion-invalid"],
    [(proof) => Object.assign(proof.batch, { root: digest("x") }), "inclusion-invalid"],
    [(proof) => Object.assign(proof.batch, { leaves: "4" }), "inclusion-invalid"],
    // The path fits a tree of six as well. Only the batch's digest tells them apart.
    [(proof) => Object.assign(proof.batch, { leaves: "6" }), "batch-altered"],
    [(proof) => Object.assign(proof.batch, { time: "2001-01-01T00:00:00.000Z" }), "batch-altered"],
    [(proof) => Object.assign(proof.batch, { number: "2" }), "batch-missing"],
    [(proof) => Object.assign(proof, { format: "stagewire-inclusion/2" }), "ledger-version"],
  ];
  for (const [change, code] of changes) {
    const proof = JSON.parse(Buffer.from(prover(batch)(2)).toString());
    change(proof);
    const membership = await checkMembership({ proof: canonicalize(proof), ...batch.runs[2], store });
    expect([codes(membership).at(-1), membership.coveredBy], String(change)).toEqual([code, []]);
  }
});

test("a run is covered by its batch and by later anchored ones, as far as the links hold", async () => {
  const dir = tempDir();
  const store = await openStore(dir);
  const batches = [];
  for (const id of numbered(5)) batches.push((await store.ledger.append(leaves([id])))!);
  for (const index of [0, 2, 4]) mkdirSync(join(dir, batches[index].folder, "anchors"));
  const run = { proof: prover(batches[1])(0), ...batches[1].runs[0] };
  const covering = async () =>
    (await checkMembership({ ...run, store: await openStore(dir) })).coveredBy.map((batch) => batch.digest);
  expect(await covering()).toEqual([1, 2, 4].map((index) => batches[index].digest));
  edit(join(dir, batches[3].folder, "BATCH.json"), (text) => text.replace(/"time":"\d{4}/, '"time":"2001'));
  expect(await covering()).toEqual([1, 2].map((index) => batches[index].digest));
});

test("a sealed or erased run is checked alone, and says that the ledger was not there", async () => {
  const [dir, elsewhere] = [await storeOf("a", "b", "c"), tempDir()];
  const { head } = await seal(dir);
  await erase(dir, { ids: ["c"], reason: "asked" });
  for (const id of ["b", "c"]) cpSync(join(dir, id), join(elsewhere, id), { recursive: true });
  const report = await verify(join(elsewhere, "b"));
  expect(report.summary.result).toBe("PASS");
  expect(report.rows.filter(({ name }) => name === "inclusion" || name === "ledger")).toMatchObject([
    { result: "PASS", detail: `the run is leaf 2 of 3 in batch 1, whose digest is ${head}` },
    { result: "NOT-RUN", code: "ledger-absent" },
  ]);
  expect(codes(await verify(join(elsewhere, "c")))).toEqual(["run-erased", "ledger-absent"]);
});

test("in its store, one run fails on another's proof or on a removed batch", async () => {
  const dir = await storeOf("a", "b");
  await seal(dir);
  const { proof } = JSON.parse(readFileSync(join(dir, "a/anchors/1.json"), "utf8"));
  edit(join(dir, "b/anchors/1.json"), (text) => JSON.stringify({ ...JSON.parse(text), proof }));
  expect(failures(await verify(join(dir, "b")))).toEqual(["inclusion-invalid"]);
  rmSync(join(dir, "_ledger/00000001"), { recursive: true });
  expect(failures(await verify(join(dir, "a")))).toEqual(["batch-missing"]);
});
