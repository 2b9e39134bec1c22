// What this evidence is, and how its runs came to be here.
import type { VNode } from "preact";
import { counted, grouped } from "../../util/index.js";
import type { Row } from "../../verify/index.js";
import type { Evidence, ShownRun } from "../model/evidence.js";
import { startTimeOf } from "../model/run.js";
import { tagsIn } from "../model/search.js";
import { formatDayOrTime, formatTime, visible } from "../model/wording.js";
import { Digest, FactList } from "./marks.js";

export function EvidenceTitle({ evidence: { kind, runs, draw }, rows }: { evidence: Evidence; rows?: Row[] }): VNode {
  const count = counted(runs.filter(({ cited }) => !cited).length, "run");
  if (runs.length === 0) return <h1>No run can be shown</h1>;
  if (kind === "store") return <h1>A store of {count}</h1>;
  if (draw === undefined) {
    return (
      <>
        <h1>{count}, chosen by the sender</h1>
        <p class="lede">This is not a random sample. It says nothing of any other run.</p>
      </>
    );
  }
  const { since, until, population } = draw;
  const period = [since && `from ${formatDayOrTime(since)}`, until && `before ${formatDayOrTime(until)}`]
    .filter(Boolean)
    .join(", ");
  const isRedrawn = rows?.some(({ name, result }) => name === "draw" && result === "PASS");
  return (
    <>
      <h1>
        A sample of {count}
        {population !== undefined && `, drawn from ${grouped(population)}`}
      </h1>
      <FactList
        across
        facts={[
          ["Period", period ? `Ended ${period}` : "All runs in the ledger"],
          ["Seed", <code key="seed">{visible(draw.seed)}</code>],
          ["Count", draw.count],
          ["Ledger head", <Digest key="head" of={draw.ledger_head} />],
        ]}
      />
      <p class="lede">
        {isRedrawn === undefined && "Repeating the draw…"}
        {isRedrawn === false && <b>These are not the runs that this seed draws from this ledger.</b>}
        {isRedrawn &&
          "This page repeated the draw and got the same runs. The sender could not pick them, if you noted the ledger head before you gave the seed. Compare all four with your notes."}
      </p>
    </>
  );
}

export function RunTitle({ shown }: { shown: ShownRun }): VNode {
  const started = startTimeOf(shown.run);
  return (
    <>
      <h1>
        {shown.cited ? "A cited run" : "A run"}
        {started && ` of ${formatTime(started)}`}
      </h1>
      <p class="byline">
        <code>{visible(shown.id)}</code>
        <TagList shown={shown} />
      </p>
    </>
  );
}

export function TagList({ shown }: { shown: ShownRun }): VNode[] {
  return tagsIn(shown).map((tag) => (
    <span key={tag} class="tag">
      {visible(tag)}
    </span>
  ));
}
