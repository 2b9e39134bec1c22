import { current, drain } from "stagewire";
import { stageModel, stageTools } from "stagewire/agent";
import { recordHandler } from "stagewire/server";

// From the AI SDK, and your own tools.
declare function openai(id: string): object;
declare function streamText(options: object): { toTextStreamResponse(): Response };
declare const search: object, refund: object;

const model = stageModel(openai("gpt-4.1"));
const tools = stageTools({ search, refund });

export const POST = recordHandler({ optional: ["model", "tool"] }, async (request) => {
  const { user, prompt } = await request.json();
  current().tag({ user });
  return streamText({ model, tools, prompt }).toTextStreamResponse();
});

process.once("SIGTERM", () => drain().then(() => process.exit()));
