// The two workloads on which contenders are compared. Results are milliseconds for one call.
import { setImmediate } from "node:timers/promises";
import * as bare from "../contenders/bare.js";
import { API_KEY } from "../payloads.js";
import { median, timed } from "../sampling.js";

const NAMES = Array.from({ length: 10 }, (_, number) => `step-${number}`);

let contender;
let steps;
let body;

/** Latency is what the application waits for. CPU also counts what is queued and done later. */
async function measure({ name, dir }, calls, pipeline) {
  contender ??= { ...bare, ...(await import(`../contenders/${name}.js`)) };
  steps ??= NAMES.map((step) => contender.wrap(step, async (text) => body(text)));
  let latency = 0;
  const { cpu } = await timed(async () => {
    contender.begin(dir);
    for (let done = 0; done < calls; done += NAMES.length) {
      const started = performance.now();
      await contender.trace(pipeline, NAMES, dir);
      latency += performance.now() - started;
      await setImmediate();
    }
    await contender.flush(dir);
  });
  return { latency: latency / calls, cpu: cpu / calls };
}

/** Workload A. Unless `fresh`, a stage's input is the output of the one before. */
export function stages({ inputs, outputs, fresh, ...options }) {
  let given = 0;
  let returned = 0;
  body = () => outputs[returned++];
  return measure(options, outputs.length, async () => {
    let text;
    for (const step of steps) text = await step(text === undefined || fresh ? inputs[given++] : text);
  });
}

/** Workload B. Each stage posts its input, reads the answer as it comes, and returns all of it. */
export async function calls({ inputs, route, first, ...options }) {
  const headers = { authorization: `Bearer ${API_KEY}`, "content-type": "application/json" };
  const firstBytes = [];
  let sent = 0;
  let calledAt;
  body = async (text) => {
    const url = `${process.env.BENCH_ORIGIN}/${route}/${first + sent}`;
    const response = await fetch(url, { method: "POST", headers, body: text });
    const chunks = [];
    for await (const chunk of response.body) {
      if (chunks.push(chunk) === 1) firstBytes.push(performance.now() - calledAt);
    }
    return Buffer.concat(chunks).toString();
  };
  const costs = await measure(options, inputs.length, async () => {
    for (const step of steps) {
      calledAt = performance.now();
      await step(inputs[sent]);
      sent++;
    }
  });
  return { ...costs, firstByte: median(firstBytes) };
}
