import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { run } from "../../src/entry/record.js";
import { verify } from "../../src/entry/verify.js";
import { readValue } from "../../src/read/content.js";
import { locateRun } from "../../src/read/locate.js";
import { readRun } from "../../src/read/run.js";
import { tempDir } from "../support/project.js";

export const PINNED = { id: "tool", version: "1.0.0" };

/** A closed run, which must verify, opened for assertions. */
export async function inspect(dir: string) {
  const report = await verify(dir, { require: [] });
  expect(report.rows.filter((row) => row.result === "FAIL")).toEqual([]);
  expect(report.summary.result).toBe("PASS");
  const stored = await readRun((await locateRun(dir)).files);
  const find = (node: string) =>
    stored.records.find((each) => each.node === node) ?? expect.fail(`no record of ${node}`);
  return {
    dir,
    report,
    manifest: stored.manifest!,
    nodes: stored.records.map(({ node }) => node),
    record: (node: string): any => find(node).record,
    entry(node: string, name: string): any {
      const { inputs, outputs } = find(node).record;
      return [...outputs, ...inputs].find((entry) => entry.name === name);
    },
    read(node: string, name = "result"): Promise<any> {
      return readValue(stored, find(node), this.entry(node, name) ?? expect.fail(`${node} has no ${name}`));
    },
  };
}

/** Runs `fn` to its close in a new store. What it throws is returned as `thrown`. */
export async function record(fn: (input: any) => unknown, options: object = {}) {
  const dir = tempDir();
  let closing: Promise<any>;
  const outcome: { value?: any; thrown?: any } = await new Promise((settled) => {
    closing = new Promise((onClose) => {
      run({ dir, onClose, ...options }, fn).then(
        ({ value }) => settled({ value }),
        (thrown) => settled({ thrown }),
      );
    });
  });
  const closed = await closing!;
  return { ...outcome, closed, ...(await inspect(closed.dir)) };
}

/** Every stored byte of a run, as one Latin-1 text. */
export function allBytes(dir: string) {
  return readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => `${entry.name}\n${readFileSync(join(entry.parentPath, entry.name), "latin1")}`)
    .join("\n");
}

export function recordsOnDisk(dir: string) {
  return readdirSync(join(dir, "receipts"));
}

/** Collects the process's warnings from now until the test ends. */
export function warnings() {
  const seen: any[] = [];
  const others = process.listeners("warning");
  process.removeAllListeners("warning").on("warning", (warning) => seen.push(warning));
  onTestFinished(() => {
    process.removeAllListeners("warning");
    for (const listener of others) process.on("warning", listener);
  });
  return async () => {
    await new Promise(setImmediate);
    return seen;
  };
}

let canaries = 0;

/** A key that the process has never seen. */
export const canary = () => `sk-canary-${++canaries}-${process.pid}-Zq7x9Lm2`;
