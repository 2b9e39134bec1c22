// An answer's claims, each beside the passage that it was checked against.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { claimTotals, type Entry, type Span, type StoredClaim, type StoredSpan } from "../../format/index.js";
import type { StoredRun } from "../../read/index.js";
import { claimLists, readCited, readClaims } from "../model/claims.js";
import type { RecordInRun } from "../model/content.js";
import { sentence, visible } from "../model/wording.js";
import { useLoaded, usePaged } from "./hooks.js";
import { CannotShow, Mark, MarkedIfAltered, Section, type Tone, TrustLabel } from "./marks.js";
import { StageLink } from "./route.js";
import { MAX_SHOWN_CHARACTERS } from "./value.js";

const RESULTS = new Map<string, [Tone, string]>([
  ["supported", ["pass", "Supported"]],
  ["contradicted", ["fail", "Contradicted"]],
  ["couldn't-check", ["caution", "Could not be checked"]],
]);
/** How many bytes of context are shown on each side of a passage. */
const CONTEXT = 110;

export function Claims({ run }: { run: StoredRun }): VNode | null {
  const [shown, more] = usePaged(claimLists(run), 5);
  if (shown.length === 0) return null;
  return (
    <Section title="Why: claims and their sources">
      {shown.map(({ stored, entry }, at) => (
        <ClaimList key={at} place={{ run, stored }} entry={entry} />
      ))}
      {more}
    </Section>
  );
}

function ClaimList({ place, entry }: { place: RecordInRun; entry: Entry }): VNode {
  const { value, error } = useLoaded(() => readClaims(place, entry), [entry]);
  const [claims, more] = usePaged(value?.claims ?? [], 20);
  const totals = Object.entries(claimTotals(value?.claims ?? []))
    .filter(([, count]) => count !== "0")
    .map(([result, count]) => `${count} ${RESULTS.get(result)?.[1].toLowerCase()}`);
  if (error !== undefined) return <CannotShow why={error} />;
  return (
    <MarkedIfAltered altered={value?.altered}>
      <p class="lede">
        {value && `${totals.join(", ") || "No claims"}. `}That is the judgement of the stage{" "}
        <StageLink stored={place.stored} />, not of this page.
      </p>
      <ol class="claims">
        {claims.map((claim, at) => (
          <Claim key={at} place={place} claim={claim} />
        ))}
      </ol>
      {more}
    </MarkedIfAltered>
  );
}

function Claim({ place, claim: { result, text, span, reason } }: { place: RecordInRun; claim: StoredClaim }): VNode {
  const [tone, label] = RESULTS.get(result) ?? ["none", visible(result)];
  return (
    <li>
      <div>
        <Mark tone={tone}>{label}</Mark>
        <p class="text" dir="auto">
          {visible(text)}
        </p>
      </div>
      {span ? (
        <Source place={place} span={span} />
      ) : (
        <p class="quiet">{visible(sentence(reason ?? "no reason given"))}</p>
      )}
    </li>
  );
}

function Source({ place, span }: { place: RecordInRun; span: StoredSpan }): VNode | null {
  const { value: cited, error } = useLoaded(() => readCited(place, span.parent), [span]);
  const [isWhole, setWhole] = useState(false);
  const quote = useRef<HTMLQuoteElement>(null);
  useLayoutEffect(() => {
    if (isWhole) quote.current?.querySelector("mark")?.scrollIntoView({ block: "nearest" });
  }, [isWhole]);
  if (error !== undefined) return <CannotShow why={error} />;
  if (cited === undefined) return null;
  const passage = { start: Number(span.start), end: Number(span.end) };
  const isMore = passage.start > CONTEXT || passage.end + CONTEXT < cited.bytes.length;
  return (
    <figure>
      <figcaption>
        <b>{visible(cited.name ?? "A source that the run does not name")}</b>{" "}
        <TrustLabel trust={cited.entry.trust_class} />
      </figcaption>
      <MarkedIfAltered altered={cited.altered}>
        <blockquote ref={quote} class="text" dir="auto">
          <Excerpt bytes={cited.bytes} span={passage} context={isWhole ? MAX_SHOWN_CHARACTERS / 2 : CONTEXT} />
        </blockquote>
      </MarkedIfAltered>
      {isMore && (
        <button type="button" class="link" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show less" : "Show the whole text"}
        </button>
      )}
    </figure>
  );
}

/** A span of UTF-8, marked, with up to `context` bytes of its text on each side. */
function Excerpt({ bytes, span, context }: { bytes: Uint8Array; span: Span; context: number }): VNode {
  const cut = (from: number, to: number): string => visible(new TextDecoder().decode(bytes.subarray(from, to)));
  const before = cut(Math.max(0, span.start - context), span.start);
  const end = Math.min(span.end, span.start + MAX_SHOWN_CHARACTERS);
  const after = cut(end, end + context);
  // The cut may fall inside a character or a word, so drop the first and the last word.
  return (
    <>
      {span.start > context ? `…${before.replace(/^\S{0,30}/, "")}` : before}
      <mark>{cut(span.start, end)}</mark>
      {end + context < bytes.length ? `${after.replace(/\S{0,30}$/, "")}…` : after}
    </>
  );
}
