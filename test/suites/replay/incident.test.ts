import OpenAI from "openai";
import { run, stage } from "stagewire";
import { replay } from "stagewire/replay";
import { expect, test, vi } from "vitest";
import { tempDir } from "../../support/project.js";
import { ok, rawServer } from "../../support/raw-server.js";

test("a run that failed on the openai client's answer is a unit test of its fix, with no key", async () => {
  const message = { role: "assistant", content: '```json\n{"team": "billing"}\n```' };
  const completion = JSON.stringify({ object: "chat.completion", model: "stand-in", choices: [{ message }] });
  const vendor = await rawServer(({ send }) => send(ok(completion, "Content-Type: application/json")));
  const generate = stage("generate", async (content) => {
    const client = new OpenAI({ baseURL: vendor.origin });
    const { choices } = await client.chat.completions.create({
      model: "stand-in",
      messages: [{ role: "user", content }],
    });
    return choices[0].message.content;
  });
  const routeWith = (parse) => async (ticket) => stage("parse", parse)(await generate(ticket));

  const dir = tempDir();
  const broken = routeWith((text) => JSON.parse(text));
  vi.stubEnv("OPENAI_API_KEY", "not-a-real-key");
  await expect(run({ dir, id: "incident", input: "I was charged twice." }, broken)).rejects.toThrow(SyntaxError);
  vi.stubEnv("OPENAI_API_KEY", undefined);

  const fixed = routeWith((text) => JSON.parse(text.replace(/^```(json)?|```$/g, "")));
  expect((await replay(`${dir}/incident`, fixed)).value).toEqual({ team: "billing" });
  expect(vendor.exchanges).toHaveLength(1);
});
