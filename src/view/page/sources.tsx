// The chunks of ingested documents that a run used.
import type { VNode } from "preact";
import type { LinkedSource } from "../../lineage/index.js";
import { counted, groupBy } from "../../util/index.js";
import { type Passage, readPassage, type TracedRun } from "../model/sources.js";
import { sentence, visible } from "../model/wording.js";
import { useLoaded, usePaged } from "./hooks.js";
import { Fold, Mark, Notice, Section } from "./marks.js";
import { DocumentCaption, Quote } from "./passage.js";

const USE_WORDS = { retrieved: "retrieved", prompted: "sent to a model", cited: "cited by a claim" };

export function Sources({ traced }: { traced: TracedRun }): VNode | null {
  const { sources, isSettled, doubts } = traced;
  const documents = [...groupBy(sources, ({ document, version, run }) => `${run} ${version} ${document}`).values()];
  const [shown, more] = usePaged(documents, 10);
  if (sources.length === 0) return null;
  return (
    <Section title="Documents that the run used">
      {!isSettled && <Notice>There may be more. {visible(sentence(String(doubts[0])))}</Notice>}
      {sources[0]?.stale === null && (
        <p class="lede">Later ingests are not here, so a document may have had a newer version.</p>
      )}
      <ol class="documents">
        {shown.map((chunks, at) => (
          <li key={at}>
            <figure>
              <DocumentCaption source={{ ...chunks[0], stale: chunks.some(({ stale }) => stale) }} />
              <Chunks traced={traced} chunks={chunks} />
            </figure>
          </li>
        ))}
      </ol>
      {more}
    </Section>
  );
}

function Chunks({ traced, chunks }: { traced: TracedRun; chunks: LinkedSource[] }): VNode {
  const [shown, more] = usePaged(chunks, 5);
  return (
    <>
      {shown.map((source, at) => {
        const others = traced.sources.filter(({ digest }) => digest === source.digest).length - 1;
        const uses = source.uses.map((use) => USE_WORDS[use]).join(", ");
        const notes = `${source.stale ? ". Stale" : ""}${others > 0 ? `. Also in ${counted(others, "other document")}` : ""}`;
        return (
          <Fold key={at} summary={`Bytes ${source.start} to ${source.end}: ${uses}${notes}`}>
            <Chunk traced={traced} source={source} />
          </Fold>
        );
      })}
      {more}
    </>
  );
}

function Chunk({ traced, source }: { traced: TracedRun; source: LinkedSource }): VNode | null {
  const { value: passage } = useLoaded(() => readPassage(traced.tracer, source), [source]);
  return passage ? <InDocument passage={passage} /> : null;
}

export function InDocument({ passage: { bytes, span, problem } }: { passage: Passage }): VNode {
  if (bytes) return <Quote bytes={bytes} span={span} whole="document" />;
  if (problem) return <Mark tone="fail">{visible(sentence(problem))}</Mark>;
  return <p class="quiet">The document's text is not in this copy.</p>;
}
