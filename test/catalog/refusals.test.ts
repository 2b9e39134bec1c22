import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chooseRuns } from "../../src/catalog/index.js";
import { exportRuns, writeReport } from "../../src/entry/audit.js";
import { seal } from "../../src/entry/store.js";
import { tempDir } from "../support/project.js";
import { record } from "./support.js";

function atMostTwo(runs: number) {
  if (runs > 2) throw new Error(`${runs} are too many`);
}

test("a search that finds too many runs ends, by the catalog alone where there is one", async () => {
  const store = tempDir();
  for (const id of ["a", "b", "c", "d"]) await record(store, id, undefined, { tags: { team: "x", user: id } });
  const choose = (tags) => chooseRuns([store], { tags }, atMostTwo);
  await expect(choose({ team: "x" })).rejects.toThrow("3 are too many");
  await seal(store);
  expect((await choose({ user: "b" })).ids).toEqual(["b"]);
  // A run that was opened would now be in doubt, and not count.
  for (const id of ["a", "b", "c", "d"]) writeFileSync(join(store, id, "MANIFEST.json"), "damaged");
  await expect(choose({ team: "x" })).rejects.toThrow("4 are too many");
});

test("a bad output or store of ingests is refused before the runs are looked for", async () => {
  const home = tempDir();
  const noStore = [join(home, "no-store")];
  for (const write of [exportRuns, writeReport]) {
    await expect(write(noStore, { out: join(home, "no/file") })).rejects.toThrow("cannot be written");
    const options = { out: join(home, "file"), sources: join(home, "no-ingests") };
    await expect(write(noStore, options)).rejects.toThrow("no-ingests");
  }
  expect(readdirSync(home)).toEqual([]);
});
