// A report or a pack that is written while runs are erased must not show them as tampered with.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exportRuns, writeReport } from "../../src/audit/index.js";
import { erase, seal } from "../../src/entry/store.js";
import { verify } from "../../src/entry/verify.js";
import { within } from "../../src/files/index.js";
import { embeddedReader } from "../../src/view/report/embedded.js";
import { failures, numbered, runsWith, storeOf } from "../manage/support.js";
import { cli, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";

const ids = numbered(20);
const last = ids[19];

function embeddedIn(page: string) {
  return embeddedReader(JSON.parse(/id="evidence">(.*?)<\/script>/.exec(readFileSync(page, "utf8"))[1]));
}

/** Options that erase the last run once the first file has been read. */
function erasingMidway(dir: string, name: string) {
  let isErased = false;
  function onProgress() {
    if (!isErased) execFileSync(process.execPath, [cli, "erase", join(dir, last), "--reason", "on request"]);
    isErased = true;
  }
  return { out: join(tempDir(), name), onProgress };
}

async function sealedStore() {
  const dir = await storeOf(...ids);
  await seal(dir);
  return dir;
}

test("a store's report shows a run that is erased under it as erased", async () => {
  const dir = await sealedStore();
  const { out } = await writeReport([dir], erasingMidway(dir, "report.html"));
  const report = await verify(embeddedIn(out));
  expect([failures(report), runsWith(report, "run-erased")]).toEqual([[], [last]]);
});

slowTest("a report of named runs shows one that is erased under it as erased", async () => {
  const dir = await sealedStore();
  const paths = ids.map((id) => join(dir, id));
  const { out } = await writeReport(paths, erasingMidway(dir, "report.html"));
  const { rows } = await verify(within(embeddedIn(out), last));
  expect(rows.map(({ code }) => code)).toEqual(["run-erased", "ledger-absent"]);
});

slowTest("an export shows a run that is erased under it as erased", async () => {
  const dir = await sealedStore();
  const paths = ids.map((id) => join(dir, id));
  const { out, runs } = await exportRuns(paths, erasingMidway(dir, "export.zip"));
  expect([runs.at(-1).state, failures(await verify(out))]).toEqual(["erased", []]);
});

test("a report leaves out what an eraser is about to remove, and fails what no eraser is at", async () => {
  const [dir, backup] = [await sealedStore(), tempDir()];
  cpSync(join(dir, last), backup, { recursive: true });
  await erase(dir, { ids: [last], reason: "on request" });
  cpSync(backup, join(dir, last), { recursive: true });
  const page = async () => embeddedIn((await writeReport([dir], { out: join(tempDir(), "report.html") })).out);
  expect(failures(await verify(await page()))).toEqual([`erasure-unfinished ${last}`]);

  writeFileSync(join(dir, "_ledger", `erasing-${Date.now()}-a`), "");
  const files = await page();
  expect([failures(await verify(files)), await files.list(last)]).toEqual([[], undefined]);
});
