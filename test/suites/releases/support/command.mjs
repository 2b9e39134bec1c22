import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";

/** Runs the installed command through a shell, checks its exit code, and gives what it printed. */
export function stagewire(line, exitCode = 0) {
  const { status, stdout, stderr } = spawnSync(`stagewire ${line}`, { shell: true, encoding: "utf8" });
  assert.equal(status, exitCode, `stagewire ${line} exited with ${status}\n${stdout}${stderr}`);
  return stdout;
}

export const json = (line, exitCode) => JSON.parse(stagewire(`${line} --json`, exitCode));

/** A later release may add members, so only the presence of these is checked. */
export function hasMembers(object, names) {
  for (const name of names.split(" ")) assert.ok(name in object, `${JSON.stringify(object)} lacks ${name}`);
}
