import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { drain, run, stage } from "../../src/entry/record.js";
import { gate, opened } from "../integrations/server/support.js";
import { tempDir } from "../support/project.js";

const step = stage("step", (until?: Promise<unknown>) => until);

test("with no run open, it gives nothing", async () => {
  await (await run({ dir: tempDir() }, () => step())).closed;
  expect(await drain()).toEqual([]);
});

test("waits for open runs, for those that start meanwhile, and for their pushes", async () => {
  const pushed: string[] = [];
  const options = { dir: tempDir(), stages: [step], push: ({ id }) => sleep(20).then(() => pushed.push(id)) };
  run({ ...options, id: "first" }, () => step(sleep(10)));
  const drained = drain();
  run({ ...options, id: "second" }, () => sleep(60).then(() => step()));
  expect(await drained).toMatchObject([
    { id: "first", complete: true },
    { id: "second", complete: true },
  ]);
  expect(pushed).toEqual(["first", "second"]);
});

test.each([
  ["between two stages", async (later) => [step(), await later, step()]],
  ["in a stage", async (later) => [step(), await step(later)]],
  ["after its function, with a stage open", (later) => void [step(), step(later)]],
])("closes a run that is stuck %s, once, and not as complete", async (_, fn) => {
  const [later, closes] = [gate(), [] as any[]];
  const onClose = (closed) => closes.push(closed);
  const running = run({ dir: tempDir(), stages: [step], onClose }, () => fn(later));
  const [closed] = await drain({ timeout: 5 });
  const recorded = await opened(closed!.dir);
  expect(recorded).toMatchObject({ closed: true, complete: false, outcomes: { step: "ok" } });
  const { emission, outcome } = recorded.record(recorded.stages[1]?.node ?? "stagewire.close");
  expect(JSON.stringify(emission.gaps)).toContain("drain()");
  expect(outcome.status).toBe("never-ended");
  later.open();
  expect(await (await running).closed).toEqual(closed);
  // What it goes on to do is in a continuation.
  await drain();
  expect(closes.filter(({ id }) => id === closed!.id)).toHaveLength(1);
});

test("with no deadline it closes nothing, and waits only for the runs that are open now", async () => {
  const later = gate();
  run({ dir: tempDir(), id: "now" }, () => step(sleep(10)));
  const drained = drain({ timeout: Infinity });
  const other = run({ dir: tempDir(), stages: [step] }, () => step(later));
  expect(await drained).toMatchObject([{ id: "now" }]);
  later.open();
  expect((await (await other).closed).complete).toBe(true);
});

test("refuses a bad timeout", async () => {
  await expect(drain({ timeout: "5s" as any })).rejects.toThrow(/number of milliseconds/);
  await expect(drain(5000 as any)).rejects.toThrow(/must be an object/);
});
