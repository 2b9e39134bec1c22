// A run's stage calls in time. Each row unfolds to show its record.

import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { isDriverStage, outcomeOf } from "../../format/index.js";
import type { StoredRun } from "../../read/index.js";
import { counted, duration } from "../../util/index.js";
import type { Row } from "../../verify/index.js";
import { isDamage } from "../model/check.js";
import { fileOwnersOf } from "../model/findings.js";
import { headingOf, stageTitle } from "../model/stage.js";
import { type TimelineRow, timelineOf, withAncestors } from "../model/timeline.js";
import { visible } from "../model/wording.js";
import { DriverCallLine } from "./driver-call.js";
import { keepInView, useLimit } from "./hooks.js";
import { ErrorBoundary, Mark, Section, TrustLabel } from "./marks.js";
import type { Route } from "./route.js";
import { Stage } from "./stage.js";

const MOST_INDENTS = 8;

export function Timeline({ run, rows = [], route }: { run: StoredRun; rows?: Row[]; route: Route }): VNode {
  const { lines, length } = useMemo(() => timelineOf(run.records), [run]);
  const [limit, more] = useLimit(lines.length, 50);
  const recordsWith = (rows: Row[]): Set<unknown> =>
    new Set(rows.map(({ subject }) => fileOwnersOf(run).get(subject)?.stored));
  const failed = recordsWith(rows.filter(({ result }) => result === "FAIL"));
  const damaged = recordsWith(rows.filter(isDamage));
  const faultOf = ({ stored }: TimelineRow): string | undefined =>
    damaged.has(stored) ? "Failed the check" : failed.has(stored) ? "Breaks your policy" : undefined;
  // Errors, refusals and failed checks are shown even beyond the limit.
  const shown = withAncestors(
    lines,
    ({ stored }, at) =>
      at < limit || stored.node === route.stage || failed.has(stored) || outcomeOf(stored.record).class !== "ok",
  );
  const lede = `${counted(lines.length, "stage call")} in ${duration(length)}. Open one to see what went in and what came out.`;
  return (
    <Section title="Timeline" lede={lede}>
      <ol class="timeline">
        {shown.map((line, at) => {
          const skipped = at < limit ? 0 : lines.indexOf(line) - lines.indexOf(shown[at - 1] as TimelineRow) - 1;
          return (
            <li key={line.stored.file}>
              {skipped > 0 && <p class="skipped">{counted(skipped, "stage call")} not shown</p>}
              <ErrorBoundary>
                <Call run={run} line={line} length={length} fault={faultOf(line)} route={route} />
              </ErrorBoundary>
            </li>
          );
        })}
      </ol>
      {more}
    </Section>
  );
}

interface CallProps {
  run: StoredRun;
  line: TimelineRow;
  /** The duration of the whole run, in milliseconds. */
  length: number;
  fault?: string;
  route: Route;
}

function Call({ run, line: { stored, parent, depth, start, end }, length, fault, route }: CallProps): VNode {
  const [isOpen, setOpen] = useState(false);
  const summary = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (route.stage !== stored.node) return;
    setOpen(true);
    summary.current?.focus({ preventScroll: true });
    return summary.current ? keepInView(summary.current, "start") : undefined;
  }, [route]);
  const heading = headingOf(stored);
  const outcome = heading.outcome.class;
  const result = stored.record.outputs.find(({ role }) => role === "result" || role === "items");
  const isLabelled = result && !stored.record.assertions.undeclared?.includes(`output:${result.name}`);
  const share = (time: number): string => `${(100 * time) / (length || 1)}%`;
  return (
    <details open={isOpen} data-depth={depth} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary ref={summary}>
        <span class="name" style={{ marginInlineStart: `${Math.min(depth, MOST_INDENTS) * 1.1}rem` }}>
          <bdi>{visible(stageTitle(stored))}</bdi>
          {parent && <span class="spoken">, inside {visible(parent.stored.node)}</span>}
          {heading.badge === "RECEIPT" && <span class="tag">receipt</span>}
          {isLabelled && <TrustLabel trust={result.trust_class} />}
          {outcome === "refused" && <Mark tone="caution">Refused</Mark>}
          {outcome !== "refused" && outcome !== "ok" && <Mark tone="fail">Error</Mark>}
          {fault && <Mark tone="fail">{fault}</Mark>}
          {isDriverStage(stored.record.stage.name) && <DriverCallLine place={{ run, stored }} />}
        </span>
        <span class="track">
          <i
            class={outcome === "ok" ? undefined : "troubled"}
            style={{ left: share(start), width: share(end - start) }}
          />
        </span>
        <span class="quiet">{duration(end - start)}</span>
      </summary>
      {isOpen && (
        <ErrorBoundary>
          <Stage place={{ run, stored }} />
        </ErrorBoundary>
      )}
    </details>
  );
}
