// Prompts and arguments, with each passage marked by the place where it was first seen.
import type { VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import {
  type CopyList,
  copyListOf,
  type MarkedText,
  ONLY_COPIES,
  type TextOrigin,
  traceCopies,
} from "../../lineage/index.js";
import type { StoredRun } from "../../read/index.js";
import { cachedPerObject, counted } from "../../util/index.js";
import type { RecordInRun } from "../model/content.js";
import { sentence, visible } from "../model/wording.js";
import { Printing, useLoaded, usePaged } from "./hooks.js";
import { CannotShow, Fold, Notice, TrustLabel } from "./marks.js";
import { StageLink } from "./route.js";
import { MAX_SHOWN_CHARACTERS } from "./value.js";

const tracedOnce = cachedPerObject((run: StoredRun) => traceCopies(run));

export function useCopies({ run, stored }: RecordInRun): { value?: CopyList; error?: string } {
  return useLoaded(async () => copyListOf(await tracedOnce(run), stored), [run, stored]);
}

export function OnlyCopies(): VNode {
  return <p class="caption">Each passage is marked with where it was first seen in this run. {ONLY_COPIES}.</p>;
}

/** A long text shows the start of each passage, so that no source is hidden behind the button. */
export function Marked({ run, marked: { text, passages } }: { run: StoredRun; marked: MarkedText }): VNode {
  const [isWhole, setWhole] = useState(false);
  const [shown, more] = usePaged(passages, 50);
  const printing = useContext(Printing);
  const short = Math.max(120, Math.floor(400 / passages.length));
  const most = isWhole || printing ? Math.max(short, Math.floor(MAX_SHOWN_CHARACTERS / shown.length)) : short;
  const cut = (start: number, end: number): string =>
    visible(text.slice(start, Math.min(end, start + most)).toWellFormed()) + (end - start > most ? "…" : "");
  return (
    <>
      <div class="text" dir="auto">
        {shown.flatMap(({ start, end, from }, at) => [
          cut(shown[at - 1]?.end ?? 0, start),
          <span key={at} class="copied" data-trust={from.trust}>
            <Origin run={run} from={from} />
            <span>{cut(start, end)}</span>
          </span>,
        ])}
        {!more && cut(shown.at(-1)?.end ?? 0, text.length)}
      </div>
      {more}
      {passages.some(({ start, end }) => end - start > short) && (
        <button type="button" class="link" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show less" : `Show all ${counted(text.length, "character")}`}
        </button>
      )}
    </>
  );
}

function Origin({ run, from }: { run: StoredRun; from: TextOrigin }): VNode {
  const stored = run.records.find(({ node }) => node === from.node);
  const why = from.assumed ? `. Its class is only assumed, since ${from.assumed}` : "";
  return (
    <small title={visible(`First seen in ${from.place}${why}.`)}>
      <TrustLabel trust={from.trust} />
      {from.assumed && " (assumed)"} · {stored ? <StageLink stored={stored} /> : "the run's input"}
    </small>
  );
}

export function CopiedArguments({ place }: { place: RecordInRun }): VNode {
  return (
    <Fold summary="Where the text of the arguments came from">
      <Arguments place={place} />
    </Fold>
  );
}

function Arguments({ place }: { place: RecordInRun }): VNode | null {
  const { value, error } = useCopies(place);
  const [shown, more] = usePaged(value?.texts.filter(({ role }) => role === undefined) ?? [], 20);
  if (error !== undefined) return <CannotShow why={error} />;
  if (!value) return null;
  return (
    <>
      <dl class="value">
        {shown.map((marked, at) => (
          <div key={at}>
            <dt>{visible(marked.member ?? marked.input)}</dt>
            <dd>
              <Marked run={place.run} marked={marked} />
            </dd>
          </div>
        ))}
      </dl>
      {more}
      {shown.length === 0 && <p class="quiet">No argument has text to show.</p>}
      <Unseen list={value} />
      <OnlyCopies />
    </>
  );
}

export function Unseen({ list: { unseen } }: { list: CopyList }): VNode | null {
  if (unseen.length === 0) return null;
  const others = unseen.length > 1 ? `, or from ${counted(unseen.length - 1, "other value")}` : "";
  return <Notice tone="none">{visible(sentence(`Text may also have come from ${unseen[0]}${others}`))}</Notice>;
}
