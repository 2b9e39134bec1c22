import { stageModel } from "stagewire/agent";
import { recordHandler } from "stagewire/server";

declare const gpt: object, streamText: (options: object) => { toTextStreamResponse(): Response }; // from the AI SDK

const model = stageModel(gpt);
export const POST = recordHandler({ stages: ["model"] }, async (request) =>
  streamText({ model, prompt: await request.text() }).toTextStreamResponse(),
);
