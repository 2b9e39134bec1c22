// Records three stages, with a real fault of the system around the second, and prints what the application saw.
import { AsyncResource } from "node:async_hooks";
import { execSync } from "node:child_process";
import { closeSync, cpSync, openSync, rmSync, writeFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { run, stage } from "stagewire";

const [form, fault, policy, lasting, store, copy] = process.argv.slice(2);

/** Each starts its fault, and returns what ends it. */
/** A program that the run itself started would be a boundary. */
const runOutside = AsyncResource.bind(execSync);

const faults = {
  "full disk"() {
    try {
      writeFileSync(`${store}/filler`, Buffer.alloc(2 ** 21));
    } catch {}
    return () => rmSync(`${store}/filler`);
  },
  "read-only folder"() {
    runOutside(`mount -o remount,bind,ro "${store}"`);
    return () => runOutside(`mount -o remount,bind,rw "${store}"`);
  },
  "too many open files"() {
    const held = [];
    try {
      for (;;) held.push(openSync("/dev/null"));
    } catch {}
    return () => held.forEach((descriptor) => void closeSync(descriptor));
  },
};

const work = stage("work", async (n) => `result ${n}`);
const attempt = (n) => work(n).catch((error) => `${error.code} ${error.cause.code}`);
let end;
const { value, closed } = await run(
  { dir: store, id: "r", packed: form === "packed", policy, stages: [work] },
  async () => {
    const first = await attempt(1);
    // The journal stays open for a tick.
    await setImmediate();
    end = faults[fault]();
    const second = await attempt(2);
    if (lasting === "false") end();
    return [first, second, await attempt(3)];
  },
);
const { head, complete, error } = await closed;
if (lasting === "true") end();
cpSync(store, copy, { recursive: true });
console.log(JSON.stringify({ value, head, complete, error: error?.code }));
