import type { VNode } from "preact";
import { claimText } from "../../format/index.js";
import { readEvaluation, type StoredRun } from "../../read/index.js";
import { sentence, visible } from "../model/wording.js";
import { useLoaded } from "./hooks.js";
import { Digest, Mark, Unshown } from "./marks.js";

interface Props {
  run: StoredRun;
  hasFailed: boolean;
  /** For a run that is no evaluation. */
  otherwise: VNode;
}

/** An evaluation has a claim and a result, where another run has a question and an answer. */
export function Evaluation({ run, hasFailed, otherwise }: Props): VNode {
  const { value, error } = useLoaded(() => readEvaluation(run), [run]);
  if (error !== undefined) return <Unshown why={error} />;
  if (value === undefined) return otherwise;
  const { claim, observed, problem } = value;
  const verdict = hasFailed ? undefined : value.verdict;
  return (
    <section class="exchange" aria-label="The evaluation">
      <div>
        <h2>Claimed</h2>
        <div>
          <p class="statement">{claim ? visible(claimText(claim)) : "The claim cannot be read."}</p>
          {claim && (
            <p class="caption">
              On the data set <b>{visible(claim.dataset.id)}</b>, by the manifest <Digest of={claim.hash} />
            </p>
          )}
        </div>
      </div>
      <div>
        <h2>Observed</h2>
        <div>
          <p class="statement">
            {observed ?? "No value."} {verdict === "pass" && <Mark tone="pass">The claim holds</Mark>}
            {verdict === "fail" && <Mark tone="fail">The claim does not hold</Mark>}
            {verdict === undefined && <Mark tone="none">No verdict</Mark>}
          </p>
          <p class="caption">
            {verdict
              ? "The run began with this claim and ended with this value (tier L2 of the PRML draft). It does not show that no other run was tried."
              : visible(sentence(problem?.detail ?? "the run failed its check"))}
          </p>
        </div>
      </div>
    </section>
  );
}
