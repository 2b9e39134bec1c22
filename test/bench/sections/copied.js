import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { run, stage } from "stagewire";
import { listCopies } from "stagewire/read";
import { verify } from "stagewire/verify";
import { figure, times } from "../table.js";

let seed = 1;
const random = (below) => {
  seed = (seed * 48271) % 2147483647;
  return seed % below;
};
const prose = (words) =>
  Array.from({ length: words }, () => (random(8000) + 1296).toString(36).replace(/\d/g, "e")).join(" ");

async function recorded(dir, stages, fn) {
  const made = await run({ dir, stages, input: prose(12) }, fn);
  await made.closed;
  return made.dir;
}

/** Each turn sends the whole history again, and adds a 2 KB tool result to it. */
async function agent(dir, turns) {
  const server = createServer(async (request, response) => {
    await json(request);
    const call = { id: `call_${seed}`, function: { name: "search", arguments: JSON.stringify({ query: prose(6) }) } };
    const message = { role: "assistant", content: prose(30), tool_calls: [call] };
    response.end(JSON.stringify({ choices: [{ message }] }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1/chat/completions`;
  const model = stage("model", async (messages) => {
    const response = await fetch(url, { method: "POST", body: JSON.stringify({ model: "stand-in", messages }) });
    return (await response.json()).choices[0].message;
  });
  const tool = stage("tool", () => prose(600).slice(0, 2048));
  return recorded(dir, [model, tool], async (question) => {
    const messages = [{ role: "user", content: question }];
    for (let turn = 0; turn < turns; turn++) {
      const message = await model(messages);
      const [{ id, function: call }] = message.tool_calls;
      messages.push(message, { role: "tool", tool_call_id: id, content: tool(JSON.parse(call.arguments)) });
    }
  }).finally(() => server.close());
}

function wrapped(dir, text) {
  const [load, use] = [stage("load", () => text), stage("use", (_) => {})];
  return recorded(dir, [load, use], () => use(`Context: ${load()}.`));
}

async function cpuMs(task) {
  const before = process.cpuUsage();
  await task();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

export default async function measure({ dir, size, show, target }) {
  const runs = [
    ["An agent of 30 turns", await agent(dir, size(30, 2)), 2],
    ["One character, 8 million times", await wrapped(dir, "a".repeat(size(8e6, 1000))), 2],
    ["Distinct text of 1 MB", await wrapped(dir, prose(size(250e3, 100)))],
    ["Distinct text of 4 MB", await wrapped(dir, prose(size(1e6, 400)))],
  ];
  const rows = [["Run", "verify, CPU ms", "listCopies, CPU ms"]];
  for (const [title, path, most] of runs) {
    assert.ok(
      (await listCopies(path)).texts.some(({ node, passages }) => passages.some(({ from }) => from.node !== node)),
    );
    const samples = [[], []];
    for (let round = 0; round < size(most ? 15 : 3, 1); round++) {
      samples[0].push(await cpuMs(() => verify(path)));
      samples[1].push(await cpuMs(() => listCopies(path)));
    }
    const [verifying, tracing] = samples.map((all) => all.sort((a, b) => a - b)[all.length >> 1]);
    rows.push([title, figure(verifying), figure(tracing)]);
    const ratio = tracing / verifying;
    if (most) target(`${title}: finding copies, against verify`, times(ratio), `at most ${most}×`, ratio <= most);
  }
  show("Finding where each passage came from, in one warm process", rows);
}
