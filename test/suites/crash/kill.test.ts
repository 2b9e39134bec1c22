import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, it } from "vitest";
import { verify } from "../../../src/entry/verify.js";
import { recover } from "../../../src/manage/recover.js";
import { locateRun } from "../../../src/read/locate.js";
import { recordFiles } from "../../../src/read/run.js";
import { tarOf } from "../../files/tar.js";
import { inspect } from "../../record/support.js";
import { exec, tempDir } from "../../support/project.js";

async function killAfter(store: string, form: string, ms: number) {
  const victim = spawn(process.execPath, [`${import.meta.dirname}/victim.js`, store, form], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  let said = "";
  victim.stdout.on("data", (data) => {
    said += data;
  });
  await once(victim.stdout, "data");
  await sleep(ms);
  victim.kill("SIGKILL");
  await once(victim, "close");
  return said.split("\n");
}

async function passesOnetrace(dir: string, form: string) {
  const folder = form === "packed" ? tempDir() : dir;
  if (form === "packed") {
    writeFileSync(`${folder}/run.tar`, tarOf(dir));
    await exec("tar", ["-xf", "run.tar"], { cwd: folder });
  }
  return (await exec("onetrace-verify", ["--require-artifacts", `${folder}/MANIFEST.json`])).code === 0;
}

it.each(["folder", "packed"])("loses no finished stage of a %s run in 100 kills at random moments", async (form) => {
  const base = tempDir();
  let recoveries = 0;
  for (const [kill, ms] of fc.sample(fc.noBias(fc.integer({ min: 0, max: 60 })), { seed: 5, numRuns: 100 }).entries()) {
    const store = `${base}/${kill}`;
    const said = await killAfter(store, form, ms);
    for (const id of new Set(readdirSync(store).map((name) => name.replace(/\..*/, "")))) {
      const dir = `${store}/${id}`;
      const finished = said.filter((line) => line.startsWith(`${id} finished`)).length;
      const before = (await verify(dir)).summary.result;
      const onDisk = await locateRun(dir).then(
        ({ files }) => recordFiles(files),
        () => undefined,
      );
      // Killed while the run was being made: nothing had begun.
      if (onDisk === undefined) {
        expect(said).not.toContain(`${id} opened`);
        continue;
      }
      const { state, records } = await recover(dir);
      expect(records).toBe(onDisk.length);
      if (state === "recovered") {
        expect(before).toBe("NOT-RUN");
        if (++recoveries % 20 === 1) expect(await passesOnetrace(dir, form)).toBe(true);
      }
      if (form === "packed")
        expect(readdirSync(store).filter((name) => name.startsWith(`${id}.`))).toEqual([`${id}.tar.br`]);
      const recorded = await inspect(dir);
      for (let n = 1; n <= finished; n++) expect((await recorded.read(n === 1 ? "work" : `work#${n}`)).n).toBe(n);
      expect(recorded.nodes.filter((node) => node.startsWith("work")).length).toBeLessThanOrEqual(finished + 1);
      expect(recorded.record(recorded.nodes.at(-1)!).coverage.completeness).toBe(
        state === "closed" ? "complete" : "incomplete",
      );
      if (said.includes(`${id} opened`) && !recorded.nodes.includes("stream")) {
        expect(recorded.manifest.gaps?.map(({ node }) => node)).toContain("stream");
      }
    }
  }
  expect(recoveries).toBeGreaterThan(50);
});
