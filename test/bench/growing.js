// Recording and sealing that many runs would take too long. So the real runs' rows are repeated, with new ids, heads,
// times, users and counts, and each gets an empty archive. The commands list those, and have no cause to open one.
import { createHash } from "node:crypto";
import { linkSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { ulid } from "ulid";
import { here } from "./processes.js";

const DAY = 86_400_000;

/** The catalog's own functions, which the package does not export. They are built in `dir`. */
async function catalogFunctions(dir) {
  const files = ["read/locate", "catalog/contents", "catalog/part", "catalog/lineage-rows"];
  symlinkSync(here("../../node_modules"), join(dir, "node_modules"));
  const outfile = join(dir, "catalog.mjs");
  await build({
    stdin: { contents: files.map((file) => `export * from "./${file}.ts";`).join("\n"), resolveDir: here("../../src") },
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
    outfile,
  });
  return import(outfile);
}

/** Adds `count` runs. Returns the catalog's size in bytes. */
export async function grow(dir, location, count) {
  const { openStore, readContents, writeContents, writeParts, PartReader, sizeOf, FULL_ROWS } =
    await catalogFunctions(dir);
  const store = await openStore(location);
  const { version, contents } = await readContents(store);
  const parts = contents.parts.filter(({ files }) => files.documents);
  const ofQueries = contents.parts.filter((part) => !parts.includes(part));
  const real = (await Promise.all(ofQueries.map((part) => new PartReader(store.files, part).everything()))).flat();
  const [model] = real;
  // As merging leaves them.
  const runsInPart = Math.ceil(FULL_ROWS / sizeOf(model));
  for (let first = 0; first < count; first += runsInPart) {
    const runs = Array.from({ length: Math.min(runsInPart, count - first) }, (_, n) => madeUp(model, first + n, count));
    // Links take no inode of their own.
    const empty = join(location, `${runs[0].run.id}.tar.br`);
    writeFileSync(empty, "");
    for (const { run } of runs.slice(1)) linkSync(empty, join(location, `${run.id}.tar.br`));
    // The runs that are looked for lie in every part.
    const share = real.splice(0, Math.ceil((real.length * runs.length) / (count - first)));
    const mixed = share.reduce((all, run, n) => all.toSpliced((n * runs.length) / share.length, 0, run), runs);
    parts.push(...(await writeParts(store.files, version + 1, mixed)));
  }
  await writeContents(store.files, version + 1, { ...contents, parts });
  return (await store.files.walk("_catalog")).reduce((sum, { bytes }) => sum + bytes, 0);
}

function madeUp({ run, stages, calls, uses, tracing }, n, count) {
  const started = run.started - (run.started % DAY) + Math.floor((DAY * n) / count);
  const [id, between] = [ulid(started, Math.random), (most) => 1 + Math.floor(Math.random() * most)];
  const times = () => ({ started: started + between(50), ended: started + between(5000) });
  const tags = JSON.stringify({ tenant: `tenant-${n % 50}`, user: `other-${between(100_000)}` });
  const head = `sha256:${createHash("sha256").update(id).digest("hex")}`;
  const model = ["gpt-4o", "gpt-4o-mini", "claude-sonnet-4-5"][n % 3];
  const counts = { input_tokens: between(8000), output_tokens: between(800) };
  return {
    run: { ...run, id, head, tags, ...times(), started },
    stages: stages.map((row) => ({ ...row, run_id: id, ...times() })),
    calls: calls.map((row) => ({ ...row, run_id: id, model, requested_model: model, ...times(), ...counts })),
    uses: uses?.map((row) => ({ ...row, run_id: id })),
    tracing,
  };
}
