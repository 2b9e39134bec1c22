import { chmodSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { run, stage } from "../../src/entry/record.js";
import { seal } from "../../src/entry/store.js";
import { tempDir } from "../support/project.js";

const blocks = stage("blocks", function* () {
  for (let n = 0; n < 3; n++) yield Buffer.alloc(2 ** 19, "a");
});

/** The modes of all that lies in a store, while its runs are open and after they are sealed. */
async function modesAfterUse(store) {
  const modes = new Set();
  const look = () => {
    for (const name of readdirSync(store, { recursive: true })) modes.add(statSync(join(store, name)).mode & 0o777);
  };
  for (const packed of [false, true]) {
    await (await run({ dir: store, packed, input: "a question" }, () => look([...blocks()]))).closed;
    await seal(store);
    look();
  }
  return modes;
}

describe.skipIf(process.platform === "win32")("a store", () => {
  test("that the recorder makes is its owner's alone", async () => {
    const store = join(tempDir(), "runs");
    expect(await modesAfterUse(store)).toEqual(new Set([0o700, 0o600]));
    expect(statSync(store).mode & 0o777).toBe(0o700);
  });

  test("that lets its group in goes on doing so, and lets in nobody else", async () => {
    const store = tempDir();
    chmodSync(store, 0o755);
    expect(await modesAfterUse(store)).toEqual(new Set([0o750, 0o640].map((mode) => mode & ~process.umask())));
  });
});
