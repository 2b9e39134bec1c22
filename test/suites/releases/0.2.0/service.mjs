// From guide.md, service.md and replay.md.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { current, drain, run } from "stagewire";
import { stageModel, stageTools } from "stagewire/agent";
import { openRun } from "stagewire/read";
import { replay } from "stagewire/replay";
import { recordHandler, recordMiddleware } from "stagewire/server";
import { json, stagewire } from "./command.mjs";
import pipeline, { generate, retrieve } from "./pipeline.mjs";
import words from "./words.mjs";

const app = recordHandler({ stages: [retrieve, generate] }, async (request) => {
  const { user, question } = await request.json();
  current().tag({ user });
  return Response.json({ answer: await pipeline(question), run: current().runId });
});
const body = JSON.stringify({ user: "u-17", question: "Refunds" });
const reply = await (await app(new Request("http://127.0.0.1/", { method: "POST", body }))).json();
await drain();
const { stages } = await openRun(`runs/${reply.run}`);
const request = stages.find(({ node }) => node === "request");
assert.equal((await request.args())[0].method, "POST");
assert.equal((await request.result()).status, 200);
assert.equal(Buffer.from(await request.input("request.body")).toString(), body);
assert.equal((await stages.find(({ node }) => node === "generate").modelCalls())[0].text, reply.answer);
stagewire(`export runs/${reply.run} --out incident.zip`);
const { summary, rows } = await replay("incident.zip", app, { ignore: ["run"] });
assert.equal(summary.result, "PASS", JSON.stringify(rows));

const doGenerate = async () => ({ content: [{ type: "text", text: "Hello." }], finishReason: "stop" });
const model = stageModel({ specificationVersion: "v2", provider: "own", modelId: "small", doGenerate });
const tools = stageTools({ search: (word) => [word] });
const when = ({ url }) => url !== "/health";
const middleware = recordMiddleware({ dir: "agent", optional: ["model", "tool"], when });
const server = createServer((incoming, response) =>
  middleware(incoming, response, async () => {
    await model.doGenerate({ prompt: [] });
    response.end((await tools.search("refunds"))[0]);
  }),
);
await once(server.listen(0, "127.0.0.1"), "listening");
for (const path of ["health", "ask"]) {
  assert.equal(await (await fetch(`http://127.0.0.1:${server.address().port}/${path}`)).text(), "refunds");
}
server.close().closeAllConnections();
await drain({ timeout: Infinity });
const { runs } = json("ls agent");
assert.equal(runs.length, 1);
const turns = json(`show agent/${runs[0].id}`).stages;
assert.equal(turns.find(({ node }) => node === "tool").instrumentId, "search");
assert.match(turns.find(({ node }) => node === "model").instrumentId, /small/);

await (await run({ id: "words", input: "refunds take five days" }, words)).closed;
stagewire("replay runs/words --module words.mjs --stub score --match order");
