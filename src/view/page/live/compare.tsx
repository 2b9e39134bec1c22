// Two runs side by side, and where they first differ.
import type { VNode } from "preact";
import type { Change, Comparison, StageDiff, Verdict } from "../../../diff/index.js";
import { counted } from "../../../util/index.js";
import { visible } from "../../model/wording.js";
import { useLoaded, usePaged } from "../hooks.js";
import { ErrorBoundary, Fold, Mark, Notice, Section, type Tone } from "../marks.js";
import { linkTo, ShownRunId } from "../route.js";
import { GistPanel } from "../run.js";
import { ask } from "./address.js";
import { useEvidence } from "./opened.js";
import { Heading, Pending } from "./parts.js";

const VERDICTS: Record<Verdict, [Tone, string]> = {
  same: ["none", "Same"],
  "first-difference": ["fail", "First difference"],
  downstream: ["caution", "Downstream"],
  reconverged: ["pass", "Same again"],
  "could-not-check": ["caution", "Could not check"],
  added: ["fail", "Only in B"],
  missing: ["fail", "Only in A"],
};

export function CompareScreen({ a, b }: { a: string; b: string }): VNode {
  const loaded = useLoaded((signal) => ask("comparison", {}, signal), []);
  return (
    <>
      <Heading>
        <h1>Two runs</h1>
      </Heading>
      <Pending of={loaded} />
      {loaded.value && <Conclusion of={loaded.value} />}
      <div class="pair">
        <Side name="A" id={a} />
        <Side name="B" id={b} />
      </div>
      {loaded.value && <Stages title="Stage by stage" of={loaded.value} />}
    </>
  );
}

function Conclusion({ of: { first, otherInput, summary } }: { of: Comparison }): VNode {
  const unchecked = summary.could_not_check > 0 && `${counted(summary.could_not_check, "call")} could not be checked.`;
  if (summary.result === "PASS") {
    const text = `${counted(summary.same, "call")} gave the same output${otherInput ? ", from different inputs" : ""}.`;
    return otherInput ? <Notice>{text}</Notice> : <Notice tone="pass">{text}</Notice>;
  }
  return (
    <Notice>
      {first !== undefined && <b>The first difference found is at {visible(first)}.</b>} {unchecked}
    </Notice>
  );
}

function Side({ name, id }: { name: string; id: string }): VNode {
  const loaded = useEvidence(id);
  const run = loaded.value?.runs[0]?.run;
  return (
    <div>
      <h2>
        {name} <a href={linkTo({ run: id })}>{visible(id)}</a>
      </h2>
      <Pending of={loaded} />
      <ShownRunId.Provider value={id}>
        <ErrorBoundary>{run && <GistPanel run={run} label={`What was asked and answered in ${name}`} />}</ErrorBoundary>
      </ShownRunId.Provider>
    </div>
  );
}

function Stages({ title, of: { stages, cited, first, otherInput } }: { title: string; of: Comparison }): VNode {
  const [shown, more] = usePaged(stages, Math.max(50, stages.findIndex(({ node }) => node === first) + 1));
  return (
    <>
      {otherInput && (
        <Section title={visible(`${otherInput.node ?? "The runs"} had different inputs`)}>
          <div class="card padded differences">
            {otherInput.changes.map((change, at) => (
              <Changed key={at} label="What:" change={change} />
            ))}
          </div>
        </Section>
      )}
      <Section title={title}>
        <ol class="card padded differences">
          {shown.map((stage, at) => (
            <li key={at}>
              <Stage stage={stage} isOpen={stage.node === first} />
            </li>
          ))}
        </ol>
        {more}
      </Section>
      {cited.map(({ node, comparison, reason = "" }, at) => {
        const title = visible(`The runs that ${node} cites`);
        if (comparison) return <Stages key={at} title={title} of={comparison} />;
        return (
          <Notice key={at}>
            {title} could not be compared. {visible(reason)}
          </Notice>
        );
      })}
    </>
  );
}

function Stage({ stage, isOpen }: { stage: StageDiff; isOpen: boolean }): VNode {
  const { node, verdict, causes, changes, unchecked } = stage;
  const [tone, words] = VERDICTS[verdict];
  const summary = (
    <>
      <b>{visible(node)}</b> <Mark tone={tone}>{words}</Mark> <small>{visible(unchecked.join("; "))}</small>
    </>
  );
  if (causes.length + changes.length === 0) return <p>{summary}</p>;
  return (
    <Fold summary={summary} open={isOpen}>
      {causes.map((cause, at) => (
        <Changed
          key={at}
          label={cause.kind === "model" ? "Why:" : `Why: ${cause.kind.replace("-", " ")}`}
          change={cause}
        />
      ))}
      {changes.map((change, at) => (
        <Changed key={at} label="What:" change={change} />
      ))}
    </Fold>
  );
}

function Changed({ label, change: { path, before, after } }: { label: string; change: Change }): VNode {
  if (before === undefined && after === undefined) return <p class="caption">There are more differences.</p>;
  return (
    <>
      <p class="caption">{visible(`${label} ${path}`)}</p>
      <div class="pair">
        <pre>A {visible(before ?? "(none)")}</pre>
        <pre>B {visible(after ?? "(none)")}</pre>
      </div>
    </>
  );
}
