// One run: what was asked and answered, why, and how it went.
import type { VNode } from "preact";
import { outcomeOf } from "../../format/index.js";
import type { StoredRecord, StoredRun } from "../../read/index.js";
import { isInconsistency, type Row } from "../../verify/index.js";
import { isRecordAltered } from "../model/content.js";
import type { ShownRun } from "../model/evidence.js";
import { type Found, gistOf } from "../model/gist.js";
import { RUN_OUTCOMES, type RunOutcome, troubleOf, troublesOf, unseenIn } from "../model/outcome.js";
import { sentence, visible } from "../model/wording.js";
import { Claims } from "./claims.js";
import { Conversation } from "./conversation.js";
import { Evaluation } from "./evaluation.js";
import { useLoaded, usePaged } from "./hooks.js";
import { Guarded, Mark, Notice, Section, Unshown, Vouched } from "./marks.js";
import type { Route } from "./route.js";
import { OpenRun, StageLink } from "./stage-link.js";
import { Timeline } from "./timeline.js";
import { Text, Value } from "./value.js";

export function Run({ shown: { id, run }, rows, route }: { shown: ShownRun; rows?: Row[]; route: Route }): VNode {
  if (run === undefined) {
    const erased = rows?.find(({ code }) => code === "pack-run-erased" || code === "run-erased");
    return <Notice>{erased ? visible(sentence(erased.detail)) : "This run has no records that can be shown."}</Notice>;
  }
  return (
    <OpenRun.Provider value={id}>
      <Evaluation run={run} hasFailed={rows?.some(isInconsistency) ?? false} otherwise={<Gist run={run} />} />
      <Troubles run={run} />
      <Guarded>
        <Claims run={run} />
      </Guarded>
      <Guarded>
        <Conversation run={run} />
      </Guarded>
      <Timeline run={run} rows={rows} route={route} />
      <Unseen run={run} />
    </OpenRun.Provider>
  );
}

export function OutcomeMark({ outcome }: { outcome: RunOutcome }): VNode {
  if (outcome === "ok") return <span class="quiet">{RUN_OUTCOMES.ok}</span>;
  return <Mark tone={outcome === "error" ? "fail" : "caution"}>{RUN_OUTCOMES[outcome]}</Mark>;
}

function Gist({ run }: { run: StoredRun }): VNode {
  const { value: gist, error } = useLoaded(() => gistOf(run), [run]);
  const troubled = troublesOf(run).at(-1);
  const position = (stored: StoredRecord): number => run.records.indexOf(stored);
  const isOvertaken = troubled && gist?.answered && position(troubled) >= position(gist.answered.stored);
  return (
    <section class="exchange" aria-label="What was asked and answered">
      {error !== undefined && <Unshown why={error} />}
      {gist && (
        <>
          <Side title={gist.asked?.isGuess ? "Input" : "Asked"} found={gist.asked} />
          <Side title={gist.answered?.isGuess ? "Last result" : "Answered"} found={gist.answered}>
            {isOvertaken ? "The run then met an error or a refusal, so this may have reached nobody." : undefined}
          </Side>
        </>
      )}
    </section>
  );
}

function Side({ title, found, children }: { title: string; found?: Found; children?: string }): VNode {
  return (
    <div>
      <h2>{title}</h2>
      {found ? (
        <div>
          <Vouched altered={found.altered}>
            {found.absent ? <p class="quiet">{visible(sentence(found.absent))}</p> : <Value value={found.value} />}
          </Vouched>
          <p class="caption">
            From {visible(found.what)}, in the stage <StageLink stored={found.stored} />.{" "}
            <b>
              {found.caveat} {children}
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
  const [shown, more] = usePaged(troublesOf(run), 5);
  return (
    <div class="troubles">
      {shown.map((stored) => {
        const isRefusal = outcomeOf(stored.record).class === "refused";
        return (
          <Notice key={stored.node} tone={isRefusal ? "caution" : "fail"}>
            <b>
              <StageLink stored={stored} /> {isRefusal ? "refused to go on" : "failed"}
            </b>
            <Vouched altered={isRecordAltered({ run, stored })}>
              <Text text={troubleOf(stored) ?? ""} start={400} />
            </Vouched>
          </Notice>
        );
      })}
      {more}
    </div>
  );
}

function Unseen({ run }: { run: StoredRun }): VNode | null {
  const [shown, more] = usePaged(unseenIn(run), 10);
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
