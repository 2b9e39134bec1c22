import { createServer } from "node:http";
import { expect, test } from "vitest";
import { stage } from "../../../src/entry/record.js";
import { stageTools } from "../../../src/integrations/index.js";
import { listen } from "../../support/raw-server.js";
import { open, picture, reportOf, shows } from "./page.js";
import { record } from "./runs.js";

test("a long chat shows its latest turn, each tool's result, what the model wrote instead, and each trouble once", async () => {
  const tool_calls = ["A-1", "B-2"].map((id) => ({ id, function: { name: "track", arguments: `{"id":"${id}"}` } }));
  const choices = [{ finish_reason: "length", message: { content: "Call 5550, or", tool_calls } }];
  const statuses = [500, 200];
  const url = await listen(
    createServer((_, response) => {
      const status = statuses.shift()!;
      response.writeHead(status).end(JSON.stringify(status === 200 ? { choices } : { error: "Busy" }));
    }),
  );
  const messages = Array.from({ length: 29 }, (_, at) => ({
    role: at % 2 ? "assistant" : "user",
    content: `Message ${at + 1}.`,
  }));
  const ask = stage("ask", async () => {
    const body = JSON.stringify({ model: "m", messages });
    await (await fetch(`${url}/v1/chat/completions`, { method: "POST", body })).text();
  });
  const { track } = stageTools({ track: ({ id }) => `${id} is in Leipzig` });
  const write = stage("write", () => Promise.reject(new Error("No disk")));
  const save = stage("save", () => write());
  async function answer() {
    await ask();
    await ask();
    for (const id of ["B-2", "A-1"]) track({ id });
    await save().catch(() => {});
    return "Call ####, or";
  }
  const page = await open(await reportOf(await record(answer, { input: { messages } })));
  await shows(page, ".exchange", /Asked Message 29\..*Answered Call ####, or.*Model wrote Call 5550, or/);
  await shows(page, ".troubles", /^write failed Error: No disk So did save\. ask got an HTTP error.*ask#2 .* cut off/);
  await shows(page, ".turn", /Message 29\..*A-1 is in Leipzig Model Calls track.*B-2 is in Leipzig/);
  expect(await page.locator(".turn").first().innerText()).not.toContain("Message 1.");
  await picture(page, "conversation");
  await page.getByText("Show earlier ones").click();
  await shows(page, ".turn", "Message 1.");
});
