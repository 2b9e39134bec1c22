// The list of runs, with its search and filters.
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { documentLists } from "../../lineage/index.js";
import { counted, grouped, messageOf } from "../../util/index.js";
import { type CheckedEvidence, type CheckedRun, isDamage, resultOf } from "../model/check.js";
import type { ShownRun } from "../model/evidence.js";
import { type GistPart, gistOf } from "../model/gist.js";
import { outcomeOfRun, RUN_OUTCOMES, startTimeOf } from "../model/run.js";
import { type SearchHit, searchShownRun, tagsIn } from "../model/search.js";
import { SIGNER_DOUBTS, signerDoubtsOf } from "../model/signers.js";
import { troubleMarksOf } from "../model/troubles.js";
import { formatTime, visible } from "../model/wording.js";
import { keepInView, useLoaded, usePaged } from "./hooks.js";
import { ErrorBoundary, Mark, Section } from "./marks.js";
import { linkTo } from "./route.js";
import { OutcomeMark } from "./run.js";
import { TagList } from "./title.js";
import { oneLineOf } from "./value.js";

const NO_FILTERS = { text: "", outcome: "", tag: "" };
type Filters = typeof NO_FILTERS;
type ListedRun = ShownRun | CheckedRun;
type Hits = Map<string, SearchHit | false | string>;

/** The list's filters and order. They outlive the list, so that Next follows them and Back returns to them. */
interface RunListing {
  /** Those that failed the check come first. */
  all: ListedRun[];
  listed: ListedRun[];
  /** Runs that pass the other filters, and may hold the text although it was not found. */
  unsearched: { id: string; why: string }[];
  /** Absent while the search is going. */
  hits?: Hits;
  filters: Filters;
  onFilters(filters: Filters): void;
}

const OUTCOME_CHOICES = { failed: "Failed the check", ...RUN_OUTCOMES, absent: "Erased or missing" };
const PAGE = 50;

const hasFailed = (shown: ListedRun): boolean => "rows" in shown && resultOf(shown) === "FAIL";

export function useRunListing(unchecked: ShownRun[], checked: CheckedEvidence | undefined): RunListing {
  const [filters, onFilters] = useState(NO_FILTERS);
  const text = filters.text.trim();
  const hits = useLoaded((signal) => search(unchecked, text, signal), [unchecked, text]).value;
  const runs: ListedRun[] = checked?.runs ?? unchecked;
  const all = useMemo(() => [...runs.filter(hasFailed), ...runs.filter((shown) => !hasFailed(shown))], [runs]);
  const candidates = all.filter((shown) => {
    const outcomes = ["", hasFailed(shown) && "failed", shown.run ? outcomeOfRun(shown.run) : "absent"];
    return outcomes.includes(filters.outcome) && (filters.tag === "" || tagsIn(shown).includes(filters.tag));
  });
  const listed = candidates.filter(({ id }) => text === "" || typeof hits?.get(id) === "object");
  const unsearched = candidates.flatMap((shown) => {
    const why = hits?.get(shown.id);
    const isErased = "rows" in shown && shown.answers?.state === "erased";
    return typeof why === "string" ? { id: shown.id, why: isErased ? "it was erased" : why } : [];
  });
  return { all, listed, unsearched, hits, filters, onFilters };
}

interface Props {
  listing: RunListing;
  /** Absent while the check is going. */
  checked?: CheckedEvidence;
  /** The run that the user has just left. */
  returnTo?: string;
}

export function RunList({ listing, checked, returnTo }: Props): VNode {
  const { all, listed, unsearched, hits, filters, onFilters } = listing;
  const tags = useMemo(() => [...new Set(all.flatMap(tagsIn))].sort(), [checked]);
  useLoaded((signal) => readAhead(all, signal), []);
  const [returnAt] = useState(() => listed.findIndex(({ id }) => id === returnTo));
  const [rows, more] = usePaged(listed, PAGE * Math.ceil((returnAt + 1) / PAGE) || PAGE);
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const link = list.current?.children[returnAt]?.querySelector("a");
    link?.focus({ preventScroll: true });
    return link ? keepInView(link, "center") : undefined;
  }, []);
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
        {filters.text.trim() !== "" && !hits
          ? "Searching…"
          : `Showing ${grouped(listed.length)} of ${counted(all.length, "run")}.`}
        {unsearched.length > 0 && ` ${grouped(unsearched.length)} more could not be searched in full.`}
      </p>
      <Unsearched runs={unsearched} />
      <ol ref={list} class="runs">
        {rows.map((shown) => (
          <li key={shown.id}>
            <ErrorBoundary>
              <RunRow shown={shown} checked={checked} hit={hits?.get(shown.id)} />
            </ErrorBoundary>
          </li>
        ))}
      </ol>
      {more}
    </Section>
  );
}

