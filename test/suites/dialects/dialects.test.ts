import { expect, test } from "vitest";
import { openRun } from "../../../src/entry/read.js";
import { stage } from "../../../src/entry/record.js";
import { json, record } from "../../catalog/support.js";
import { tempDir } from "../../support/project.js";
import { rawServer, response } from "../../view/show/support.js";
import { CASES } from "./answers.js";

/** Holds a prompt in the words of every API. */
const prompts = ["messages", "message", "prompt", "input", "contents", "texts", "file", "query"];
const body = JSON.stringify({ model: "m", ...Object.fromEntries(prompts.map((name) => [name, "Hi"])) });

test.each(Object.entries(CASES))("%s", async (_, { path, reply, total, text }) => {
  const events = Array.isArray(reply) && reply.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  const { url } = await rawServer(response(events || JSON.stringify(reply)));
  const init = path.startsWith("GET ") ? {} : { method: "POST", body, headers: { "ai-model-id": "m" } };
  const store = tempDir();
  const { dir } = await record(
    store,
    "a",
    stage("ask", async () => (await fetch(url + path.replace("GET ", ""), init)).text()),
  );
  expect((await json("usage", store)).total).toMatchObject({ calls: 1, complete: true, ...total });
  if (text) expect(await (await openRun(dir)).stages[0].modelCalls()).toMatchObject([{ text }]);
});
