// Real exchanges with model APIs, sent again over loopback and read from the run that recorded them.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { openRun } from "../../../src/entry/read.js";
import { stage } from "../../../src/entry/record.js";
import { corpus, skipWithoutCorpus } from "../../support/project.js";
import { rawServer, recorded, response } from "../../view/show/support.js";

beforeEach(skipWithoutCorpus);

const file = join(corpus, "model-calls/cases.jsonl");
const cases = existsSync(file)
  ? readFileSync(file, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
  : [];

test("the corpus is there", () => expect(cases.length).toBeGreaterThanOrEqual(124));

test.each(cases)("$name", async ({ request, response: { status, headers, body, bodyBase64 }, expected }) => {
  const { url } = await rawServer(response(body ?? Buffer.from(bodyBase64, "base64"), headers, `${status} Status`));
  const { pathname, search } = new URL(request.url);
  const post = async () => (await fetch(url + pathname + search, { method: "POST", body: request.body })).arrayBuffer();
  const run = await openRun(await recorded(stage("call", post)));
  const [call] = await run.stages[0].modelCalls();
  expect(call).toBeDefined();
  expect({ ...call, toolCalls: (call.toolCalls ?? []).map(({ name }) => name) }).toMatchObject(expected);
  if (status >= 400) expect(call.error).toBeTruthy();
});