function Unsearched({ runs }: { runs: RunListing["unsearched"] }): VNode | null {
  const [shown, more] = usePaged(runs, 3);
  if (runs.length === 0) return null;
  return (
    <div class="quiet count unsearched">
      {shown.map(({ id, why }) => (
        <p key={id}>
          <a href={linkTo({ run: id })}>{visible(id)}</a>: {visible(why)}
        </p>
      ))}
      {more}
    </div>
  );
}

/** Loads every run's question and answer in advance: a printout lists them all, and printing cannot wait for them. */
async function readAhead(runs: ShownRun[], signal: AbortSignal): Promise<void> {
  for (const { run } of runs) if (run && !signal.aborted) await Promise.allSettled([gistOf(run), troubleMarksOf(run)]);
}

async function search(runs: ShownRun[], text: string, signal: AbortSignal): Promise<Hits> {
  const hits: Hits = new Map();
  for (const shown of text === "" ? [] : runs) {
    signal.throwIfAborted();
    hits.set(shown.id, await searchShownRun(shown, text).catch(messageOf));
  }
  return hits;
}

interface RowProps {
  shown: ListedRun;
  checked?: CheckedEvidence;
  hit?: SearchHit | false | string;
}

function RunRow({ shown, checked, hit }: RowProps): VNode {
  const { id, run, cited } = shown;
  const gist = useLoaded(async () => run && gistOf(run), [run]).value;
  const troubles = useLoaded(async () => run && troubleMarksOf(run), [run]).value ?? [];
  const doubt = checked && signerDoubtsOf(checked).get(id);
  const outcome = run && outcomeOfRun(run);
  const started = startTimeOf(run);
  return (
    <>
      <div class="gist">
        <a href={linkTo({ run: id })}>
          {gist?.asked?.value ? <Line found={gist.asked} guessed="Input" /> : `Run ${visible(id)}`}
        </a>
        {gist?.answered && !cited && <Line found={gist.answered} guessed="Last result" />}
        {typeof hit === "object" && <Hit run={id} hit={hit} />}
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
        {"rows" in shown ? (
          <CheckMark run={shown} isDoubted={checked?.result === "FAIL" || doubt !== undefined} />
        ) : (
          <Mark tone="none">Checking…</Mark>
        )}
        {doubt && <Mark tone={doubt === "compromised" ? "fail" : "caution"}>{SIGNER_DOUBTS[doubt].mark}</Mark>}
        {outcome && (outcome !== "ok" || troubles.length === 0) && <OutcomeMark outcome={outcome} />}
        {troubles.map((mark) => (
          <Mark key={mark} tone="caution">
            {mark}
          </Mark>
        ))}
      </div>
    </>
  );
}

function Hit({ run, hit: { where, stage, excerpt } }: { run: string; hit: SearchHit }): VNode {
  const [before, match, after] = excerpt?.map(visible) ?? [];
  return (
    <p class="caption hit">
      Found in <a href={linkTo({ run, stage })}>{visible(where)}</a>
      {excerpt && (
        <>
          :{" "}
          <bdi>
            {before}
            <mark>{match}</mark>
            {after}
          </bdi>
        </>
      )}
    </p>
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

/** If the evidence as a whole failed, or the signer is in doubt, not even an intact run is shown in green. */
function CheckMark({ run, isDoubted }: { run: CheckedRun; isDoubted: boolean }): VNode {
  const result = resultOf(run);
  if (result === "FAIL")
    return <Mark tone="fail">{run.rows.some(isDamage) ? "Failed the check" : "Breaks your policy"}</Mark>;
  if (run.answers?.state === "erased") return <Mark tone="caution">Erased</Mark>;
  if (result === "NOT-RUN") return <Mark tone="none">No verdict</Mark>;
  return isDoubted ? <Mark tone="none">No fault found</Mark> : <Mark tone="pass">Intact</Mark>;
}
