// What the verifier found: in plain sentences, and in its own words.
import type { VNode } from "preact";
import { counted, groupBy, grouped } from "../../util/index.js";
import { type Result, type Row, summarize } from "../../verify/index.js";
import type { ExplainedProblem } from "../model/findings.js";
import { visible } from "../model/wording.js";
import { usePaged } from "./hooks.js";
import { Digest, Fold, ResultMark, Section } from "./marks.js";
import { linkTo } from "./route.js";

export function ProblemList({ findings }: { findings: ExplainedProblem[] }): VNode | null {
  const [shown, more] = usePaged(findings, 10);
  if (findings.length === 0) return null;
  return (
    <div class="findings">
      <ul>
        {shown.map(({ text, places }) => (
          <li key={text}>
            {visible(text)} <PlaceLinks places={places} />
          </li>
        ))}
      </ul>
      {more}
    </div>
  );
}

function PlaceLinks({ places }: Pick<ExplainedProblem, "places">): VNode {
  const [shown, more] = usePaged(places, 5);
  return (
    <span class="places">
      {shown.map((place) => (
        <a key={place.run} href={linkTo(place)}>
          {places.length > 1 ? visible(place.run) : `Show the ${place.stage === undefined ? "run" : "stage"}`}
        </a>
      ))}
      {more}
    </span>
  );
}

const ORDER: Result[] = ["FAIL", "NOT-RUN", "PASS"];

export function Checks({ rows }: { rows: Row[] }): VNode {
  const { pass, fail, not_run } = summarize(rows).summary;
  const tally = `${grouped(pass)} passed, ${grouped(fail)} failed, ${grouped(not_run)} not run`;
  return (
    <div class="checks">
      <Section title="Technical detail" lede="NOT RUN means that a check could not be made. It is never a pass.">
        <Fold summary={`Every check: ${tally}`}>
          <Groups rows={rows} />
        </Fold>
      </Section>
    </div>
  );
}

/** Rows that differ only in what they are about are folded together. */
function Groups({ rows }: { rows: Row[] }): VNode[] {
  const groups = groupBy(rows, ({ result, name, code }) => `${ORDER.indexOf(result)} ${name} ${code}`);
  return [...groups]
    .sort(([a], [b]) => a.charCodeAt(0) - b.charCodeAt(0))
    .map(([key, group]) => {
      const [{ result, name, code }] = group;
      const summary = (
        <>
          <ResultMark result={result} /> <b>{name}</b> {code && <code>{code}</code>}{" "}
          <small>{group.length > 1 && counted(group.length, "time")}</small>
        </>
      );
      return (
        <Fold key={key} summary={summary} open={result === "FAIL"}>
          <Rows rows={group} />
        </Fold>
      );
    });
}

function Rows({ rows }: { rows: Row[] }): VNode {
  const [shown, more] = usePaged(rows, 20);
  return (
    <>
      {shown.map(({ run, subject, detail }, at) => (
        <p key={at}>
          {subject && <b>{visible([run, subject].filter(Boolean).join("/"))}: </b>}
          {visible(detail)
            .split(/(sha256:[0-9a-f]{64})/)
            .map((piece, at) => (at % 2 ? <Digest key={at} of={piece} /> : piece))}
        </p>
      ))}
      {more}
    </>
  );
}
