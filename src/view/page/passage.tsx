// A passage, marked inside its text, and the document that it is from.
import { createContext, type VNode } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { digestHex, type Span } from "../../format/index.js";
import type { Source } from "../../lineage/index.js";
import { visible } from "../model/wording.js";
import { Mark, MarkedIfAltered } from "./marks.js";
import { linkTo } from "./route.js";
import { MAX_SHOWN_CHARACTERS, SaveWhole } from "./value.js";

/** How many bytes of context are shown on each side of a passage. */
const CONTEXT = 110;

/** The ids of the runs that the page can open. */
export const ShownRunIds = createContext<readonly string[]>([]);

export function DocumentCaption({ source: { document, version, run, stale } }: { source: Source }): VNode {
  const isShown = useContext(ShownRunIds).includes(run);
  return (
    <figcaption>
      <b>
        <bdi>{visible(document)}</bdi>
      </b>{" "}
      {stale && <Mark tone="fail">Stale: the document had changed</Mark>}
      <p class="caption">
        Version <code title={version}>{digestHex(version).slice(0, 12)}</code>, from the ingest{" "}
        {isShown ? <a href={linkTo({ run })}>{visible(run)}</a> : visible(run)}
      </p>
    </figcaption>
  );
}

interface QuoteProps {
  bytes: Uint8Array;
  span: Span;
  altered?: boolean;
  /** What the button offers the whole of. */
  whole: "text" | "document";
}

export function Quote({ bytes, span, altered, whole }: QuoteProps): VNode {
  const [isWhole, setWhole] = useState(false);
  const quote = useRef<HTMLQuoteElement>(null);
  useLayoutEffect(() => {
    if (isWhole) quote.current?.querySelector("mark")?.scrollIntoView({ block: "nearest" });
  }, [isWhole]);
  const isMore = span.start > CONTEXT || span.end + CONTEXT < bytes.length;
  const isTooLong = bytes.length > MAX_SHOWN_CHARACTERS;
  const widest = isTooLong ? MAX_SHOWN_CHARACTERS / 2 : bytes.length;
  return (
    <>
      <MarkedIfAltered altered={altered}>
        <blockquote ref={quote} class="text" dir="auto">
          <Excerpt bytes={bytes} span={span} context={isWhole ? widest : CONTEXT} />
        </blockquote>
      </MarkedIfAltered>
      {(isWhole ? isTooLong : span.end - span.start > MAX_SHOWN_CHARACTERS) && <SaveWhole content={bytes} />}
      {isMore && (
        <button type="button" class="link" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show less" : `Show ${isTooLong ? "more of the" : "the whole"} ${whole}`}
        </button>
      )}
    </>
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
