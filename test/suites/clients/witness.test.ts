// Every run is checked against what the servers logged, with retries, aborts, queues and shutdowns at random.
import { OpenAIEmbeddings } from "@langchain/openai";
import axios from "axios";
import OpenAI from "openai";
import PQueue6 from "p-queue";
import PQueue7 from "p-queue-7";
import PQueue8 from "p-queue-8";
import PQueue9 from "p-queue-9";
import { Agent, request } from "undici-6";
import { expect, onTestFinished, test } from "vitest";
import { boundQueue, type Client, nodeClients, type Origins, unboundQueue, witness } from "../../support/witness.js";
import { grpcClient } from "./grpc.js";

const SEEDS = Array.from({ length: Number(process.env.WITNESS_SEEDS ?? 6) }, (_, i) => 3 * i);
const users = 30;

function clients(origins: Origins): Client[] {
  const { h1: baseURL } = origins;
  const openai = new OpenAI({ baseURL, apiKey: "unused", maxRetries: 1 });
  const embeddings = new OpenAIEmbeddings({ apiKey: "unused", maxRetries: 0, configuration: { baseURL } });
  const dispatcher = new Agent({ connections: 2 });
  onTestFinished(() => dispatcher.destroy());
  return [
    ...nodeClients(origins),
    (content, signal) =>
      openai.chat.completions.create({ model: "m", messages: [{ role: "user", content }] }, { signal }),
    (question) => embeddings.embedQuery(question),
    async (question, signal) => (await axios.post(baseURL, { question }, { signal, proxy: false })).data,
    async (body, signal) => (await request(baseURL, { method: "POST", body, dispatcher, signal })).body.text(),
    grpcClient(origins.h2),
  ];
}

const pQueues = () =>
  [PQueue6.default ?? PQueue6, PQueue7, PQueue8, PQueue9].map((PQueue) => {
    const queue = new PQueue({ concurrency: 1 });
    return (job) => queue.add(job);
  });

test.each(SEEDS)("the libraries' own queues leave every run complete (seed %i)", async (seed) => {
  expect(await witness({ seed, users, clients, queues: [boundQueue(), ...pQueues()] })).toBe(users);
});

test.each(SEEDS)("a queue that is not bound leaves no wrong run complete (seed %i + 1)", async (seed) => {
  expect(
    await witness({ seed: seed + 1, users, clients, queues: [unboundQueue()], mayCloseAtOnce: true }),
  ).toBeLessThan(users);
});

test.each(SEEDS)("nor does a shutdown (seed %i + 2)", async (seed) => {
  await witness({ seed: seed + 2, users, clients, queues: [unboundQueue(), ...pQueues()], shutsDown: true });
});
