import MiniSearch from "minisearch";
import { digestOf, stage } from "stagewire";
import { FAQ, POLICIES } from "../shared/handbook.js";
import { promptFor } from "../shared/prompt.js";
import { terms } from "../shared/text.js";
import { installedVersion } from "../shared/version.js";

/** The index lives in a closure, so its documents' digest goes into the pin. */
function searchStage(name, documents) {
  const index = new MiniSearch({ fields: ["title", "text"], tokenize: terms });
  index.addAll(documents.map((document, id) => ({ id, ...document })));
  const topK = 2;
  const search = async (question) =>
    index
      .search(question)
      .slice(0, topK)
      .map(({ id }) => documents[id]);
  return stage(name, search, {
    rederivable: true,
    instrument: {
      id: "minisearch",
      version: installedVersion("minisearch", import.meta.url),
      kind: "retriever",
      config: { topK, documents: digestOf(documents) },
    },
    inputs: [{ name: "question", trust: "externally-sourced" }],
    output: "operator-authored",
  });
}

export const searchPolicies = searchStage("search-policies", POLICIES);
export const searchFaq = searchStage("search-faq", FAQ);

// It returns the vendor's stream, which the caller gets at once. The record is written when the stream ends.
export const generate = stage(
  "generate",
  (question, sources, openai, signal) => {
    const messages = [{ role: "user", content: promptFor(question, sources) }];
    return openai.chat.completions.create({ model: "stand-in", messages, stream: true }, { signal });
  },
  {
    instrument: { id: "openai-node", version: installedVersion("openai", import.meta.url), kind: "model-client" },
    inputs: [
      { name: "question", trust: "externally-sourced" },
      { name: "sources", trust: "operator-authored" },
      { name: "client", trust: "operator-authored" },
      { name: "signal", trust: "operator-authored" },
    ],
    output: "model-generated",
  },
);
