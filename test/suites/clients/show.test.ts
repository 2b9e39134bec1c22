import { expect, test } from "vitest";
import { stage } from "../../../src/entry/record.js";
import { openToShow } from "../../../src/view/model/open.js";
import { summarizeRun } from "../../../src/view/model/run.js";
import { canary } from "../../capture/owner.js";
import { CLIENTS } from "./clients.js";
import { record } from "./recorded.js";
import { answerTo, serveVendors } from "./vendors.js";

const MODEL_CLIENTS = CLIENTS.filter(({ name }) => /^(openai|Anthropic|Gemini|AI SDK|LangChain)/.test(name));

test.each(MODEL_CLIENTS)("show reads a call by $name as a model call", async ({ name, ask }) => {
  const { origin } = await serveVendors();
  const { closed } = await record(stage("generate", () => ask(origin, canary(), "Où est la gare?")));
  const [generate] = (await summarizeRun(await openToShow(closed.dir))).stages;
  expect(generate.exchanges[0].modelCall).toMatchObject({
    streamed: name.endsWith("streamed"),
    requestedModel: "stand-in",
    answeringModel: "stand-in-2026",
    requestId: "req_1",
    text: answerTo("Où est la gare?"),
    ...(name.startsWith("Anthropic") && { parameters: { max_tokens: 9 } }),
    // This stand-in for OpenAI sends no usage in a stream.
    ...((/^(Anthropic|Gemini)/.test(name) || !name.endsWith("streamed")) && { usage: { input: 3, output: 5 } }),
  });
});
