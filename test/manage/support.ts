import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { setTimeout } from "node:timers/promises";
import { run, stage } from "../../src/entry/record.js";
import { digestBytes } from "../../src/format/digest.js";
import { openStore } from "../../src/read/locate.js";
import { verifyStore } from "../../src/verify/ledger/store.js";
import { cli, tempDir } from "../support/project.js";

const shout = stage("shout", (text: string) => `${text.toUpperCase()}!`);

/** Records a closed run of one stage. */
export async function record(dir: string, id: string, input = `private text of ${id}`) {
  return (await run({ dir, id, input, stages: [shout] }, shout)).closed;
}

export async function storeOf(...ids: string[]) {
  const dir = tempDir();
  for (const id of ids) await record(dir, id);
  return dir;
}

/** Of a run that `record` made. */
export const endOf = (dir: string, id: string) =>
  JSON.parse(readFileSync(join(dir, id, "receipts", readdirSync(join(dir, id, "receipts"))[0]), "utf8")).time.ended;

export const numbered = (count: number) => Array.from({ length: count }, (_, n) => `run-${String(n).padStart(4, "0")}`);

export const check = async (location: string, options = {}) =>
  verifyStore(await openStore(location, { writable: true }), options);

type Rows = { rows: { result: string; code?: string; run?: string }[] };

/** Each FAIL as `code`, or `code run`. */
export const failures = ({ rows }: Rows) =>
  rows.filter(({ result }) => result === "FAIL").map(({ code, run }) => [code, run].filter(Boolean).join(" "));

export const runsWith = ({ rows }: Rows, code: string) => rows.filter((row) => row.code === code).map(({ run }) => run);

/** The digest of every file below a folder. */
export function snapshot(dir: string) {
  const entries = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const files = entries.map((entry) => join(entry.parentPath, entry.name)).sort();
  return Object.fromEntries(files.map((file) => [relative(dir, file), digestBytes(readFileSync(file))]));
}

export function edit(file: string, change: (text: string) => string) {
  writeFileSync(file, change(readFileSync(file, "utf8")));
}

/** Starts the command, and kills it as soon as `ready` holds. */
export async function killWhen(ready: () => boolean, ...args: string[]) {
  const child = spawn(process.execPath, [cli, ...args], { stdio: "ignore" });
  const exited = once(child, "exit");
  while (!ready() && child.exitCode === null) await setTimeout(1);
  child.kill("SIGKILL");
  await exited;
}
