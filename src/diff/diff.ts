import type { OnProgress, Reader } from "../files/index.js";
import { type Citation, StagewireError } from "../format/index.js";
import { messageOf } from "../util/index.js";
import type { Result } from "../verify/index.js";
import type { Change } from "./changes.js";
import { type Ignored, IgnoreRules } from "./ignore.js";
import { otherInputOf } from "./output.js";
import { openCited, openSource, type SourceRun } from "./source.js";
import { compareStages } from "./stages.js";
import { differs, type StageDiff } from "./verdict.js";

/** What `diff` leaves out of the comparison. */
export interface DiffOptions {
  /** Fields to leave out: `took`, `meta.took`, or either in one stage, as `search:took`. */
  ignore?: readonly string[];
  /** Called as the work goes on, with how much is done and how much there is. */
  onProgress?: OnProgress;
}

/** Two runs, `a` and `b`, compared stage by stage. */
export interface Comparison {
  a: Citation;
  b: Citation;
  /** The first node that differs. */
  first?: string;
  /** If no output differs though an input does: how the runs' own inputs differ, or else those of the call `node`. */
  otherInput?: { node?: string; changes: Change[] };
  stages: StageDiff[];
  /** Where the two runs cite different runs, those are compared too. */
  cited: CitedComparison[];
  summary: { same: number; differing: number; could_not_check: number; result: Result };
}

/** Two earlier runs that the compared runs cite, compared in their turn. */
export interface CitedComparison {
  /** The first node that cites them. */
  node: string;
  a: Citation;
  b: Citation;
  comparison?: Comparison;
  /** Why there is no comparison. */
  reason?: string;
}

/** What `diff` gives: the comparison, and the fields that were left out of it. */
export interface DiffReport extends Comparison {
  ignored: Ignored[];
}

const MAX_CITATION_DEPTH = 8;

/**
 * Verifies two runs, then finds where they first differ and why. It compares the stages' outputs and outcomes, and
 * what the runs' functions returned if both runs kept that.
 *
 * These differences are left out. `ignored` lists the fields among them:
 * - Ids, times and durations in an object shaped like a response of OpenAI, Anthropic, Gemini, Ollama, AWS, Qdrant,
 *   axios or the AI SDK, a LangChain message or a tool call. Your own `id` is always compared.
 * - The order of an object's or a Map's keys.
 * - The container of equal data, such as a typed array against an array, or a hole against `undefined`.
 * - A class name that a minifier or a bundler changed, such as `Doc` against `_Doc` or `e`.
 * - The five-digit port of a loopback URL, and a served response's headers that were cut or describe the connection.
 *
 * These are never recorded or compared:
 * - State in a closure, a `WeakMap` or another process; what an object inherits; which equal parts are one object.
 * - The line endings and byte-order mark of an output that is one string, unless the stage is a receipt.
 * - An error's `stack`, a RegExp's `lastIndex`, a File's `lastModified`, hidden methods, a symbol key that holds
 *   `true`, and properties added to bytes or a Blob.
 * - The class of an array, a Map, a Set or a Date, and of a thrown error anything but its outcome.
 * - What vendors' clients hide on an answer: `_request_id`, `output_parsed` and `initialPromptTokenCount`.
 *
 * Release 0.1.0 left out named properties and an error's `cause`, so those cannot be checked in its runs. Runs that
 * `onetrace` wrote hold only digests of their settings, and their links to a corpus are not followed.
 */
export async function diff(a: string | Reader, b: string | Reader, options: DiffOptions = {}): Promise<DiffReport> {
  const ignoreRules = new IgnoreRules(options.ignore);
  const comparison = await compare(await openSource(a), await openSource(b), ignoreRules, 0, options.onProgress);
  return { ...comparison, ignored: ignoreRules.list() };
}

async function compare(
  a: SourceRun,
  b: SourceRun,
  ignoreRules: IgnoreRules,
  depth: number,
  onProgress?: DiffOptions["onProgress"],
): Promise<Comparison> {
  const cited = new Map<string, CitedComparison>();

  async function compareCited(x: Citation, y: Citation): Promise<Pick<CitedComparison, "comparison" | "reason">> {
    if (depth === MAX_CITATION_DEPTH) return { reason: `Citations are followed ${MAX_CITATION_DEPTH} runs deep.` };
    try {
      return { comparison: await compare(await openCited(a, x), await openCited(b, y), ignoreRules, depth + 1) };
    } catch (error) {
      if (error instanceof StagewireError) return { reason: messageOf(error) };
      throw error;
    }
  }

  async function follow(x: Citation, y: Citation, node: string): Promise<boolean> {
    const known = cited.get(x.head + y.head) ?? { node, a: x, b: y, ...(await compareCited(x, y)) };
    cited.set(x.head + y.head, known);
    return known.comparison?.summary.result !== "PASS";
  }

  const stages = await compareStages(a.run, b.run, ignoreRules, follow, onProgress);
  const differing = stages.filter(differs).length;
  const unchecked = stages.filter(({ verdict }) => verdict === "could-not-check").length;
  const result = differing > 0 ? "FAIL" : unchecked > 0 || stages.length === 0 ? "NOT-RUN" : "PASS";
  return {
    a: a.citation,
    b: b.citation,
    first: stages.find(differs)?.node,
    otherInput: differing > 0 ? undefined : await otherInputOf([a.run, b.run], stages, ignoreRules),
    stages,
    cited: [...cited.values()],
    summary: { same: stages.length - differing - unchecked, differing, could_not_check: unchecked, result },
  };
}
