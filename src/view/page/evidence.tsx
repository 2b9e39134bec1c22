// The screen for opened evidence: its verdict, and either the list of its runs or one run.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type CheckedEvidence, checkEvidence, narrowedToRun } from "../model/check.js";
import type { Evidence } from "../model/evidence.js";
import { type TrustedFile, verifyOptionsFrom } from "../model/trusted.js";
import { inQuotes, visible } from "../model/wording.js";
import { Checks } from "./checks.js";
import { useLoaded } from "./hooks.js";
import { ErrorBoundary, Notice } from "./marks.js";
import { ShownRunIds } from "./passage.js";
import type { OnSource } from "./picker.js";
import { linkTo, useRoute } from "./route.js";
import { RunScreen } from "./run.js";
import { NO_FILTERS, RunList } from "./runs.js";
import { EvidenceTitle, RunTitle } from "./title.js";
import { Checking, VerdictPanel, WhatWasChecked, YourFiles } from "./verdict.js";

interface Props {
  evidence: Evidence;
  trusted: TrustedFile[];
  onTrusted(files: TrustedFile[]): void;
  onSource: OnSource;
}

export function EvidenceScreen({ evidence, trusted, onTrusted, onSource }: Props): VNode {
  const progress = useRef<HTMLProgressElement>(null);
  const { value: whole, error } = useLoaded(
    (signal) => {
      function onProgress(done: number, total: number): void {
        signal.throwIfAborted();
        progress.current?.setAttribute("value", String(done / total));
      }
      return checkEvidence(evidence, { ...verifyOptionsFrom(trusted), onProgress });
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
  const checked: CheckedEvidence | undefined = whole && checkedRun && isPart ? narrowedToRun(whole, checkedRun) : whole;
  const subject = source.name === undefined ? "The copy inside this page" : inQuotes(source.name);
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
        <ErrorBoundary key={at}>
          {isPart || (open && evidence.kind !== "pack" && evidence.kind !== "store") ? (
            <RunTitle shown={open} />
          ) : (
            <EvidenceTitle evidence={evidence} rows={whole?.rows} />
          )}
        </ErrorBoundary>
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
          <VerdictPanel
            checked={checked}
            subject={isPart ? (source.name === undefined ? "This page's copy of the run" : "This run") : subject}
            isDoubted={whole?.result === "FAIL"}
          >
            <WhatWasChecked evidence={evidence} rows={checked.rows} onSource={onSource} />
          </VerdictPanel>
        )}
        <YourFiles trusted={trusted} onTrusted={onTrusted} />
      </section>
      <ErrorBoundary key={at}>
        {open ? (
          <ShownRunIds.Provider value={runs.map(({ id }) => id)}>
            <RunScreen shown={open} rows={checkedRun?.rows} route={route} tracer={evidence.tracer} />
          </ShownRunIds.Provider>
        ) : (
          runs.length > 0 && <RunList runs={runs} checked={whole} filters={filters} onFilters={setFilters} />
        )}
      </ErrorBoundary>
      {/* A store's report sums up what passed, and has no such rows for one run. */}
      {whole && checked && <Checks rows={(evidence.kind === "store" ? whole : checked).rows} />}
    </>
  );
}

/** Scrolls to the top and moves the focus there whenever `view` changes, unless the address names a stage. */
function useTop(view: unknown) {
  const top = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (location.hash.includes("stage=")) return;
    top.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [view]);
  return top;
}
