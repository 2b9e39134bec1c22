import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir, totalmem, type } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { Processes } from "./processes.js";
import { startServer } from "./server.js";
import { table } from "./table.js";

// Those that leave the disk busy come last.
const SECTIONS = ["rag", "agent", "flag", "long", "replay", "verify", "commands", "catalog"];

const { values: flags, positionals } = parseArgs({
  options: { quick: { type: "boolean" }, profile: { type: "string" } },
  allowPositionals: true,
});
const unknown = positionals.find((name) => !SECTIONS.includes(name));
if (unknown) {
  console.error(`There is no section "${unknown}". Choose from: ${SECTIONS.join(", ")}.`);
  process.exit(2);
}

const scratch = mkdtempSync(join(tmpdir(), "stagewire-bench-"));
// Only at the end: for a while after many files are removed, ext4 can be several times slower to make new ones.
process.on("exit", () => execFileSync("rm", ["-rf", scratch]));
process.on("SIGINT", () => process.exit(130));

console.log(
  `Node ${process.version}, ${type()} ${process.arch}, ${availableParallelism()} × ${cpus()[0]?.model},`,
  `${Math.round(totalmem() / 2 ** 30)} GiB; load ${loadavg()[0].toFixed(1)} at the start; files in ${tmpdir()}`,
);
if (flags.quick) console.log("Quick mode checks the benchmark itself. Its figures mean nothing.");

const server = await startServer();
for (const name of positionals.length > 0 ? positionals : SECTIONS) {
  const dir = join(scratch, name);
  mkdirSync(dir, { recursive: true });
  const processes = new Processes({ dir, origin: server.origin, profile: flags.profile && resolve(flags.profile) });
  const { default: measure } = await import(`./sections/${name}.js`);
  console.log(`\n## ${name}`);
  await measure({
    dir,
    server,
    processes,
    size: (full, quick) => (flags.quick ? quick : full),
    show: (title, rows) => console.log(`\n${title}\n\n${table(rows)}`),
  });
  await processes.stop();
  if (!flags.quick) execFileSync("sync");
}
server.close();
