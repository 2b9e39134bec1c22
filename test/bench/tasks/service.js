// One of the two services, under one contender.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import { OpenAI } from "openai";
import * as bare from "../contenders/bare.js";
import { timed } from "../sampling.js";
import { services } from "../services.js";

const made = new Map();

async function serviceOf({ name, workload, delay = 0, dir, encrypt }) {
  const contender = { ...bare, ...(await import(`../contenders/${name}.js`)) };
  const key = `${workload} ${delay}`;
  if (!made.has(key)) {
    const openai = new OpenAI({ baseURL: `${process.env.BENCH_ORIGIN}/vendor/${delay}` });
    made.set(key, services(contender.wrap, openai)[workload]());
  }
  const { steps, answer } = made.get(key);
  return {
    ask: (question) => contender.trace(() => answer(question), steps, dir, encrypt && { encrypt }),
    flush: () => contender.flush(dir),
  };
}

/** Milliseconds of CPU for one question, with all that is queued and done later. */
export async function inTurn({ questions, ...options }) {
  const { ask, flush } = await serviceOf(options);
  const { cpu } = await timed(async () => {
    for (const question of questions) await ask(question);
    await flush();
  });
  return { cpu: cpu / questions.length };
}

/** All the questions at once, begun evenly over one of the vendor's delays. Milliseconds. */
export async function atOnce({ questions, ...options }) {
  const { ask, flush } = await serviceOf(options);
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  const gap = options.delay / questions.length;
  await Promise.all(questions.map((question, place) => setTimeout(place * gap).then(() => ask(question))));
  delays.disable();
  await flush();
  return { p99: delays.percentile(99) / 1e6, longest: delays.max / 1e6 };
}
