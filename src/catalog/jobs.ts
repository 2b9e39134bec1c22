// Counts a background response or a batch once, however many exchanges and runs report it.
import type { CallRow } from "../read/index.js";

/** A row, and the key of the line of the report that it would go to. */
export interface KeyedCall {
  call: CallRow;
  key: string | null;
}

interface Job {
  /** The earliest report. The job's tokens go to that one's day, stage and tags. */
  first: KeyedCall;
  /** The report with the most tokens. */
  fullest: CallRow;
  resultsFile: string | null;
  results: Map<number, CallRow>;
}

export class Jobs {
  readonly #byId = new Map<string, Job>();
  /** Requests that were billed by themselves. Fetching their job later adds nothing. */
  readonly #direct: KeyedCall[] = [];

  add(id: string, report: KeyedCall): void {
    const { call } = report;
    if (call.job_result === 0) {
      this.#direct.push(report);
      return;
    }
    const job = this.#byId.get(id) ?? { first: report, fullest: call, resultsFile: null, results: new Map() };
    this.#byId.set(id, job);
    job.first = earlier(job.first, report);
    job.resultsFile ??= call.job_results_file;
    if (call.job_result !== null) job.results.set(call.job_result, call);
    else if (tokensOf(call) > tokensOf(job.fullest)) job.fullest = call;
  }

  /** One call for each result of a job, or one for the whole job if its results were not fetched. */
  *calls(): Generator<KeyedCall> {
    const files = new Set(
      [...this.#byId].flatMap(([id, { resultsFile }]) => (resultsFile === id ? [] : [resultsFile])),
    );
    const billed = new Set(this.#direct.map(({ call }) => call.job));
    yield* this.#direct;
    for (const [id, job] of this.#byId) {
      if (files.has(id) || billed.has(id)) continue;
      const file = job.resultsFile === null ? undefined : this.#byId.get(job.resultsFile);
      const results = file?.results.size ? file.results : job.results;
      const { call: start, key } = job.first;
      for (const call of results.size > 0 ? results.values() : [job.fullest]) {
        const { stage, started, requested_model } = start;
        yield { call: { ...call, stage, started, requested_model, model: call.model ?? start.model }, key };
      }
    }
  }
}

/** Ties go by the key, so that the order in which runs are read does not matter. */
function earlier(a: KeyedCall, b: KeyedCall): KeyedCall {
  if (a.call.started !== b.call.started) return a.call.started < b.call.started ? a : b;
  return String(a.key) <= String(b.key) ? a : b;
}

/** A report that has no counts is below one that counts nothing, and the least is one that names no model either. */
function tokensOf({ input_tokens, output_tokens, model }: CallRow): number {
  if (input_tokens === null && output_tokens === null) return model === null ? -2 : -1;
  return (input_tokens ?? 0) + (output_tokens ?? 0);
}
