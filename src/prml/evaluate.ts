import {
  EVALUATION,
  LINKAGE_FORMAT,
  type LinkageFinal,
  type LinkageStart,
  PrmlError,
  type PrmlManifest,
  prmlText,
  VERDICT_CODES,
  verdictOn,
} from "../format/index.js";
import {
  current,
  RecordError,
  type RunOptions,
  type RunResult,
  run,
  type StageOptions,
  stage,
} from "../record/index.js";
import { sha256Hex } from "../util/index.js";
import { assertDataset, assertLocked, loadManifest } from "./files.js";

/** The options of a run, and the data set that the manifest names. */
export interface EvaluateOptions extends RunOptions {
  /** The file whose SHA-256 is the manifest's `dataset.hash`. */
  dataset: string;
}

const AUTHORED = "operator-authored";
const RECORDED = {
  instrument: { id: "prml-linkage", version: "0", kind: "evaluation" },
  inputs: [],
  output: AUTHORED,
} satisfies StageOptions;

/**
 * Records `fn` as a run that begins with the locked manifest and ends with the metric that `fn` returns. Before `fn`
 * starts, it refuses a manifest that is not locked or has changed, and a data set with another hash.
 *
 * The first stage, `prml.start`, holds the canonical manifest and a start record. The last, `prml.result`, holds the
 * final record. Both records follow `prml-linkage/0`, a draft that may change, at its tier L2. Tier L3 needs the start
 * record anchored before the run ends, and is never claimed.
 */
export async function evaluate(
  manifest: string,
  options: EvaluateOptions,
  fn: (claim: { seed: bigint | null }) => Promise<number>,
): Promise<RunResult<number> & { verdict: "pass" | "fail" }> {
  if (typeof manifest !== "string" || typeof options?.dataset !== "string" || typeof fn !== "function") {
    throw new RecordError(
      "bad-argument",
      "evaluate() takes a manifest's path, options with the `dataset`'s path, and a function.",
    );
  }
  const { dataset, stages = [], ...runOptions } = options;
  const locked = await loadManifest(manifest);
  assertLocked(locked);
  await assertDataset(dataset, locked.claim);

  const declared = [EVALUATION.startStage, ...stages, EVALUATION.resultStage];
  const result = await run({ ...runOptions, stages: declared }, async () => {
    const finish = begin(locked);
    const observed = await fn({ seed: locked.seed });
    if (typeof observed !== "number" || !Number.isFinite(observed)) {
      const got = typeof observed === "number" ? observed : `a value of the type ${typeof observed}`;
      throw new PrmlError(
        "bad-observed",
        `The evaluation must return its metric as a finite number; it returned ${got}.`,
      );
    }
    // Checked again, in case the data set changed while `fn` ran.
    await assertDataset(dataset, locked.claim);
    finish(observed);
    return observed;
  });
  return { ...result, verdict: verdictOn(locked.claim, result.value) };
}

/** Records the manifest and the start record. Returns a function that records the final record. */
function begin({ claim, canonical, modelVersion }: PrmlManifest): (observed: number) => void {
  const [startedAt, clock] = [Date.now(), performance.now()];
  const start: LinkageStart = {
    linkage_version: LINKAGE_FORMAT,
    manifest_hash: claim.hash,
    receipt: null,
    run: {
      id: String(current().runId),
      started_at: new Date(startedAt).toISOString(),
      environment: `node ${process.versions.node} ${process.platform} ${process.arch}`,
      model_version: modelVersion,
      dataset_hash: claim.dataset.hash,
    },
  };
  recordTexts(EVALUATION.startStage, { [EVALUATION.manifest]: canonical, [EVALUATION.start]: prmlText(start) });

  return (observed) => {
    // By the monotonic clock and rounded up, since the finish must come strictly after the start.
    const finishedAt = startedAt + Math.floor(performance.now() - clock) + 1;
    const raw = `${observed}\n`;
    const final: LinkageFinal = {
      ...start,
      start_hash: sha256Hex(prmlText(start)),
      result: {
        observed,
        digest: sha256Hex(raw),
        exit_code: VERDICT_CODES[verdictOn(claim, observed)],
        finished_at: new Date(finishedAt).toISOString(),
      },
    };
    recordTexts(EVALUATION.resultStage, { [EVALUATION.observed]: raw, [EVALUATION.final]: prmlText(final) });
  };
}

/** Records a stage whose outputs are these texts, unchanged, so that each digest in the record is a PRML hash. */
function recordTexts(name: string, texts: Record<string, string>): void {
  const record = (): void => {
    for (const [file, text] of Object.entries(texts)) current().output(file, text, AUTHORED);
  };
  stage(name, record, RECORDED)();
}
