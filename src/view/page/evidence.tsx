// Evidence that is open: the whole with its list of runs, or one run.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Checked, check, narrowed } from "../model/check.js";
import type { Evidence } from "../model/evidence.js";
import { optionsFrom, type Trusted } from "../model/trusted.js";
import { named, visible } from "../model/wording.js";
import { Checks } from "./checks.js";
import { useLoaded } from "./hooks.js";
import { Guarded, Notice } from "./marks.js";
import type { OnSource } from "./picker.js";
import { linkTo, useRoute } from "./route.js";
import { Run } from "./run.js";
import { NO_FILTERS, Runs } from "./runs.js";
import { RunTitle, WholeTitle } from "./title.js";
import { Checking, Scope, Verdict, YourFiles } from "./verdict.js";

interface Props {
  evidence: Evidence;
  trusted: Trusted[];
  onTrusted(files: Trusted[]): void;
  onSource: OnSource;
}

export function Examined({ evidence, trusted, onTrusted, onSource }: Props): VNode {
  const progress = useRef<HTMLProgressElement>(null);
  const { value: whole, error } = useLoaded(
    (signal) => {
      function onProgress(done: number, total: number): void {
        signal.throwIfAborted();
        progress.current?.setAttribute("value", String(done / total));
      }
      return check(evidence, { ...optionsFrom(trusted), onProgress });
    },
    [evidence, trusted],
  );
  const route = useRoute();
  const [filters, setFilters] = useState(NO_FILTERS);
  const { runs, source } = evidence;
  const isAlone = runs.length === 1;
  const at = isAlone ? 0 : runs.findIndex(({ id }) => id === route.run);
  const [open, checkedRun] = [runs[at], whole?.runs[at]];
  const isPart = open !== undefined && !isAlone;
  const checked: Checked | undefined = whole && checkedRun && isPart ? narrowed(whole, checkedRun) : whole;
  const subject = source.name === undefined ? "The copy inside this page" : named(source.name);
  const top = useTop(open);

  return (
    <>
      <div ref={top} class="heading" tabIndex={-1}>
        {isPart && (
          <nav aria-label="Runs">
            <a href={linkTo({})}>← All runs</a>
            {at > 0 && <a href={linkTo({ run: runs[at - 1]?.id })}>Previous</a>}
            {at + 1 < runs.length && <a href={linkTo({ run: runs[at + 1]?.id })}>Next</a>}
          </nav>
        )}
        <Guarded key={at}>
          {isPart || (open && evidence.kind !== "pack" && evidence.kind !== "store") ? (
            <RunTitle shown={open} />
          ) : (
            <WholeTitle evidence={evidence} rows={whole?.rows} />
          )}
        </Guarded>
      </div>
      {isPart && whole?.result === "FAIL" && checked?.result !== "FAIL" && (
        <Notice tone="fail">
          No fault was found in this run, but the evidence that it came with <a href={linkTo({})}>failed its check</a>.
        </Notice>
      )}
      <div role="status" class="spoken">
        {checked && `Checked: ${checked.result}.`}
      </div>
      {error !== undefined && <Notice tone="fail">The check stopped, so there is no verdict. {visible(error)}</Notice>}
      <section class="card" aria-label="Verdict">
        {error === undefined && !checked && <Checking progress={progress} />}
        {checked && (
          <Verdict
            checked={checked}
            subject={isPart ? (source.name === undefined ? "This page's copy of the run" : "This run") : subject}
            isDoubted={whole?.result === "FAIL"}
          >
            <Scope evidence={evidence} rows={checked.rows} onSource={onSource} />
          </Verdict>
        )}
        <YourFiles trusted={trusted} onTrusted={onTrusted} />
      </section>
      <Guarded key={at}>
        {open ? (
          <Run shown={open} rows={checkedRun?.rows} route={route} />
        ) : (
          runs.length > 0 && <Runs runs={runs} checked={whole} filters={filters} onFilters={setFilters} />
        )}
      </Guarded>
      {/* A store's report sums up what passed, and has no such rows for one run. */}
      {whole && checked && <Checks rows={(evidence.kind === "store" ? whole : checked).rows} />}
    </>
  );
}

/** Whenever another view opens, it starts at its top, for the eye and for the keyboard. */
function useTop(view: unknown) {
  const top = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (location.hash.includes("stage=")) return;
    top.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [view]);
  return top;
}
