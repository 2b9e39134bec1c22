// Usage: node scripts/surface/main.js [--write]
// Fails if docs/surface is stale, or if anything that a committed report has listed is gone or changed.
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { brokenPromises, FOLDER, staleFiles } from "./check.js";
import { report } from "./report.js";

const root = resolve(import.meta.dirname, "../..");
const { write } = parseArgs({ options: { write: { type: "boolean" } } }).values;
const files = await report(root);

if (write) {
  mkdirSync(join(root, FOLDER), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(root, FOLDER, name), text);
}
const stale = staleFiles(root, files);
const broken = brokenPromises(root, files);
for (const name of stale) console.error(`${FOLDER}/${name} is stale. Run: node scripts/surface/main.js --write`);
for (const { fact, commit } of broken) console.error(`Removed or changed since ${commit}: ${fact}`);
if (broken.length > 0) console.error("The surface only grows. Put these back, and add the new beside them.");
if (stale.length + broken.length > 0) process.exitCode = 1;
else console.log(`${FOLDER} is current, and keeps all that it has ever listed.`);
