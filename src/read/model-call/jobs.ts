// A job is a background response or a batch: one request starts it, and later ones fetch its state and its results.
import { chargesOfMessage } from "./anthropic.js";
import type { Charge, Dialect, ModelApi } from "./dialect.js";
import { readGenerated, readInteraction } from "./gemini.js";
import { at, latest, list, string } from "./json.js";
import { readOpenAiBody } from "./openai.js";

interface Fetched {
  /** The last id in the path. */
  id: string;
  parts: readonly unknown[];
  /** Whether the response was recorded to its end. */
  isWhole: boolean;
}

interface JobRoute {
  /** Its first group is the id of the job, or of the file of its results. */
  path: RegExp;
  /** Nothing if the response is not about a job, since other services have such paths too. */
  read(fetched: Fetched): Charge[];
}

/** The first that matches is used. */
export const JOB_ROUTES: readonly JobRoute[] = [
  { path: /\/responses\/([^/]+)(?:\/cancel)?$/, read: backgroundResponse },
  { path: /\/interactions\/([^/]+)(?:\/cancel)?$/, read: interaction },
  { path: /\/messages\/batches\/([^/]+)\/results$/, read: anthropicResults },
  { path: /\/batches\/([^/:]+)(?:[/:]cancel)?$/, read: batchState },
  { path: /\/files\/([^/:]+)(?:\/content|:download)$/, read: resultsFile },
];

/** The job, if later requests may fetch this call's answer and would count it again. */
export function jobStartedBy({ api }: Dialect, request: unknown, responseId?: string): Pick<Charge, "job" | "result"> {
  const job = lastSegment(responseId);
  if (api.endsWith("-batch") || at(request, "background") === true) return { job };
  // A fetched interaction does not say whether it ran in the background. One that did not may take several requests.
  return api === "gemini-interactions" ? { job, result: 0 } : {};
}

/** A response that was not made in the background is counted where it was asked for. */
function backgroundResponse({ id, parts }: Fetched): Charge[] {
  const response = latest(parts, "response") ?? parts[0];
  if (at(response, "background") !== true) return [];
  const charge = readOpenAiBody(response);
  return [{ ...charge, api: "openai-responses", job: id, billed: hasEnded(response) ? charge.billed : undefined }];
}

function interaction({ id, parts }: Fetched): Charge[] {
  const state = latest(parts, "interaction") ?? parts[0];
  if ((at(state, "model") ?? at(state, "agent") ?? at(state, "usage", "total_tokens")) === undefined) return [];
  const charge = readInteraction(parts);
  return [{ ...charge, job: id, billed: hasEnded(state) ? charge.billed : undefined }];
}

function batchState(fetched: Fetched): Charge[] {
  const { id: job, parts } = fetched;
  const [state] = parts;
  if (at(state, "type") === "message_batch") return [{ api: "anthropic-batch", job }];
  if (at(state, "object") === "batch") {
    const { model, billed } = readOpenAiBody(state);
    const resultsFile = string(at(state, "output_file_id"));
    // A batch that is still running gives the counts so far.
    return [{ api: "openai-batch", job, model, resultsFile, billed: hasEnded(state) ? billed : undefined }];
  }
  const model = string(at(state, "metadata", "model"));
  if (model === undefined) return [];
  const output = at(state, "metadata", "output") ?? at(state, "response");
  const inlined = list(at(output, "inlinedResponses", "inlinedResponses"));
  const results = inlined.flatMap((each) => at(each, "response") ?? []).map(readGenerated);
  const resultsFile = lastSegment(string(at(output, "responsesFile")));
  const shared = { api: "gemini-batch", job, model: lastSegment(model) } as const;
  return results.length > 0 ? numbered(shared.api, fetched, results, shared.model) : [{ ...shared, resultsFile }];
}

function anthropicResults(fetched: Fetched): Charge[] {
  const messages = fetched.parts.flatMap((line) => at(line, "result", "message") ?? []);
  return numbered("anthropic-batch", fetched, messages.flatMap(chargesOfMessage));
}

/** Vendors do not bill the requests of a batch that failed. */
function resultsFile(fetched: Fetched): Charge[] {
  const responses = fetched.parts.map((line) => at(line, "response"));
  const bodies = responses.filter((each) => at(each, "status_code") === 200 && at(each, "body", "usage"));
  if (bodies.length > 0) {
    return numbered(
      "openai-batch",
      fetched,
      bodies.map((each) => readOpenAiBody(at(each, "body"))),
    );
  }
  const generated = responses.filter((each) => at(each, "usageMetadata"));
  return generated.length > 0 ? numbered("gemini-batch", fetched, generated.map(readGenerated)) : [];
}

/** A download that broke off says that there is a batch, but not what all of it cost. */
function numbered(
  api: ModelApi,
  { id: job, isWhole }: Fetched,
  results: Omit<Charge, "api">[],
  model?: string,
): Charge[] {
  if (!isWhole || results.length === 0) return [{ api, job }];
  return results.map((result, index) => ({ ...result, api, job, model: result.model ?? model, result: index + 1 }));
}

function hasEnded(state: unknown): boolean {
  return !/^(queued|validating|in_progress|finalizing|cancelling)$/.test(string(at(state, "status")) ?? "");
}

function lastSegment(name: string | undefined): string | undefined {
  return name?.slice(name.lastIndexOf("/") + 1);
}
