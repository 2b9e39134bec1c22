// The screen for opened evidence: its verdict, and either the list of its runs or one run.
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type CheckedEvidence, checkEvidence, isDamage, narrowedToRun } from "../model/check.js";
import type { Evidence } from "../model/evidence.js";
import { SIGNER_DOUBTS, signerDoubtsOf } from "../model/signers.js";
import { type TrustedFile, verifyOptionsFrom } from "../model/trusted.js";
import { inQuotes, visible } from "../model/wording.js";
import { Checks } from "./checks.js";
import { useLoaded } from "./hooks.js";
import { ErrorBoundary, Notice } from "./marks.js";
import { ShownRunIds } from "./passage.js";
import type { OnSource } from "./picker.js";
import { linkTo, useRoute } from "./route.js";
import { RunScreen } from "./run.js";
import { RunList, useRunListing } from "./runs.js";
import { EvidenceTitle, RunTitle } from "./title.js";
import { Checking, KeepResult, VerdictPanel, WhatWasChecked, YourFiles } from "./verdict.js";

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
  const { runs, source } = evidence;
  const isAlone = runs.length === 1;
  const at = isAlone ? 0 : runs.findIndex(({ id }) => id === route.run);
  const [open, checkedRun] = [runs[at], whole?.runs[at]];
  const isPart = open !== undefined && !isAlone;
  const checked: CheckedEvidence | undefined = whole && checkedRun && isPart ? narrowedToRun(whole, checkedRun) : whole;
  const subject = source.name === undefined ? "The copy inside this page" : inQuotes(source.name);
  const listing = useRunListing(runs, whole);
  // A link may lead to a run that the filters leave out.
  const order = (listing.listed.some(({ id }) => id === open?.id) ? listing.listed : listing.all).map(({ id }) => id);
  const place = order.indexOf(open?.id ?? "");
  const lastOpen = useRef<string>(undefined);
  lastOpen.current = open?.id ?? lastOpen.current;
  const top = useTop(open, open === undefined && listing.listed.some(({ id }) => id === lastOpen.current));
  const doubt = whole && isPart && signerDoubtsOf(whole).get(open.id);

  return (
    <>
      <div ref={top} class="heading" tabIndex={-1}>
        {isPart && (
          <nav aria-label="Runs">
            <a href={linkTo({})}>← All runs</a>
            {place > 0 && <a href={linkTo({ run: order[place - 1] })}>Previous</a>}
            {place + 1 < order.length && <a href={linkTo({ run: order[place + 1] })}>Next</a>}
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
          No fault was found in this run, but the evidence that it came with{" "}
          <a href={linkTo({})}>{whole.rows.some(isDamage) ? "failed its check" : "does not meet your policy"}</a>.
        </Notice>
      )}
      {doubt === "odd" && <Notice>This run was {SIGNER_DOUBTS.odd.phrase} of the others.</Notice>}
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
        {whole && <KeepResult checked={whole} subject={subject} trusted={trusted} />}
      </section>
      <ErrorBoundary key={at}>
        {open ? (
          <ShownRunIds.Provider value={runs.map(({ id }) => id)}>
            <RunScreen shown={open} rows={checkedRun?.rows} route={route} tracer={evidence.tracer} />
          </ShownRunIds.Provider>
        ) : (
          runs.length > 0 && <RunList listing={listing} checked={whole} returnTo={lastOpen.current} />
        )}
      </ErrorBoundary>
      {/* A store's report sums up what passed, and has no such rows for one run. */}
      {whole && checked && <Checks rows={(evidence.kind === "store" ? whole : checked).rows} />}
    </>
  );
}

/** Scrolls to the top and moves the focus there whenever `view` changes, unless the address names a stage or the list returns to a run. */
function useTop(view: unknown, isReturning: boolean) {
  const top = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    // The browser would restore a position before the view that it belongs to is there.
    history.scrollRestoration = "manual";
    if (isReturning || location.hash.includes("stage=")) return;
    top.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [view]);
  return top;
}
