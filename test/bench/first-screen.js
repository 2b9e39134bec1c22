import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { CLI } from "./processes.js";

/** Milliseconds from starting `stagewire ui` until its page and the newest runs have arrived. No browser draws them. */
export async function timeFirstScreen(store, realRuns) {
  const started = performance.now();
  const child = spawn(process.execPath, [CLI, "ui", store], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    const [printed] = await once(child.stdout, "data");
    const address = new URL(String(printed).split("\n")[0]);
    await (await fetch(address)).text();
    const { runs } = await (await fetch(new URL(`/api/runs${address.search}`, address))).json();
    // In quick mode, the page is longer than the real runs.
    const real = runs.slice(0, realRuns);
    assert.ok(real.length > 0 && real.every(({ state, problems }) => state === "sealed" && problems.length === 0));
    return { wall: performance.now() - started };
  } finally {
    child.kill();
  }
}
