// An AI SDK model, known by the methods that its provider specification gives it.

import { current, RecordError, type StageOptions } from "../../record/index.js";
import { errorWithCode, type Method } from "../../util/index.js";
import { canCall, stageFailer, stageWith, withMethods } from "./stages.js";

const CALLS = ["doGenerate", "doStream", "doEmbed", "doRerank", "doDecide", "doEvaluate", "doExtract"];
const UNFINISHED = ["error", "interrupted", "unknown"];

interface Part {
  type?: string;
  error?: unknown;
  /** A string before version 3 of the specification. */
  finishReason?: string | { unified: string; raw?: string };
}

/**
 * Gives an AI SDK model of which each call is a record of the stage `model`, with the model's id as its instrument.
 * The result is `model-generated`, unless `options` say otherwise. Outside a run, it is the same model as before.
 *
 * It takes a language, embedding or reranking model, and each retry is a record of its own. An error part in the
 * stream, or a stream that ends with no finish reason, is recorded as `error`.
 */
export function stageModel<Model>(model: Model, options?: StageOptions): Model {
  const { modelId: id, provider } = Object(model);
  const calls = CALLS.filter((name) => canCall(model, name));
  if (calls.length === 0 || typeof id !== "string") {
    throw new RecordError(
      "bad-argument",
      'stageModel() takes an AI SDK model, such as openai("gpt-4.1") or gateway("openai/gpt-4.1"), and not its name. ' +
        "Wrap a call to any other client in stage().",
    );
  }
  const asStage = stageWith(
    { stage: "model", id, config: { provider }, input: "externally-sourced", output: "model-generated" },
    options,
  );

  const staged =
    (name: string): Method =>
    async (given) => {
      if (current().runId === undefined) return Object(model)[name](given);
      // Raw headers and bodies. The exchange has them already, with their secrets cut.
      let beside = {};
      const result = await asStage(async () => {
        const fail = stageFailer();
        const { request, response, ...rest } = await Object(model)[name](given);
        beside = { ...(request && { request }), ...(response && { response }) };
        if (name !== "doStream") {
          if (reasonOf(rest) === "error") fail(badFinish(rest));
          return rest;
        }
        const { stream, ...others } = rest;
        beside = { ...beside, ...others };
        return failingOnErrors(stream, fail);
      }, recordable(given));
      return name === "doStream" ? { ...beside, stream: result } : { ...beside, ...result };
    };
  return withMethods(model as Model & object, new Map(calls.map((name) => [name, staged(name)])));
}

/** The exchange has the headers. Zod hides functions in a JSON Schema, which are not sent and are no data. */
function recordable({ abortSignal: _signal, headers: _headers, ...params }: Record<string, unknown>): object {
  const asSent = (name: string, value: unknown): unknown =>
    name === "tools" || name === "responseFormat" ? JSON.parse(JSON.stringify(value)) : value;
  const set = Object.entries(params).filter(([, value]) => value !== undefined);
  return Object.fromEntries(set.map(([name, value]) => [name, asSent(name, value)]));
}

/** A provider reports a vendor's error as one more part, and ends a stream that broke off as if it were whole. */
function failingOnErrors(stream: ReadableStream<Part>, fail: (error: unknown) => void): ReadableStream<Part> {
  const reader = stream.getReader();
  let finish: Part = {};
  let cancelled = false;
  const source: UnderlyingDefaultSource<Part> = {
    async pull(controller) {
      const { done, value: part } = await reader.read();
      if (cancelled) return;
      if (done) {
        if (UNFINISHED.includes(reasonOf(finish))) fail(badFinish(finish));
        return controller.close();
      }
      if (part.type === "error") fail(part.error);
      if (part.type === "finish") finish = part;
      controller.enqueue(part);
    },
    cancel(reason) {
      cancelled = true;
      return reader.cancel(reason);
    },
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}

function reasonOf({ finishReason }: Part): string {
  if (!finishReason) return "unknown";
  if (typeof finishReason === "string") return finishReason;
  return finishReason.unified === "other" && finishReason.raw === undefined ? "unknown" : finishReason.unified;
}

function badFinish(part: Part): Error {
  return reasonOf(part) === "error"
    ? errorWithCode("finish-error", "The model finished with an error.")
    : errorWithCode("no-finish", "The stream ended before the model had finished.");
}
