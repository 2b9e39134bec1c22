// The encoder's leaves: writes strings and bytes as JSON, with their secrets cut. encoder.ts walks the value.
import { quoteText, type Span } from "../../format/index.js";
import { mask, mergeSpans, type Secrets } from "../../redact/index.js";
import type { EncoderCache } from "./memo.js";
import { numberText } from "./numbers.js";

/** Written for each cut byte. Canonical JSON never holds it raw, so the cuts' offsets can be read off afterwards. */
export const CUT_MARK = "\x01";

export interface CutOptions {
  secrets: Secrets;
  /** Must not be combined with `search`, which a remembered string would skip. */
  memo?: EncoderCache;
  /** Sees each string value, with its field's name and the byte spans of its secrets, and gives the spans to cut. */
  inspect?: (text: string, field: string | undefined, found: Span[]) => Span[];
  /** Searches each key and string for known secrets. Slow, so used only after a search of the whole has found one. */
  search?: boolean;
}

export class StringCutter {
  /** Whether any text holds a `CUT_MARK`. */
  hasMarks = false;
  /** How many cuts lie inside base64, where they have no offset. */
  hiddenCuts = 0;
  /** The secrets' generation when the first bytes were searched and put into base64. */
  base64Searched: number | undefined;
  readonly #options: CutOptions;
  readonly #spend: (bytes: number) => void;

  /** `spend` is told each length before the text is built, and throws past the limit on size. */
  constructor(options: CutOptions, spend: (bytes: number) => void) {
    this.#options = options;
    this.#spend = spend;
  }

  /** A string value. The name of its `field`, or of the list or map that holds it, may show that it is a credential. */
  value(value: string, field: string | undefined, holder: string | undefined): string {
    const { secrets, memo, inspect } = this.#options;
    const cached = memo?.quoted(value, field, holder);
    const text = cached !== undefined || value.isWellFormed() ? value : JSON.stringify(value).slice(1, -1);
    const found = cached === undefined ? secrets.findInField(text, field, holder) : [];
    const spans = inspect?.(text, field, found) ?? found;
    if (cached !== undefined && spans.length === 0) {
      this.#spend(value.length);
      return cached;
    }
    const quoted = this.quote(text, spans);
    if (text !== value) return `{"$utf16":${quoted}}`;
    if (found.length + spans.length === 0) memo?.addString(value, { field, holder, quoted });
    return quoted;
  }

  /** `text` as a JSON string, with a mark for each byte of `toCut` and, under `search`, of each known secret. */
  quote(text: string, toCut: Span[] = []): string {
    this.#spend(text.length);
    const spans = this.#options.search ? [...toCut, ...this.#findKnown(text)] : toCut;
    if (spans.length === 0) return quoteText(text);
    this.hasMarks = true;
    const bytes = Buffer.from(text);
    const plain = (start: number, end?: number): string =>
      JSON.stringify(bytes.toString("utf8", start, end)).slice(1, -1);
    let quoted = "";
    let at = 0;
    for (const { start, end } of mergeSpans(spans)) {
      quoted += plain(at, start) + CUT_MARK.repeat(end - start);
      at = end;
    }
    return `"${quoted}${plain(at)}"`;
  }

  url(href: string): string {
    return this.quote(href, this.#options.secrets.findInField(href));
  }

  /** A number that is a known secret, all of it, is stored as a cut string. Any other gives `undefined`. */
  secretNumber(value: number | bigint): string | undefined {
    if (!this.#options.search) return undefined;
    const text = numberText(value);
    const [span] = this.#findKnown(text);
    return span?.start === 0 && span.end === text.length ? this.quote(text) : undefined;
  }

  bytes(bytes: Uint8Array, type: string, holder: string | undefined): string {
    const { secrets } = this.#options;
    this.#spend((bytes.length * 4) / 3);
    this.base64Searched ??= secrets.generation;
    const spans = secrets.findInBytes(bytes, holder);
    this.hiddenCuts += spans.length;
    const kept = mask(bytes, spans);
    return `{"$bytes":"${Buffer.from(kept.buffer, kept.byteOffset, kept.length).toString("base64")}","type":"${type}"}`;
  }

  holdsSecret(key: string): boolean {
    return this.#findKnown(key).length > 0 || this.#options.secrets.findInField(key).length > 0;
  }

  #findKnown(text: string): Span[] {
    return this.#options.search ? this.#options.secrets.findKnown(Buffer.from(text)) : [];
  }
}
