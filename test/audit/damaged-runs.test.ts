// What the commands say of runs that were replaced or broken.
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { keygen } from "../../src/entry/anchor.js";
import { listRuns } from "../../src/entry/audit.js";
import { storeReader } from "../../src/entry/store.js";
import { verify } from "../../src/entry/verify.js";
import { stagewire } from "../support/project.js";
import { codesOf, recordRuns, sealedStore } from "./pack/fixtures.js";

test("a sealed run that was replaced fails alone, as it does in its store", async () => {
  const { store, ingest } = await sealedStore(2);
  const dir = join(store, "run-1");
  async function failures() {
    const alone = codesOf(await verify(dir));
    expect(codesOf(await verify(await storeReader(store)))).toEqual(alone);
    return alone;
  }
  expect(await failures()).toEqual([]);
  rmSync(join(dir, "anchors"), { recursive: true });
  expect([await failures(), codesOf(await verify(dir), "NOT-RUN")]).toEqual([
    [],
    expect.arrayContaining(["inclusion-missing"]),
  ]);
  rmSync(dir, { recursive: true });
  await recordRuns(store, ["run-1", "new"], ingest);
  expect(await failures()).toEqual(["run-rewritten"]);
  expect(codesOf(await verify(join(store, "new")), "NOT-RUN")).toContain("run-unsealed");
  rmSync(join(dir, "MANIFEST.json"));
  expect(await failures()).toEqual(["run-deleted"]);
  rmSync(dir, { recursive: true });
  cpSync(join(store, "run-2"), dir, { recursive: true });
  expect(await failures()).toEqual(["run-rewritten"]);
  rmSync(join(store, "_ledger"), { recursive: true });
  expect(codesOf(await verify(join(store, "new")), "NOT-RUN")).not.toContain("run-unsealed");
});

test.each([
  ["MANIFEST.json", "null", "in its manifest, format is absent; it must be stage-receipt-chain/0.N"],
  ["receipts/01-answer.json", "[]", "receipts/01-answer.json: format is absent; it must be stage-receipt/0.N"],
])("ls names a malformed %s", async (file, text, note) => {
  const { store } = await sealedStore(1);
  writeFileSync(join(store, "run-1", file), text);
  expect(await listRuns(store, { state: "unreadable" })).toMatchObject([{ id: "run-1", note }]);
});

test("verify names a missing file once", async () => {
  const { store } = await sealedStore(1);
  rmSync(join(store, "run-1/artifacts/01-answer/result"));
  const { stdout } = await stagewire("verify", join(store, "run-1"));
  expect(stdout).toContain("artifacts: artifacts/01-answer/result: it is missing [missing-file]");
});

test("sign goes on after a run that it refuses", async () => {
  const { home, store } = await sealedStore(2);
  const { file } = await keygen(join(home, "key.pem"));
  rmSync(join(store, "run-1/MANIFEST.json"));
  const runs = ["_ledger", "run-1", "run-2"].map((name) => join(store, name));
  const { code, stdout, stderr } = await stagewire("sign", ...runs, "--key", file, "--json");
  expect(code).toBe(2);
  expect(JSON.parse(stdout)).toMatchObject({
    signatures: [{ run: "run-2" }],
    failed: [{ run: runs[0] }, { run: runs[1] }],
  });
  expect(stderr).toMatch(/is no run .*\n.*is not closed/);
});
