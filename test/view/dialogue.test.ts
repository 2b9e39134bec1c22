import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { current, drain, run, stage } from "../../src/entry/record.js";
import { recordHandler } from "../../src/entry/server.js";
import { stageTools } from "../../src/integrations/index.js";
import { openToShow } from "../../src/view/model/open.js";
import { troublesOf } from "../../src/view/model/troubles.js";
import { turnsOf } from "../../src/view/model/turns.js";
import { json } from "../catalog/support.js";
import { stagewire, tempDir } from "../support/project.js";
import { listen } from "../support/raw-server.js";

async function served(body: unknown, response = new Response("Nine.")) {
  const dir = tempDir();
  const handler = recordHandler({ dir }, async (request: Request) => {
    await request.text();
    return response;
  });
  await (await handler(new Request("http://127.0.0.1/chat", { method: "POST", body: JSON.stringify(body) }))).text();
  await drain();
  return (await json("show", dir)).runs[0];
}

async function recorded(fn: () => unknown, options = {}) {
  const { dir, closed } = await run({ dir: tempDir(), ...options }, fn);
  await closed;
  return dir;
}

/** A stage that posts its argument to a model, which gives `replies` in turn. A number is a status. */
async function modelStage(path: string, ...replies: unknown[]) {
  const server = createServer((_, response) => {
    const reply = replies.shift();
    response.writeHead(typeof reply === "number" ? reply : 200).end(JSON.stringify(reply));
  });
  const url = `${await listen(server)}/v1/${path}`;
  return stage("ask", async (body: object) => {
    await (await fetch(url, { method: "POST", body: JSON.stringify({ model: "m", ...body }) })).text();
  });
}

const user = (content: unknown) => ({ role: "user", content });
const earlier = [user("Hello"), { role: "assistant", parts: [{ type: "tool-search", input: { query: "hours" } }] }];

test.each([
  [{ messages: [...earlier, { role: "user", parts: [{ type: "text", text: "When?" }] }] }],
  [{ messages: [...earlier, user([{ type: "image_url" }, { type: "text", text: "When?" }])] }],
  [{ messages: [user("When?"), user([{ type: "tool_result", content: "9" }])] }],
  [{ id: "c", message: { role: "user", parts: [{ type: "text", text: "When?" }] } }],
  [{ prompt: "When?", history: [user("Hello")] }],
  [{ prompt: "Be brief.", messages: [user("When?")] }],
  [{ input: { messages: [{ type: "human", content: "When?" }] } }],
])("the latest user message is found in %j", async (body) => {
  expect((await served(body)).asked).toBe("When?");
});

test("a question that cannot be known is said to be, and the history does not stand in for it", async () => {
  const shown = await served({ utterance: "When?", history: [user("Hello")] });
  expect(shown).toMatchObject({ asked: null, input: { request: "POST /chat" } });
  expect(shown.notes[0].text).toMatch(/not known/);
});

const SSE = "text/event-stream";
const events = (...all: object[]) => all.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
test.each([
  ["text/plain", "data: is a word", "data: is a word"],
  ["application/json", '{"tools":[{"answer":"Ten."}],"text":"Nine."}', "Nine."],
  ["application/json", '{"tool":{"answer":"Ten."}}', { tool: { answer: "Ten." } }],
  [SSE, "data: At\n\nevent: status\ndata: thinking\n\ndata:  9\n\ndata: [DONE]\n\n", "At 9"],
  [SSE, events({ choices: [{ delta: { content: "Ni" } }] }, { choices: [{ delta: { content: "ne." } }] }), "Nine."],
  [SSE, events({ type: "reasoning-delta", delta: "Hm" }, { type: "text-delta", delta: "Nine." }), "Nine."],
  [SSE, events({ token: "ha" }, { token: "ha" }, { done: true, answer: "haha" }), "haha"],
  [SSE, events({ odd: "Nine." }), events({ odd: "Nine." })],
  ["application/x-ndjson", '{"response":"Ni"}\n{"response":"ne."}\n', "Nine."],
  ["application/x-ndjson", '{"response":"Nine."}\n', "Nine."],
])("the answer in %s %j is %j", async (type, body, answered) => {
  expect((await served({}, new Response(body, { headers: { "content-type": type } }))).answered).toEqual(answered);
});

