// The list of runs, with its search and filters.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { documentLists } from "../../lineage/index.js";
import { grep } from "../../read/index.js";
import { counted, grouped } from "../../util/index.js";
import { type CheckedEvidence, type CheckedRun, resultOf } from "../model/check.js";
import type { ShownRun } from "../model/evidence.js";
import { type GistPart, gistOf } from "../model/gist.js";
import { outcomeOfRun, RUN_OUTCOMES, startTimeOf } from "../model/run.js";
import { formatTime, visible } from "../model/wording.js";
import { useLoaded, usePaged } from "./hooks.js";
import { ErrorBoundary, Mark, Section } from "./marks.js";
import { linkTo } from "./route.js";
import { OutcomeMark } from "./run.js";
import { TagList, tagsIn } from "./title.js";
import { oneLineOf } from "./value.js";

export const NO_FILTERS = { text: "", outcome: "", tag: "" };
type Filters = typeof NO_FILTERS;

interface Props {
  runs: ShownRun[];
  /** Absent while the check is going. */
  checked?: CheckedEvidence;
  filters: Filters;
  onFilters(filters: Filters): void;
}

const OUTCOME_CHOICES = { failed: "Failed the check", ...RUN_OUTCOMES, absent: "Erased or missing" };

export function RunList({ runs: unchecked, checked, filters, onFilters }: Props): VNode {
  const runs: (ShownRun | CheckedRun)[] = checked?.runs ?? unchecked;
  const tags = useMemo(() => [...new Set(unchecked.flatMap(tagsIn))].sort(), [unchecked]);
  const text = filters.text.trim();
  const hits = useLoaded((signal) => search(unchecked, text, signal), [unchecked, text]).value;
  useLoaded((signal) => readAhead(unchecked, signal), [unchecked]);
  const hasFailed = (shown: ShownRun | CheckedRun): boolean => "rows" in shown && resultOf(shown) === "FAIL";
  const candidates = runs.filter((shown) => {
    const outcomes = ["", hasFailed(shown) && "failed", shown.run ? outcomeOfRun(shown.run) : "absent"];
    return outcomes.includes(filters.outcome) && (filters.tag === "" || tagsIn(shown).includes(filters.tag));
  });
  const passing = candidates.filter(({ id }) => text === "" || hits?.get(id) === true);
  const unsure = candidates.filter(({ id }) => typeof hits?.get(id) === "string").length;
  const [listed, more] = usePaged([...passing.filter(hasFailed), ...passing.filter((shown) => !hasFailed(shown))], 50);
  const set = (name: keyof Filters) => (event: { currentTarget: { value: string } }) =>
    onFilters({ ...filters, [name]: event.currentTarget.value });
  return (
    <Section title="What was asked and answered">
      <search class="filters">
        <label>
          Search
          <input type="search" placeholder="Any text in any run" value={filters.text} onInput={set("text")} />
        </label>
        <label>
          Outcome
          <select value={filters.outcome} onChange={set("outcome")}>
            <option value="">Any</option>
            {Object.entries(OUTCOME_CHOICES).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </label>
        {tags.length > 0 && (
          <label>
            Tag
            <select value={filters.tag} onChange={set("tag")}>
              <option value="">Any</option>
              {tags.map((tag) => (
                <option key={tag} value={tag}>
                  {visible(tag)}
                </option>
              ))}
            </select>
          </label>
        )}
      </search>
      <p class="quiet count" role="status">
        {text !== "" && !hits ? "Searching…" : `Showing ${grouped(passing.length)} of ${counted(runs.length, "run")}.`}
        {unsure > 0 &&
          ` ${grouped(unsure)} more could not be searched in full, as parts are withheld, cut or not text.`}
      </p>
      <ol class="runs">
        {listed.map((shown) => (
          <li key={shown.id}>
            <ErrorBoundary>
              <RunRow shown={shown} isDoubted={checked?.result === "FAIL"} />
            </ErrorBoundary>
          </li>
        ))}
      </ol>
      {more}
    </Section>
  );
}

/** Loads every run's question and answer in advance: a printout lists them all, and printing cannot wait for them. */
async function readAhead(runs: ShownRun[], signal: AbortSignal): Promise<void> {
  for (const { run } of runs) if (run && !signal.aborted) await gistOf(run).catch(() => {});
}

/** Searches as `ls --grep` does, and in the runs' ids too. A string says why a run could not be searched. */
async function search(runs: ShownRun[], text: string, signal: AbortSignal): Promise<Map<string, boolean | string>> {
  const hits = new Map<string, boolean | string>();
  for (const { id, run } of text === "" ? [] : runs) {
    signal.throwIfAborted();
    const isNamed = id.toLowerCase().includes(text.toLowerCase());
    hits.set(id, isNamed || (run ? await grep(run, text).catch(String) : "it is not here"));
  }
  return hits;
}

function RunRow({ shown, isDoubted }: { shown: ShownRun | CheckedRun; isDoubted: boolean }): VNode {
  const { id, run, cited } = shown;
  const gist = useLoaded(async () => run && gistOf(run), [run]).value;
  const started = startTimeOf(run);
  return (
    <>
      <div class="gist">
        <a href={linkTo({ run: id })}>
          {gist?.asked?.value ? <Line found={gist.asked} guessed="Input" /> : `Run ${visible(id)}`}
        </a>
        {gist?.answered && !cited && <Line found={gist.answered} guessed="Last result" />}
        <p class="byline">
          {cited && (
            <b>{run && documentLists(run).length > 0 ? "An ingest that another run used" : "Cited by another run"}</b>
          )}
          {started && <span>{formatTime(started)}</span>}
          <code>{visible(id)}</code>
          <TagList shown={shown} />
        </p>
      </div>
      <div class="status">
        {"rows" in shown ? <CheckMark run={shown} isDoubted={isDoubted} /> : <Mark tone="none">Checking…</Mark>}
        {run && <OutcomeMark outcome={outcomeOfRun(run)} />}
      </div>
    </>
  );
}

function Line({ found: { value, absent, altered, isGuess }, guessed }: { found: GistPart; guessed: string }): VNode {
  return (
    <span class={altered ? "line altered" : "line"} dir="auto">
      {altered && <Mark tone="fail">Altered</Mark>} {isGuess && <span class="quiet">{guessed}: </span>}
      {visible(absent ?? oneLineOf(value))}
    </span>
  );
}

/** If the evidence as a whole failed, not even an intact run is shown in green. */
function CheckMark({ run, isDoubted }: { run: CheckedRun; isDoubted: boolean }): VNode {
  const result = resultOf(run);
  if (result === "FAIL") return <Mark tone="fail">Failed the check</Mark>;
  if (run.answers?.state === "erased") return <Mark tone="caution">Erased</Mark>;
  if (result === "NOT-RUN") return <Mark tone="none">No verdict</Mark>;
  return isDoubted ? <Mark tone="none">No fault found</Mark> : <Mark tone="pass">Intact</Mark>;
}
