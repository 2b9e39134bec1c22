import { expect, test } from "vitest";
import { exec, root, tempDir } from "../support/project.js";

const PROGRAM = `
  import { setTimeout as sleep } from "node:timers/promises";
  import { run, stage as recorded } from "stagewire";
  const stage = process.argv[1] ? recorded : (_, fn) => fn;
  const seen = { raised: [], warned: [] };
  process.on("unhandledRejection", (error) => seen.raised.push(error.message));
  process.on("warning", ({ message }) => seen.warned.push(message.split(": ").at(-1)));
  const fail = (why) => sleep(1).then(() => Promise.reject(new Error(why)));
  const save = stage("save", fail);
  const pending = [];
  const queue = stage("queue", (make) => (pending.push(make()), pending.at(-1)));
  async function main() {
    seen.isPlain = Object.getPrototypeOf(save("ignored")) === Promise.prototype;
    stage("outer", () => save("nested"))();
    save("caught").catch(() => {});
    await Promise.allSettled([save("settled")]);
    try { await save("awaited"); } catch {}
    stage("log", () => { const sent = fail("handled inside"); sent.catch(() => {}); return sent; })();
    queue(() => Promise.reject(new Error("handled just after")));
    await 0; await 0;
    queue(() => fail("handled later"));
    await Promise.allSettled(pending);
    let reject;
    const { shared } = stage("make", () => ({ shared: new Promise((_, given) => (reject = given)) }))();
    await sleep(5);
    shared.catch(() => {});
    stage("reuse", () => shared)();
    reject(new Error("shared"));
  }
  process.on("exit", () => console.log(JSON.stringify({ ...seen, raised: seen.raised.sort() })));
  await (process.argv[1] ? run({ dir: process.argv[1] }, main) : main());`;

test("a plain function's rejection is raised just where bare code raises it", async () => {
  const seenWith = async (...args: string[]) =>
    JSON.parse((await exec(process.execPath, ["--input-type=module", "-e", PROGRAM, ...args], { cwd: root })).stdout);
  const [bare, recorded] = await Promise.all([seenWith(), seenWith(tempDir())]);
  expect(bare).toEqual({ raised: ["ignored", "nested"], warned: [], isPlain: true });
  expect(recorded).toEqual({ ...bare, warned: expect.arrayContaining(["handled inside", "shared"]) });
  expect(recorded.warned).not.toContain("caught");
});