test("a conversation is printed oldest first, with each run's output, and nothing that was altered", async () => {
  const dir = tempDir();
  const ask = await modelStage("chat/completions", { choices: [{ message: { content: "A draft" } }] });
  const turn = (conversation: string, input: string, answer: () => unknown) =>
    recorded(
      () => {
        current().tag({ conversation });
        return answer();
      },
      { dir, input },
    );
  await turn("c-7", "First?", () => ask({ messages: [] }).then(() => "One\u001b[2J"));
  await turn("c-8", "Other?", () => "No");
  const second = await turn("c-7", "Second?", () => ({ answer: "Two" }));
  const show = () => stagewire("show", dir, "--tag", "conversation=c-7");
  const { code, stdout } = await show();
  expect(code).toBe(0);
  expect(stdout).toMatch(/First\?.*answered\s+│ One.*something else\s+│ A draft.*Second\?.*│ Two\n\n2 runs/s);
  expect(stdout).not.toContain("Other");
  expect(stdout).not.toContain("\u001b");

  for (const file of readdirSync(second, { recursive: true, withFileTypes: true }).filter((each) => each.isFile())) {
    const path = join(file.parentPath, file.name);
    if (readFileSync(path, "utf8") === "Second?") writeFileSync(path, "Forged?");
  }
  const altered = await show();
  expect(altered).toMatchObject({ code: 1, stdout: expect.stringContaining("NOT EVIDENCE") });
  expect(altered.stdout).not.toContain("Forged");
  expect(await stagewire("show", dir, "ask", "--tag", "a=b")).toMatchObject({ stderr: expect.stringMatching(/STAGE/) });
});

test("the model is not said to have written something else than a withheld answer, or than its own JSON", async () => {
  const reply = { choices: [{ message: { content: '{"answer": "Nine."}' } }] };
  const ask = await modelStage("chat/completions", reply, reply);
  const hide = stage("hide", () => "Ten.", { output: { withhold: true } });
  const dir = tempDir();
  await recorded(() => ask({ messages: [] }).then(() => ({ answer: "Nine." })), { dir });
  await recorded(() => ask({ messages: [] }).then(() => hide()), { dir });
  const { runs } = await json("show", dir);
  expect(runs.map(({ answered, modelWrote }) => [answered, modelWrote])).toEqual([
    ["Nine.", undefined],
    [null, undefined],
  ]);
  expect(runs[1].notes.at(-1).text).toMatch(/withheld/);
});

test("each tool call has its own result, in the last step too", async () => {
  const call = (id: string) => ({ id, function: { name: "track", arguments: JSON.stringify({ id }) } });
  const calling = (...ids: string[]) => ({ role: "assistant", tool_calls: ids.map(call) });
  const result = (id: string) => ({ role: "tool", tool_call_id: id, content: `sent ${id}` });
  const steps = [calling("a", "b"), calling("c", "d")].map((message) => ({ choices: [{ message }] }));
  const ask = await modelStage("chat/completions", ...steps);
  const { track } = stageTools({ track: ({ id }) => `found ${id}` });
  const dir = await recorded(async () => {
    await ask({ messages: [user("Where?")] });
    await ask({ messages: [user("Where?"), calling("a", "b"), result("b"), result("a")] });
    for (const id of "dc") track({ id });
  });
  const turns = await turnsOf(await openToShow(dir));
  expect(turns.map(({ fresh, reply }) => [fresh.length, ...reply.map(({ result }) => result?.value)])).toEqual([
    [1, "sent a", "sent b"],
    [0, "found c", "found d"],
  ]);
});

test("a reference to a stored item is not the user's", async () => {
  const ask = await modelStage("responses", {});
  const dir = await recorded(() => ask({ input: [{ type: "item_reference", id: "msg_1" }, user("And?")] }));
  const [turn] = await turnsOf(await openToShow(dir));
  expect(turn.sent.map(({ role }) => role)).toEqual(["reference", "user"]);
});

test("a swallowed 500 and a cut-off reply are marked, and a nested failure is told once", async () => {
  const ask = await modelStage("chat/completions", 500, { choices: [{ finish_reason: "length", message: {} }] });
  const inner = stage("inner", () => Promise.reject(new Error("no disk")));
  const outer = stage(
    "outer",
    stage("middle", () => inner()),
  );
  const dir = await recorded(async () => {
    await ask({ messages: [] });
    await ask({ messages: [] });
    await outer().catch(() => {});
  });
  const troubles = await troublesOf(await openToShow(dir));
  expect(
    troubles.map(({ stored, kind, spreadTo }) => [stored.node, kind, ...spreadTo.map(({ node }) => node)]),
  ).toEqual([
    ["inner", "failed", "middle", "outer"],
    ["ask", "http-error"],
    ["ask#2", "cut-off"],
  ]);
});
