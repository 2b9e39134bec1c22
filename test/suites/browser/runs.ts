import { generateKeyPairSync, hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { sampleRuns } from "../../../src/entry/audit.js";
import { current, Refusal, run, stage } from "../../../src/entry/record.js";
import { seal } from "../../../src/entry/store.js";
import { unpack } from "../../audit/pack/fixtures.js";
import { tempDir } from "../../support/project.js";
import { listen } from "../../support/raw-server.js";

export const SOURCE = "Öffnungszeiten 🕘: the office opens at nine. It closes at five.";
export const SPAN = "the office opens at nine";
/** With one more digit, no double holds it. */
export const BIG = "1234567890123456789";

export async function record(fn: () => unknown, options = {}) {
  const { dir, closed } = await run({ dir: join(tempDir(), "runs"), ...options }, fn);
  await closed;
  return dir;
}

/** Retrieves, asks a model over HTTP, and checks its claims. `extra` ends up in every kind of recorded text. */
export async function answeringRun({ coding = "gzip", extra = "" } = {}) {
  const reply = {
    model: "small-1-0613",
    usage: { prompt_tokens: 31, completion_tokens: 5 },
    choices: [{ finish_reason: "stop", message: { content: `It opens at nine.${extra}` } }],
  };
  const server = createServer((_, response) => {
    response.writeHead(200, { "content-type": "application/json", "content-encoding": coding });
    response.end((coding === "br" ? brotliCompressSync : gzipSync)(JSON.stringify(reply)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1/chat/completions`;

  const retrieve = stage(
    "retrieve",
    (_question: string) => ({ title: `Opening hours${extra}`, text: SOURCE + extra }),
    {
      rederivable: true,
      instrument: { id: `index${extra}`, version: "1.0.0" },
      inputs: [{ name: "question" }],
      output: "externally-sourced",
    },
  );
  async function ask(source: string) {
    const body = JSON.stringify({ model: "small-1", temperature: 0, messages: [{ role: "user", content: source }] });
    return (await (await fetch(url, { method: "POST", body })).json()).choices[0].message.content;
  }
  const generate = stage("generate", ask, { output: "model-generated" });
  const check = stage("check", (answer: string, parent: string) => {
    const start = parent.indexOf(SPAN);
    current().claims([
      { text: answer, result: "supported", parent, start, end: start + SPAN.length },
      { text: "It is large.", result: "couldn't-check", reason: `no source speaks of size${extra}` },
    ]);
  });
  const publish = stage("publish", () => {
    throw new Refusal(`a claim is unchecked${extra}`);
  });
  return record(
    async () => {
      const source = retrieve(`When does it open?${extra}`).text;
      check(await generate(source), source);
      await Promise.resolve()
        .then(publish)
        .catch(() => {});
    },
    { stages: [retrieve, generate, check, publish, "archive"] },
  ).finally(() => server.close());
}

/** A loop of nested calls, each step taking the last one's result. */
export function longRun(records: number, refusedTurn = -1) {
  const tool = stage("tool", (state: { turn: number }) => ({ turn: state.turn + 1, note: "n".repeat(200) }));
  const step = stage("step", (state: { turn: number }) => {
    if (state.turn === refusedTurn) throw new Refusal("that is enough");
    return { turn: tool(state).turn };
  });
  return record(() => {
    let state = { turn: 0 };
    try {
      while (state.turn < records / 2) state = step(state);
    } catch {}
  });
}

/** An agent that looks up an order in each of its turns, sending all that was said so far. The last turn gets a 500. */
export async function agentRun(turns: number) {
  const server = createServer(async (request, response) => {
    const turn = JSON.parse(await text(request)).messages.length / 2;
    if (turn > turns) return void response.writeHead(500).end('{"error":{"message":"overloaded"}}');
    const call = {
      id: `c${turn}`,
      type: "function",
      function: { name: "lookUp", arguments: `{"order": ${BIG}${turn}}` },
    };
    response.end(
      JSON.stringify({
        choices: [{ finish_reason: "tool_calls", message: { role: "assistant", tool_calls: [call] } }],
      }),
    );
  });
  const url = `${await listen(server)}/v1/chat/completions`;
  const think = stage("think", async (messages: object[]) => {
    const response = await fetch(url, { method: "POST", body: JSON.stringify({ model: "small-1", messages }) });
    const { choices } = await response.json();
    if (!response.ok) throw new RangeError("the vendor let us down");
    return choices[0].message;
  });
  return record(async () => {
    const messages: object[] = [
      { role: "system", content: "Be brief." },
      { role: "user", content: "Where are my orders?" },
    ];
    for (let turn = 1; ; turn++) {
      const message = await think(messages).catch(() => undefined);
      if (!message) return;
      messages.push(message, { role: "tool", tool_call_id: `c${turn}`, content: `Parcel ${turn} has left.` });
    }
  });
}

/** A sealed store of signed runs `run-1` to `run-N`, tagged by turns with two users. The last has an error. */
export async function helpDesk(count: number) {
  const home = tempDir();
  const store = join(home, "runs");
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const key_id = `sha256:${hash("sha256", publicKey.export({ type: "spki", format: "der" }).subarray(-32))}`;
  const trust = JSON.stringify({ format: "stagewire-trust/1", keys: [{ key_id, label: "Help desk" }] });
  for (let at = 1; at <= count; at++) {
    const lookUp = stage("look-up", (_: string) => `Shelf ${at}b`);
    const answer = stage("answer", (_: string) => {
      if (at === count) throw new Error("out of answers");
      return `It costs ${at} euros.`;
    });
    const input = `What does item ${at} cost?`;
    const options = { dir: store, id: `run-${at}`, input, stages: [lookUp, answer], sign: { key: privateKey } };
    const closed = new Promise((onClose) => {
      run({ ...options, tags: { user: at % 2 ? "ada" : "ben" }, onClose }, async () => answer(lookUp(input))).catch(
        () => {},
      );
    });
    await closed;
  }
  return { home, store, trust, head: (await seal(store)).head!, out: join(home, "audit.zip") };
}

/** A pack of all the runs of a `helpDesk`, also unpacked. */
export async function sample(count: number) {
  const desk = await helpDesk(count);
  await sampleRuns(desk.store, { seed: "amber", count, out: desk.out });
  return { ...desk, folder: unpack(desk.out) };
}
