// The requests that start a batch. They have no answer yet: jobs.ts reads what is fetched later.
import type { Dialect, ModelAnswer } from "./dialect.js";
import { at, latest, list, string } from "./json.js";

export const BATCHES: Dialect[] = [
  {
    api: "anthropic-batch",
    path: /\/messages\/batches$/,
    accepts: (request) => at(list(request.requests)[0], "params") !== undefined,
    content: ["requests"],
    modelOf(request) {
      const [first, ...others] = new Set(list(request.requests).map((each) => at(each, "params", "model")));
      return others.length === 0 ? string(first) : undefined;
    },
    read,
  },
  { api: "openai-batch", path: /\/batches$/, accepts: (request) => "input_file_id" in request, content: [], read },
  {
    api: "gemini-batch",
    path: /:(batchGenerateContent|asyncBatchEmbedContent)$/,
    unmistakable: true,
    content: ["batch"],
    read,
  },
];

function read(parts: readonly unknown[]): ModelAnswer {
  return {
    answeringModel: string(latest(parts, "model")),
    responseId: string(latest(parts, "id") ?? latest(parts, "name")),
  };
}
