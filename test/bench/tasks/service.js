// One of the two services, under one contender.
import { OpenAI } from "openai";
import * as bare from "../contenders/bare.js";
import { cpuOf } from "../sampling.js";
import { services } from "../services.js";

let service;

/** Milliseconds of CPU for one question, with all that is queued and done later. */
export async function answer({ name, workload, dir, encrypt, questions }) {
  const { wrap, trace, flush } = { ...bare, ...(await import(`../contenders/${name}.js`)) };
  service ??= services(wrap, new OpenAI({ baseURL: `${process.env.BENCH_ORIGIN}/vendor` }))[workload]();
  const cpu = await cpuOf(async () => {
    for (const question of questions) await trace(() => service.answer(question), service.steps, dir, { encrypt });
    await flush();
  });
  return { cpu: cpu / questions.length };
}
