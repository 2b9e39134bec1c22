import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listModelCalls } from "../../src/entry/audit.js";
import { stage } from "../../src/entry/record.js";
import { rawServer, recorded, response } from "../view/show/support.js";

test("lists a run's model calls by its location, unless it was altered", async () => {
  const reply = (content: string) => response(JSON.stringify({ model: "m-1", choices: [{ message: { content } }] }));
  const { url } = await rawServer(reply("one"), reply("two"));
  const body = JSON.stringify({ model: "m", messages: [] });
  const ask = stage("ask", async () => (await fetch(`${url}/v1/chat/completions`, { method: "POST", body })).text());
  const dir = await recorded(async () => [await ask(), await ask()]);
  expect(await listModelCalls(dir)).toMatchObject([
    { node: "ask", exchange: 1, requestedModel: "m", answeringModel: "m-1", text: "one" },
    { node: "ask#2", exchange: 1, text: "two" },
  ]);

  appendFileSync(join(dir, "artifacts", readdirSync(join(dir, "artifacts"))[0]!, "result"), "x");
  await expect(listModelCalls(dir)).rejects.toMatchObject({ code: "not-verified" });
});
