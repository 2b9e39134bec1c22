import { expect, vi } from "vitest";
import { openRun } from "../../../src/entry/read.js";
import { verify } from "../../../src/entry/verify.js";
import { locateRun } from "../../../src/read/locate.js";
import { readRunAt } from "../../../src/read/open.js";
import { tempDir } from "../../support/project.js";

/** A closed run, which must verify, opened for assertions. */
export async function opened(dir: string) {
  const report = await verify(dir);
  expect(report.rows.filter(({ result }) => result === "FAIL")).toEqual([]);
  const run = await openRun(dir);
  const { records } = await readRunAt(await locateRun(dir));
  const stage = (node: string): any => run.stages.find((each) => each.node === node) ?? expect.fail(`no ${node}`);
  const record = (node: string): any => records.find((each) => each.node === node)?.record ?? expect.fail(`no ${node}`);
  const text = async (bytes: any) => (bytes instanceof Uint8Array ? Buffer.from(bytes).toString() : bytes);
  return {
    ...run,
    dir,
    stage,
    record,
    outcomes: Object.fromEntries(run.stages.map(({ node, outcome }) => [node, outcome])),
    entry: (name: string) => [...record("request").inputs, ...record("request").outputs].find((e) => e.name === name),
    received: async () => text(await stage("request").input("request.body")),
    sent: async () => text(await stage("request").output("response.body")),
    /** All that the run holds, as one text. */
    async everything() {
      const { files: reader } = await locateRun(dir);
      const files = records.flatMap(({ file, record }) => [
        file,
        ...[...record.inputs, ...record.outputs].flatMap((entry) => entry.file ?? []),
      ]);
      return Buffer.concat(await Promise.all(files.map((file) => reader.read(file, 2 ** 30)))).toString("latin1");
    },
  };
}

/** Options for a recorder, and its runs as they close. */
export function recording(more: object = {}) {
  const closed: any[] = [];
  let taken = 0;
  return {
    closed,
    options: { dir: tempDir(), onClose: (run) => void closed.push(run), ...more },
    async next() {
      const at = taken++;
      await vi.waitFor(() => expect(closed.length).toBeGreaterThan(at), { timeout: 50_000, interval: 5 });
      expect(closed[at].error).toBeUndefined();
      return opened(closed[at].dir);
    },
  };
}

export function gate<Value = void>() {
  let open!: (value: Value) => void;
  const promise = new Promise<Value>((resolve) => {
    open = resolve;
  });
  return Object.assign(promise, { open });
}
