// The line for cron that docs/sealing.md gives, night after night.
import { appendFileSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verify } from "../../src/entry/verify.js";
import { failures } from "../manage/support.js";
import { root, stagewire, tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { setClock } from "../verify/policy/support.js";
import { listedKey, recordRun, services } from "./support.js";

const LINE = /^stagewire seal runs; .*$/m.exec(readFileSync(join(root, "docs/sealing.md"), "utf8"))[0];
// Encoded, as the recorder would cut it otherwise.
const CREDENTIAL = btoa(`the token is ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"} for now`);

function damage(run: string) {
  const [folder] = readdirSync(join(run, "artifacts"));
  appendFileSync(join(run, "artifacts", folder, readdirSync(join(run, "artifacts", folder))[0]), "!");
}

slowTest(
  "over a month it anchors past addresses and broken runs, and stops at a credential",
  async () => {
    const [store, { urls, roots }] = [tempDir(), await services()];
    const words = { runs: store, '"$TSA_URL"': urls.tsa };
    const [sealing, anchoring] = LINE.split("; ").map((command) =>
      command
        .split(" ")
        .slice(1)
        .map((word) => words[word] ?? word),
    );
    const said: string[] = [];
    const stopped: number[] = [];
    for (let day = 1; day <= 30; day++) {
      setClock(Date.UTC(2026, 8, day, 12));
      const { dir } = await recordRun(day === 20 ? CREDENTIAL : `From kim.${day}@example.org`, store, `day-${day}`);
      if (day === 5) damage(dir);
      if (day === 8) rmSync(join(dir, "MANIFEST.json"));
      if (day === 22) await stagewire("erase", join(store, "day-20"), "--reason", "it held a token");
      setClock(Date.UTC(2026, 8, day, 23));
      const sealed = await stagewire(...sealing);
      if (day === 12) damage(dir);
      const anchored = await stagewire(...anchoring);
      said[day] = sealed.stdout + anchored.stdout;
      if (!/^ {2}(added|present) /m.test(anchored.stdout)) stopped.push(day);
    }

    expect(stopped).toEqual([20, 21]);
    expect(said[1]).toContain("1 accepted (email: 1)");
    expect(said[12]).toMatch(/NOT VERIFIED +Run day-12 does not verify/);
    expect(said[20]).toMatch(/SECRET.*\n +day-20\//);
    expect(said[30]).toMatch(/unclosed run:\n +day-8\n.*\n +day-5: /);
    const report = await verify(store, { roots, policy: { maxWindow: "24h" } });
    expect(failures(report).sort()).toEqual([
      "artifact-changed day-12",
      "artifact-changed day-5",
      "policy-maxWindow day-21",
    ]);
    expect(report.totals).toMatchObject({ present: 29, erased: 1, unanchored: 2, worst_window: { run: "day-21" } });
  },
  120_000,
);

test("a store is signed, but for a run that is open, broken or not the one that was sealed", async () => {
  const [store, key] = [tempDir(), await listedKey()];
  for (const id of ["a", "b", "broken", "swapped"]) await recordRun(id, store, id);
  await stagewire("seal", store);
  damage(join(store, "broken"));
  rmSync(join(store, "swapped"), { recursive: true });
  for (const id of ["swapped", "open"]) await recordRun("a better story", store, id);
  rmSync(join(store, "open/MANIFEST.json"));

  const { code, stdout, stderr } = await stagewire("sign", store, "--key", key.file);
  expect([code, stdout]).toEqual([2, `Signed 2 runs with key ${key.key_id}.\n`]);
  expect(stderr).toMatch(/Run broken does not verify.*\n.*Run swapped is not the run that was sealed/);
  const { runs } = await verify(store, { roots: key.roots() });
  expect(runs.flatMap(({ id, authorship }) => (authorship === "PASS" ? id : []))).toEqual(["a", "b"]);
  expect((await stagewire("sign", store, "--key", key.file)).stdout).toContain("2 had its signature already");
});

test("review's JSON names every file of a finding", async () => {
  const store = tempDir();
  for (let n = 0; n < 8; n++) await recordRun("From kim@example.org", store);
  const [{ files, places }] = JSON.parse((await stagewire("review", store, "--json")).stdout).findings;
  expect([files, places.length]).toEqual([8, 8]);
});
