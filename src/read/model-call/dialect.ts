import { unlessEmpty } from "../../util/index.js";
import { asText, at, defined, list, number, string, sum } from "./json.js";

export type ModelApi =
  | "openai-chat"
  | "openai-completions"
  | "openai-responses"
  | "openai-embeddings"
  | "openai-transcriptions"
  | "openai-images"
  | "openai-batch"
  | "anthropic-messages"
  | "anthropic-batch"
  | "gemini-interactions"
  | "gemini-batch"
  | "gemini-generate"
  | "gemini-embeddings"
  | "vertex-embeddings"
  | "bedrock-converse"
  | "bedrock-invoke"
  | "cohere-chat"
  | "cohere-embeddings"
  | "ollama-chat"
  | "ollama-generate"
  | "ollama-embeddings"
  | "rerank"
  | "ai-gateway";

/** Token counts as the vendor gave them. */
export interface Usage {
  /** Anthropic and Bedrock leave `cachedInput` and `cacheWrite` out of it. The others count them in. */
  input?: number;
  output?: number;
  total?: number;
  /** Read from a cache. */
  cachedInput?: number;
  /** Written to a cache. */
  cacheWrite?: number;
  reasoning?: number;
}

/** Billed tokens, counted alike for all vendors: `input` includes cached tokens, and `output` includes reasoning. */
export interface Billed extends Pick<Usage, "input" | "output" | "cachedInput" | "cacheWrite"> {
  /** The part of `cacheWrite` that is kept for an hour, at a higher price. */
  cacheWriteHour?: number;
}

/** One model's part of the bill for an exchange. */
export interface Charge {
  api: ModelApi | "unknown";
  /** The one that answered. */
  model?: string;
  requestedModel?: string;
  billed?: Billed;
  /** Set if more was billed than `billed` says. It tells why, as in "broke off". */
  undercounted?: string;
  /** The id of the background response or batch, which several exchanges may report. For a file, the file's id. */
  job?: string;
  /** Its number among the results of a batch, from 1. 0 for a request that is billed by itself. */
  result?: number;
  /** The id of the file that holds the job's results. */
  resultsFile?: string;
}

/** A call that the model asked for, or that its vendor ran. */
interface ToolCall {
  /** A tool without a name goes by its type, such as `web_search_call`. */
  name: string;
  /** JSON text, or the free text of a custom tool, as far as it came. */
  arguments: string;
}

export interface ModelAnswer {
  answeringModel?: string;
  /** From the response's body. */
  responseId?: string;
  usage?: Usage;
  /** Of the first choice, without the model's reasoning. */
  text?: string;
  toolCalls?: ToolCall[];
  finishReason?: string;
}

/** One vendor's endpoint. */
export interface Dialect {
  api: ModelApi;
  path: RegExp;
  /** Set if only a model API has such a path, so that the request need not name a model. */
  unmistakable?: true;
  /** Whether a request to that path is a call. By default, one that names a model and holds a prompt. */
  accepts?(request: Record<string, unknown>): boolean;
  /** The request headers that name the model. A request without one is no call. */
  modelHeaders?: string[];
  /** The model that a request asks for, where that is not its member `model`. */
  modelOf?(request: Record<string, unknown>): string | undefined;
  /** The request's members that hold the prompt, as opposed to settings. */
  content: readonly string[];
  /** `parts` is the one JSON document of a plain response, or each event of a stream. */
  read(parts: readonly unknown[]): ModelAnswer;
  /** The response headers that hold the counts which its body may lack. */
  usageHeaders?: { [Name in keyof Usage]: string };
  /** Set if a stream may give counts before its end, which are then not the final ones. */
  countsAsItGoes?: true;
  /** The other models that the vendor ran for this call, and bills apart. */
  consulted?(parts: readonly unknown[]): Partial<Charge>[];
  /** Converts the counts, for a vendor that counts in another way. */
  billed?(counts: Usage, parts: readonly unknown[]): Billed;
}

/** The charge for the model that answered, then those for the models that it consulted. */
export function chargesFor(
  dialect: Dialect,
  parts: readonly unknown[],
  answer = dialect.read(parts),
): [Charge, ...Charge[]] {
  const { api } = dialect;
  const billed = answer.usage && (dialect.billed?.(answer.usage, parts) ?? answer.usage);
  const others = dialect.consulted?.(parts) ?? [];
  return [{ api, model: answer.answeringModel, billed }, ...others.map((other) => ({ api, ...other }))];
}

/** For vendors whose `input` counts only the tokens that no cache touched. */
export function withCacheInInput(counts: Usage): Billed {
  return { ...counts, input: sum([counts.input, counts.cachedInput, counts.cacheWrite]) };
}

export function usage(counts: { [Name in keyof Usage]: unknown }): Usage | undefined {
  const given = defined(Object.fromEntries(Object.entries(counts).map(([name, count]) => [name, number(count)])));
  return Object.keys(given).length > 0 ? given : undefined;
}

/** Each of `calls` has a `name`, and its arguments in the member `argumentsIn`. */
export function toolCalls(calls: unknown[], argumentsIn = "arguments"): ToolCall[] | undefined {
  return unlessEmpty(
    calls.map((call) => ({ name: string(at(call, "name")) ?? "", arguments: asText(at(call, argumentsIn)) })),
  );
}

/** The choice with index 0, if any. Streams interleave their choices, and some omit an index of 0. */
export function firstChoice(choices: unknown): unknown[] {
  return list(choices)
    .filter((choice) => (at(choice, "index") ?? 0) === 0)
    .slice(0, 1);
}
