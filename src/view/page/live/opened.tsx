// One run of the store. The server hands over its files, and this page verifies and shows them as a report does.
import type { VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { tagsOf } from "../../../read/index.js";
import { counted } from "../../../util/index.js";
import { type CheckedEvidence, checkEvidence, groupedByRun, isDamage } from "../../model/check.js";
import { type Evidence, openEvidence, type ShownRun } from "../../model/evidence.js";
import { visible } from "../../model/wording.js";
import { embeddedReader } from "../../report/embedded.js";
import { Checks } from "../checks.js";
import { useLoaded } from "../hooks.js";
import { ErrorBoundary, FactList } from "../marks.js";
import { linkTo, type Route } from "../route.js";
import { RunScreen } from "../run.js";
import { RunTitle } from "../title.js";
import { Checking, VerdictPanel } from "../verdict.js";
import { ask, linkToView } from "./address.js";
import { Heading, Pending, TagLinks } from "./parts.js";
import { LiveTracer } from "./tracer.js";

export function useEvidence(run: string) {
  return useLoaded(
    async (signal) => {
      const embedded = await ask("evidence", { run }, signal);
      return openEvidence({ runs: embedded.runs, open: async () => embeddedReader(embedded) });
    },
    [run],
  );
}

export function StoreRunScreen({ id, route }: { id: string; route: Route }): VNode {
  const loaded = useEvidence(id);
  const evidence = loaded.value;
  const shown = evidence?.runs[0];
  const tracer = useMemo(() => evidence && new LiveTracer({ store: evidence.sourceStore }), [evidence]);
  const progress = useRef<HTMLProgressElement>(null);
  const check = useLoaded(async (signal) => evidence && checkInStore(evidence, id, signal), [evidence]);
  const checked = check.value;
  return (
    <>
      <Heading>
        <nav aria-label="Runs">
          <a href={linkTo({})}>← Back</a>
        </nav>
        <ErrorBoundary>
          <RunTitle shown={shown ?? { id, signatures: [] }} />
        </ErrorBoundary>
      </Heading>
      <Pending of={{ value: evidence, error: loaded.error ?? check.error }} />
      {evidence && shown && (
        <>
          <section class="card" aria-label="Verdict">
            {!checked && check.error === undefined && <Checking progress={progress} />}
            {checked && (
              <VerdictPanel checked={checked} subject="This run" isDoubted={false}>
                <p class="scope">Only this run was checked. To check the whole store, run stagewire verify.</p>
              </VerdictPanel>
            )}
          </section>
          <ErrorBoundary>
            <Related evidence={evidence} shown={shown} />
          </ErrorBoundary>
          <ErrorBoundary>
            <RunScreen shown={shown} rows={checked?.rows} route={route} tracer={tracer} />
          </ErrorBoundary>
          {checked && <Checks rows={checked.rows} />}
        </>
      )}
    </>
  );
}

/** The server has the ledger and the user's policy. The copy that is shown, with the runs that it cites, must hold too. */
async function checkInStore(evidence: Evidence, run: string, signal: AbortSignal): Promise<CheckedEvidence> {
  const [copy, verification] = await Promise.all([checkEvidence(evidence, {}), ask("verification", { run }, signal)]);
  const inStore = groupedByRun({ kind: "run", runs: evidence.runs.slice(0, 1) }, verification);
  return copy.result === "FAIL" && !inStore.rows.some(isDamage) ? copy : inStore;
}

/** The ways on from a run: to its conversations, its documents, and the runs that it cites or that cite it. */
function Related({ evidence: { tracer }, shown: { id, run } }: { evidence: Evidence; shown: ShownRun }): VNode {
  const citing = useLoaded((signal) => ask("citing", { run: id }, signal), [id]);
  const traced = useLoaded(async () => run && tracer?.trace(id, run), [run]).value;
  const documents = [...new Set(traced?.sources.map(({ document }) => document))];
  const records = run?.records ?? [];
  const cited = new Set(records.flatMap(({ record }) => record.stagewire?.cites?.map(({ id }) => id) ?? []));
  const tags = tagsOf(records);
  const { runs = [], count = 0, unsearched = 0 } = citing.value ?? {};
  const links = (targets: [text: string, href: string][]): VNode[] | undefined =>
    targets.length === 0
      ? undefined
      : targets.map(([text, href]) => (
          <a key={href} href={href}>
            {visible(text)}
          </a>
        ));
  const citedBy = [
    links(runs.map((other) => [`${other.id} (${other.as})`, linkTo({ run: other.id })])),
    count > runs.length && links([[`All ${count}`, linkToView({ cites: id })]]),
    citing.value ? count === 0 && "No run was found. " : visible(citing.error ?? "Searching…"),
    unsearched > 0 && `${counted(unsearched, "run")} could not be searched.`,
  ];
  return (
    <nav class="related" aria-label="Related runs">
      <FactList
        facts={[
          ["Conversations", Object.keys(tags).length > 0 && <TagLinks key="tags" tags={tags} />],
          ["Documents", links(documents.map((used) => [used, linkToView({ used })]))],
          ["Cites", links([...cited].map((other) => [other, linkTo({ run: other })]))],
          ["Cited by", citedBy],
        ]}
      />
    </nav>
  );
}
