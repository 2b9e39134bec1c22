// One run: what was asked and answered, why, and how it went.
import type { VNode } from "preact";
import { claimText } from "../../format/index.js";
import type { Tracer } from "../../lineage/index.js";
import { readEvaluation, type StoredRecord, type StoredRun } from "../../read/index.js";
import { isInconsistency, type Row } from "../../verify/index.js";
import { isRecordAltered } from "../model/content.js";
import type { ShownRun } from "../model/evidence.js";
import { type GistPart, gistOf, undeliveredRepliesOf } from "../model/gist.js";
import { limitSentences } from "../model/limits.js";
import { failedOrRefused, RUN_OUTCOMES, type RunOutcome } from "../model/run.js";
import { TROUBLE_PHRASES, troublesOf } from "../model/troubles.js";
import { sentence, visible } from "../model/wording.js";
import { Claims } from "./claims.js";
import { Conversation } from "./conversation.js";
import { useLoaded, usePaged } from "./hooks.js";
import { CannotShow, Digest, ErrorBoundary, Mark, MarkedIfAltered, Notice, Section } from "./marks.js";
import { type Route, ShownRunId, StageLink } from "./route.js";
import { Sources } from "./sources.js";
import { Timeline } from "./timeline.js";
import { Text, Value } from "./value.js";

interface RunProps {
  shown: ShownRun;
  rows?: Row[];
  route: Route;
  tracer?: Tracer;
}

export function RunScreen({ shown: { id, run, cited }, rows, route, tracer }: RunProps): VNode {
  if (run === undefined) {
    const erased = rows?.find(({ code }) => code === "pack-run-erased" || code === "run-erased");
    return <Notice>{erased ? visible(sentence(erased.detail)) : "This run has no records that can be shown."}</Notice>;
  }
  return (
    <ShownRunId.Provider value={id}>
      <Evaluation run={run} hasFailed={rows?.some(isInconsistency) ?? false} otherwise={<GistPanel run={run} />} />
      <Troubles run={run} />
      <ErrorBoundary>
        <ClaimsAndSources id={id} run={run} tracer={cited ? undefined : tracer} />
      </ErrorBoundary>
      <ErrorBoundary>
        <Conversation run={run} />
      </ErrorBoundary>
      <Timeline run={run} rows={rows} route={route} />
      <Unseen run={run} />
    </ShownRunId.Provider>
  );
}

function ClaimsAndSources({ id, run, tracer }: { id: string; run: StoredRun; tracer?: Tracer }): VNode {
  const { value } = useLoaded(async () => tracer && { ...(await tracer.trace(id, run)), tracer }, [run]);
  const traced = value?.hasIngests ? value : undefined;
  return (
    <>
      <Claims run={run} traced={traced} />
      {traced && <Sources traced={traced} />}
    </>
  );
}

export function OutcomeMark({ outcome }: { outcome: RunOutcome }): VNode {
  if (outcome === "ok") return <span class="quiet">{RUN_OUTCOMES.ok}</span>;
  return <Mark tone={outcome === "error" ? "fail" : "caution"}>{RUN_OUTCOMES[outcome]}</Mark>;
}

export function GistPanel({ run, label = "What was asked and answered" }: { run: StoredRun; label?: string }): VNode {
  const { value: gist, error } = useLoaded(() => gistOf(run), [run]);
  const undelivered = useLoaded(() => undeliveredRepliesOf(run), [run]).value;
  const troubled = failedOrRefused(run).at(-1);
  const position = (stored: StoredRecord): number => run.records.indexOf(stored);
  const { answered } = gist ?? {};
  const isOvertaken = troubled && answered && !answered.isDelivered && position(troubled) >= position(answered.stored);
  return (
    <section class="exchange" aria-label={label}>
      {error !== undefined && <CannotShow why={error} />}
      {gist && (
        <>
          <Side title={gist.asked?.isGuess ? "Input" : "Asked"} found={gist.asked} />
          <Side title={gist.answered?.isGuess ? "Last result" : "Answered"} found={gist.answered}>
            {isOvertaken ? "The run then met an error or a refusal, so this may have reached nobody." : undefined}
          </Side>
          {undelivered && (
            <Side title="Model wrote" found={undelivered}>
              This differs from the answer above.
            </Side>
          )}
        </>
      )}
    </section>
  );
}

function Side({ title, found, children }: { title: string; found?: GistPart; children?: string }): VNode {
  return (
    <div>
      <h2>{title}</h2>
      {found ? (
        <div>
          <MarkedIfAltered altered={found.altered}>
            {found.absent ? <p class="quiet">{visible(sentence(found.absent))}</p> : <Value value={found.value} />}
          </MarkedIfAltered>
          <p class="caption">
            From {visible(found.what)}, in the stage <StageLink stored={found.stored} />.{" "}
            <b>
              {visible(found.caveat ?? "")} {children}
            </b>
          </p>
        </div>
      ) : (
        <p class="quiet">Nothing was recorded.</p>
      )}
    </div>
  );
}

function Troubles({ run }: { run: StoredRun }): VNode {
  const { value: troubles = [], error } = useLoaded(() => troublesOf(run), [run]);
  const [shown, more] = usePaged(troubles, 5);
  return (
    <div class="troubles">
      {error !== undefined && <CannotShow why={error} />}
      {shown.map(({ stored, kind, reasons, spreadTo }, at) => (
        <Notice key={at} tone={kind === "failed" ? "fail" : "caution"}>
          <b>
            <StageLink stored={stored} /> {TROUBLE_PHRASES[kind]}
          </b>
          <MarkedIfAltered altered={[stored, ...spreadTo].some((stored) => isRecordAltered({ run, stored }))}>
            <Text text={reasons.join("\n")} start={400} />
          </MarkedIfAltered>
          {spreadTo.length > 0 && (
            <p class="caption">
              So did {spreadTo.map((outer, at) => [at > 0 && ", ", <StageLink key={outer.node} stored={outer} />])}.
            </p>
          )}
        </Notice>
      ))}
      {more}
    </div>
  );
}

function Unseen({ run }: { run: StoredRun }): VNode | null {
  const [shown, more] = usePaged(limitSentences(run), 10);
  if (shown.length === 0) return null;
  return (
    <Section title="What the run did not record">
      <ul class="unseen">
        {shown.map((text, at) => (
          <li key={at}>{visible(text)}</li>
        ))}
      </ul>
      {more}
    </Section>
  );
}

interface EvaluationProps {
  run: StoredRun;
  hasFailed: boolean;
  /** Shown instead if the run is not an evaluation. */
  otherwise: VNode;
}

/** An evaluation has a claim and a result, where another run has a question and an answer. */
function Evaluation({ run, hasFailed, otherwise }: EvaluationProps): VNode {
  const { value, error } = useLoaded(() => readEvaluation(run), [run]);
  if (error !== undefined) return <CannotShow why={error} />;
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
