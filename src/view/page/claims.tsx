// An answer's claims, each beside the passage that it was checked against.
import type { VNode } from "preact";
import { claimTotals, type Entry, type StoredClaim, type StoredSpan } from "../../format/index.js";
import type { StoredRun } from "../../read/index.js";
import { claimLists, readCited, readClaims } from "../model/claims.js";
import type { RecordInRun } from "../model/content.js";
import { passagesOfClaim, type TracedRun } from "../model/sources.js";
import { sentence, visible } from "../model/wording.js";
import { useLoaded, usePaged } from "./hooks.js";
import { CannotShow, Mark, MarkedIfAltered, Section, type Tone, TrustLabel } from "./marks.js";
import { DocumentCaption, Quote } from "./passage.js";
import { StageLink } from "./route.js";
import { InDocument } from "./sources.js";

const RESULTS = new Map<string, [Tone, string]>([
  ["supported", ["pass", "Supported"]],
  ["contradicted", ["fail", "Contradicted"]],
  ["couldn't-check", ["caution", "Could not be checked"]],
]);

export function Claims({ run, traced }: { run: StoredRun; traced?: TracedRun }): VNode | null {
  const [shown, more] = usePaged(claimLists(run), 5);
  if (shown.length === 0) return null;
  return (
    <Section title="Why: claims and their sources">
      {shown.map(({ stored, entry }, at) => (
        <ClaimList key={at} place={{ run, stored }} entry={entry} traced={traced} />
      ))}
      {more}
    </Section>
  );
}

function ClaimList({ place, entry, traced }: { place: RecordInRun; entry: Entry; traced?: TracedRun }): VNode {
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
          <Claim key={at} place={place} claim={claim} index={at} traced={traced} />
        ))}
      </ol>
      {more}
    </MarkedIfAltered>
  );
}

interface ClaimProps {
  place: RecordInRun;
  claim: StoredClaim;
  index: number;
  traced?: TracedRun;
}

function Claim({ place, claim: { result, text, span, reason }, index, traced }: ClaimProps): VNode {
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
        <Passages place={place} span={span} index={index} traced={traced} />
      ) : (
        <p class="quiet">{visible(sentence(reason ?? "no reason given"))}</p>
      )}
    </li>
  );
}

/** The span inside each document that has it, or else inside the text that the stage was given. */
function Passages({ place, span, index, traced }: Omit<ClaimProps, "claim"> & { span: StoredSpan }): VNode {
  const claim = { node: place.stored.node, index, span };
  const { value: passages } = useLoaded(async () => traced && passagesOfClaim(traced, claim), [traced, span]);
  if (!passages?.length) {
    return (
      <figure>
        <AsCited place={place} span={span} isNamed />
        {passages && <p class="caption">It is in no ingested document that is here.</p>}
      </figure>
    );
  }
  const hasText = passages.some(({ bytes }) => bytes);
  return (
    <div class="passages">
      {passages.length > 1 && (
        <p class="caption">This passage is in {passages.length} documents. The run may have had it from any of them.</p>
      )}
      {passages.map((passage, at) => (
        <figure key={at}>
          <DocumentCaption source={passage.source} />
          {(hasText || passage.problem) && <InDocument passage={passage} />}
        </figure>
      ))}
      {!hasText && (
        <figure>
          <AsCited place={place} span={span} />
          <p class="caption">As the run had it. The document's text is not in this copy.</p>
        </figure>
      )}
    </div>
  );
}

function AsCited({ place, span, isNamed }: { place: RecordInRun; span: StoredSpan; isNamed?: boolean }): VNode | null {
  const { value: cited, error } = useLoaded(() => readCited(place, span.parent), [span]);
  if (error !== undefined) return <CannotShow why={error} />;
  if (cited === undefined) return null;
  const passage = { start: Number(span.start), end: Number(span.end) };
  return (
    <>
      {isNamed && (
        <figcaption>
          <b>{visible(cited.name ?? "A source that the run does not name")}</b>{" "}
          <TrustLabel trust={cited.entry.trust_class} />
        </figcaption>
      )}
      <Quote bytes={cited.bytes} span={passage} altered={cited.altered} whole="text" />
    </>
  );
}
