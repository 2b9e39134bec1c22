// One page of runs: the newest first, or as a conversation in order.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { digestHex } from "../../../format/index.js";
import { counted } from "../../../util/index.js";
import { formatTime, sentence, visible } from "../../model/wording.js";
import type { ViewerSetup } from "../../report/embedded.js";
import type { RunPreview } from "../../server/queries.js";
import { useLoaded } from "../hooks.js";
import { Mark, Notice, Section } from "../marks.js";
import { linkTo } from "../route.js";
import { OutcomeMark } from "../run.js";
import { Text } from "../value.js";
import { ADDRESS, ask, linkToView, linkWith } from "./address.js";
import { FilterForm, isFiltered } from "./filters.js";
import { useFollowed } from "./follow.js";
import { Heading, Pending, TagLinks } from "./parts.js";

export function ListScreen({ store, filters }: ViewerSetup): VNode {
  const page = useFollowed("runs");
  const [chosen, setChosen] = useState<string[]>([]);
  const { runs = [], hasMore, unsearched } = page.value ?? {};
  const isConversation = ADDRESS.get("view") === "conversation";
  const used = ADDRESS.get("used");
  const isFirstPage = !ADDRESS.has("after");
  if (page.value && !page.error && runs.length === 0 && isFirstPage && !isFiltered(filters))
    return <FirstRun store={store} />;
  const last = runs.at(-1);
  const user = runs.find(({ started, problems }) => started !== null && problems.length === 0);
  const toggle = (id: string): void =>
    setChosen(chosen.includes(id) ? chosen.filter((other) => other !== id) : [...chosen, id].slice(-2));
  const title = isConversation ? ["Conversation", ...ADDRESS.getAll("tag")].join(" ") : (used ?? "Runs");
  return (
    <>
      <Heading>
        <h1>{visible(title)}</h1>
      </Heading>
      <FilterForm fields={filters} />
      {used !== null && user && <UsedDocument run={user.id} />}
      <Pending of={page} />
      {unsearched?.first && (
        <Notice>
          {counted(unsearched.count, "run")} could not be searched in full, such as{" "}
          <a href={linkTo({ run: unsearched.first.id })}>{visible(unsearched.first.id)}</a>.{" "}
          {visible(sentence(unsearched.first.reason))}
        </Notice>
      )}
      {page.value && (
        <Section title={used !== null ? "Answers that used it" : isConversation ? "Oldest first" : "Newest first"}>
          <p class="quiet count">
            {last
              ? "This list follows the store. Open a run to verify it, or tick two to compare them."
              : "No run passes these filters."}
          </p>
          <ol class={isConversation ? "runs in-order" : "runs"}>
            {runs.map((run) => (
              <li key={run.id}>
                <Preview run={run} isWhole={isConversation} />
                <div class="status">
                  <State run={run} />
                  <label class="quiet">
                    <input type="checkbox" checked={chosen.includes(run.id)} onChange={() => toggle(run.id)} /> Compare
                    <span class="spoken"> {visible(run.id)}</span>
                  </label>
                  {chosen[1] === run.id && (
                    <a href={linkToView({ view: "compare", a: chosen[0], b: run.id })}>Compare the two</a>
                  )}
                </div>
              </li>
            ))}
          </ol>
          <nav class="actions" aria-label="Pages">
            {!isFirstPage && <a href={linkWith({})}>First page</a>}
            {hasMore && <a href={linkWith({ after: last?.id, at: last?.started })}>Next page</a>}
            {/* These have no time, so they come after all the others. */}
            {hasMore &&
              ["unreadable", "deleted"].map((state) => (
                <a key={state} href={linkToView({ state })}>
                  Find {state} runs
                </a>
              ))}
          </nav>
        </Section>
      )}
    </>
  );
}

function Preview({ run, isWhole }: { run: RunPreview; isWhole: boolean }): VNode {
  const { id, started, tags, asked, answered, input, lastResult, notes, problems } = run;
  const question = asked ?? (input && `Input: ${input}`);
  const answer = answered ?? (lastResult && `Last result: ${lastResult}`);
  return (
    <div class="gist">
      <a href={linkTo({ run: id })}>
        <span class="line" dir="auto">
          {visible(question || `Run ${id}`)}
        </span>
      </a>
      {answer && (
        <span class="line answer" dir="auto">
          {visible(answer)}
        </span>
      )}
      {[...problems.map((problem) => `Cause: ${problem}`), ...(isWhole ? notes : [])].map((text, at) => (
        <small key={at}>{visible(sentence(text))}</small>
      ))}
      <p class="byline">
        {started && <span>{formatTime(started)}</span>}
        <code>{visible(id)}</code>
        <TagLinks tags={tags} />
      </p>
    </div>
  );
}

function State({ run: { state, outcome, problems } }: { run: RunPreview }): VNode {
  if (state === "erased") return <Mark tone="caution">Erased</Mark>;
  if (state === "deleted") return <Mark tone="fail">Deleted</Mark>;
  if (problems.length > 0) return <Mark tone="fail">Damaged</Mark>;
  return <OutcomeMark outcome={outcome ?? "unclosed"} />;
}

function UsedDocument({ run }: { run: string }): VNode | null {
  const loaded = useLoaded((signal) => ask("document", { run }, signal), [run]);
  const { value } = loaded;
  if (value === null) return null;
  if (!value) return <Pending of={loaded} />;
  return (
    <Section title="The document">
      {value.isStale && <Notice>Stale: a newer version had replaced this one before the first run below.</Notice>}
      <p class="quiet count">
        Version <code>{digestHex(value.version).slice(0, 12)}</code>, which the first run below used, from the ingest{" "}
        <a href={linkTo({ run: value.ingest })}>{visible(value.ingest)}</a>. {value.isCut && "Only its start is shown."}
      </p>
      <div class="card padded">
        <Text text={value.text} />
      </div>
    </Section>
  );
}

function FirstRun({ store }: { store: string }): VNode {
  const program = `import { run, stage } from "stagewire";

const answer = stage("answer", async (question) => \`You asked: \${question}\`);
await run({ dir: ${JSON.stringify(store.startsWith("s3://") ? "runs" : store)} }, () => answer("Hello?"));`;
  return (
    <>
      <Heading>
        <h1>No runs yet</h1>
        <p class="lede">Save this as first.mjs and run it with node. The run appears here as it closes.</p>
      </Heading>
      <pre class="card padded">{visible(program)}</pre>
      {store.startsWith("s3://") && <pre class="card padded">stagewire push runs {visible(store)}</pre>}
    </>
  );
}
