import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { bind, drain, run, stage } from "../../src/entry/record.js";
import { recordHandler } from "../../src/entry/server.js";
import { tempDir } from "../support/project.js";
import { listen } from "../support/raw-server.js";

const fresh = () => `A "text" of its own: ${randomUUID()}`;
const take = stage("take", (..._given: unknown[]) => "done");

async function isComplete(input: unknown, work: () => unknown) {
  return (await (await run({ dir: tempDir(), optional: ["take", "call", "retrieve", "answer"], input }, work)).closed)
    .complete;
}

/** Does `work` in one run while another is open. Gives whether each is complete: first the one that worked. */
async function beside(otherInput: unknown, input: unknown, work: () => unknown) {
  let end: (value?: unknown) => void;
  const other = isComplete(otherInput, () => new Promise((resolve) => (end = resolve)));
  const worked = await isComplete(input, work);
  end();
  return [worked, await other];
}

const serving = (body: string | Buffer = "", headers = {}) =>
  listen(
    createServer((request, response) => request.resume().on("end", () => response.writeHead(200, headers).end(body))),
  );

test.each([
  ["as it is", (text) => text],
  ["in a prompt", (text) => ({ prompt: `Answer this: ${text}` })],
  ["in a batch", (text, own) => [own, text]],
  ["in a batch of objects", (text, own) => [{ text: own }, { text }]],
])("another run's input, given to a stage %s, leaves a gap in both", async (_, argument) => {
  const [text, own] = [fresh(), fresh()];
  expect(await beside({ question: text }, own, () => take(argument(text, own)))).toEqual([false, false]);
});

test.each([
  ["body", (origin, text) => fetch(origin, { method: "POST", body: JSON.stringify({ text }) })],
  ["query", (origin, text) => fetch(`${origin}/?${new URLSearchParams({ text })}`)],
])("so does one in a request's %s", async (_, send) => {
  const [text, origin] = [fresh(), await serving()];
  const call = stage("call", async () => (await send(origin, text)).text());
  expect(await beside(text, fresh(), call)).toEqual([false, false]);
});

test.each([
  ["fetch", (origin, body) => fetch(origin, { method: "POST", body })],
  ["node:http", (origin, body) => once(request(origin, { method: "POST" }).end(body), "response")],
])("a job that %s sends after the stage which woke it has ended is noticed", async (_, send) => {
  const [text, origin] = [fresh(), await serving()];
  let sent: Promise<unknown>;
  const call = stage("call", () => {
    sent = send(origin, text);
  });
  async function work() {
    call();
    await sent;
  }
  expect(await beside(text, fresh(), work)).toEqual([false, false]);
  // The run that sent it has no record of it either way.
  expect(await beside(text, text, work)).toEqual([false, true]);
});

test("a text that both inputs share does not make the job the run's own", async () => {
  const [text, system] = [fresh(), fresh()];
  expect(await beside({ system, text }, { system, text: fresh() }, () => take(system, text))).toEqual([false, false]);
});

test("a question still counts when it is asked again", async () => {
  const text = fresh();
  expect(await isComplete(text, () => take(`Answer this: ${text}`))).toBe(true);
  expect(await beside(text, fresh(), () => take(text))).toEqual([false, false]);
});

test("and when it was sent twice, beside a longer input, or from the wrong run", async () => {
  const [text, longer] = [fresh(), fresh() + fresh()];
  expect(await isComplete({ text, longer }, () => take([text, longer, text]))).toBe(true);
  for (let round = 0; round < 3; round++)
    expect(await beside(text, fresh(), () => [take(text), take(text, text)])).toEqual([false, false]);
});

test("a question that the application tidied is still the run's own", async () => {
  const tidy = `ou est ma commande ${randomUUID()}`;
  expect(await beside(tidy, `${tidy.replace("ou est", "Où  est")}?`, () => take(tidy))).toEqual([true, true]);
});

test("a visitor spoils nothing with the same question, a piece of it, or a short text", async () => {
  const text = fresh();
  expect(await beside(text, text, () => take(text))).toEqual([true, true]);
  expect(await beside(text.slice(9), { text }, () => take(text))).toEqual([true, true]);
  expect(await beside("nineteen characters", fresh(), () => take("nineteen characters"))).toEqual([true, true]);
});

test("nor with a constant that was sent before", async () => {
  const system = fresh();
  await isComplete(fresh(), () => take(system));
  expect(await beside(system.slice(5, 40), fresh(), () => take(system))).toEqual([true, true]);
});

test("nor with the prompt of a stage that was last called long ago", async () => {
  const [system, origin] = [fresh(), await serving()];
  const seldom = stage("retrieve", async () => (await fetch(origin, { method: "POST", body: system })).text());
  const busy = () => Array.from({ length: 16 }, () => take(randomBytes(30_000).toString("hex")));
  await isComplete(fresh(), () => [take(), take(), take()]);
  await isComplete(fresh(), () => seldom());
  await isComplete(fresh(), busy);
  expect(await beside(system, fresh(), () => seldom())).toEqual([true, true]);
});

test.each([0, 5])("nor with a system prompt that is sent for the first time, from character %i", async (from) => {
  const system = fresh();
  const messages = [
    { role: "system", content: system },
    { role: "user", content: "Hi" },
  ];
  expect(await beside(system.slice(from), "Hi", () => [take(messages), take(system)])).toEqual([true, true]);
});

test("nor with a passage that the run retrieved", async () => {
  const [returned, fetched] = [fresh(), fresh()];
  const origin = await serving(gzipSync(JSON.stringify([fetched])), { "content-encoding": "gzip" });
  const retrieve = stage("retrieve", () => [returned]);
  const answer = stage("answer", async () => take(await (await fetch(origin)).json()));
  expect(await beside(returned, fresh(), () => take(retrieve()))).toEqual([true, true]);
  expect(await beside(fetched, fresh(), answer)).toEqual([true, true]);
});

test("a run may use the input of the run that started it", async () => {
  const text = fresh();
  let inner: boolean;
  const outer = await isComplete(text, async () => {
    inner = await isComplete(fresh(), () => take(text));
  });
  expect([outer, inner]).toEqual([true, true]);
});

test.each([0, 60_000])(
  "a job in a closed run's context is noticed, with a closeTimeout of %i",
  async (closeTimeout) => {
    const origin = await serving();
    const send = async (body: string) => (await fetch(origin, { method: "POST", body })).text();
    for (const job of [take, send]) {
      const [own, text] = [fresh(), fresh()];
      const first = await run({ dir: tempDir(), optional: [take], input: own, closeTimeout }, () => bind(job));
      await first.closed;
      await sleep(2);
      expect(await isComplete(text, () => first.value(text))).toBe(false);
      // Its own late work spoils nothing for a visitor with the same question.
      expect(await isComplete(own, () => first.value(own))).toBe(true);
    }
    await drain();
  },
);

test.each([
  ["body", (text) => new Request("http://app.test/", { method: "POST", body: text })],
  ["query", (text) => new Request(`http://app.test/?${new URLSearchParams({ text })}`)],
])("a served request's %s counts as its run's input", async (_, requestWith) => {
  const inOtherRun = (await run({ dir: tempDir(), optional: [take] }, () => bind(take))).value;
  const serve = (job, text = fresh()) =>
    new Promise((onClose) => {
      const handle = recordHandler({ dir: tempDir(), optional: [take], onClose }, async (request) => {
        await request.text();
        return new Response(job(text));
      });
      handle(requestWith(text)).then((response) => response.text());
    });
  expect([await serve(take), await serve(inOtherRun)]).toMatchObject([{ complete: true }, { complete: false }]);
  await drain();
});
