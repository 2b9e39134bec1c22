import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listRuns } from "../../../src/entry/audit.js";
import { erase, seal } from "../../../src/entry/store.js";
import { check, edit, failures, numbered, record, storeOf } from "../../manage/support.js";
import { corpus, exec, skipWithoutCorpus, tempDir } from "../../support/project.js";

const onetrace = (dir: string) => exec("onetrace-verify", [dir, "--require-artifacts"]);

test("a program written from the docs checks the batches, the proofs and the tombstones", async () => {
  const dir = await storeOf(...numbered(11));
  await seal(dir);
  await erase(dir, { ids: numbered(3), reason: 'Löschantrag "7" 🗑' });
  await record(dir, "later");
  const { head } = await seal(dir);
  const python = () => exec("python", [join(import.meta.dirname, "check_ledger.py"), dir]);
  expect(await python()).toEqual({ code: 0, stdout: `12 ${head}\n`, stderr: "" });
  edit(join(dir, "run-0000/ERASED.json"), (text) => text.replace('"index":"0"', '"index":"1"'));
  expect((await python()).code).toBe(1);
});

test("onetrace-verify passes a run that holds its inclusion proof", async () => {
  const dir = await storeOf("a", "b", "c");
  await seal(dir);
  const { code, stdout } = await onetrace(join(dir, "b"));
  expect([code, stdout]).toEqual([0, expect.stringContaining("stagewire-batch")]);
});

test("another writer's run is listed and sealed, and still passes its own verifier", async (context) => {
  skipWithoutCorpus(context);
  const [source, dir] = [join(corpus, "onetrace/quickstart-0.2"), tempDir()];
  const id = JSON.parse(readFileSync(join(source, "MANIFEST.json"), "utf8")).run_id;
  cpSync(source, join(dir, id), { recursive: true });
  expect(await seal(dir)).toMatchObject({ batches: [{ runs: 1 }], broken: [] });
  expect(await listRuns(dir)).toMatchObject([{ id, state: "sealed", outcome: "ok" }]);
  expect(failures(await check(dir))).toEqual([]);
  expect((await onetrace(join(dir, id))).code).toBe(0);
});
