// The texts of every open run's input, in one matcher, so that a search costs the same however many runs are open.
import type { Span } from "../../format/index.js";
import { Matcher, spellings } from "../../redact/index.js";
import { processWide } from "../../util/index.js";
import { type SentMark, SentTexts } from "./sent-texts.js";
import type { WatchedRun } from "./wrong-run.js";

/** A text of one run's input. */
export interface InputText {
  readonly run: WatchedRun;
  /** The spellings of all the texts of that input. */
  readonly whole: ReadonlySet<string>;
  readonly spellings: readonly string[];
  /** What the application had sent when the input came. */
  readonly sentBefore: SentMark;
}

/** A shorter text is too common to show whose job it is. */
const MIN_WATCHED_LENGTH = 20;

export interface Occurrence {
  input: InputText;
  start: number;
  end: number;
}

class InputTexts {
  readonly sent = new SentTexts();
  readonly #matcher = new Matcher();
  readonly #bySpelling = new Map<string, Set<InputText>>();

  get isEmpty(): boolean {
    return this.#bySpelling.size === 0;
  }

  /** Looks for the text from now on, unless it is short or would slow the search. */
  add(input: InputText): void {
    const [text = ""] = input.spellings;
    if (text.length < MIN_WATCHED_LENGTH) return;
    let isQuick = true;
    for (const spelling of input.spellings) {
      const holders = this.#bySpelling.get(spelling) ?? new Set();
      if (holders.size === 0) isQuick = this.#matcher.add(spelling) && isQuick;
      this.#bySpelling.set(spelling, holders.add(input));
    }
    if (!isQuick) this.delete(input);
  }

  /** Whether the application itself had sent the text before this input came. */
  isConstant({ spellings, sentBefore }: InputText): boolean {
    return spellings.some((spelling) => this.sent.hadBefore(spelling, sentBefore));
  }

  delete(input: InputText): void {
    for (const spelling of input.spellings) {
      const holders = this.#bySpelling.get(spelling);
      if (!holders?.delete(input) || holders.size > 0) continue;
      this.#bySpelling.delete(spelling);
      this.#matcher.delete(spelling);
    }
  }

  /** Visits every place of an open run's text in `bytes`. Its first place comes with the inputs that hold it. */
  search(bytes: Buffer, visit: (place: Span, spelling: string, holders: InputText[]) => void): void {
    const met = new Set<string>();
    for (const place of [...this.#matcher.occurrences(bytes)]) {
      const spelling = bytes.toString("utf8", place.start, place.end);
      visit(place, spelling, met.has(spelling) ? [] : [...(this.#bySpelling.get(spelling) ?? [])]);
      met.add(spelling);
    }
  }
}

export function inputTexts(): InputTexts {
  return processWide("input-texts", () => new InputTexts());
}

/** Too short to look for in other runs, but enough to know a run's own job by. */
const MIN_TEXT_LENGTH = 8;
const MAX_TEXTS = 16;
const MAX_TEXT_LENGTH = 2048;
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*){0,4096}"(\s*:)?/g;

/** The spellings of an input's longest texts, longest first. A very long text is known by its end. */
export function textsIn(input: string, mediaType: string): string[][] {
  let texts = [input];
  if (mediaType.includes("x-www-form-urlencoded")) texts = [...new URLSearchParams(input).values()];
  else if (mediaType.includes("json"))
    texts = Array.from(input.matchAll(JSON_STRING)).flatMap(([quoted, colon]) => (colon ? [] : unquote(quoted)));
  return [...new Set(texts.map((text) => text.trim()))]
    .sort((a, b) => b.length - a.length)
    .filter((text, rank) => text.length >= (rank === 0 ? 1 : MIN_TEXT_LENGTH) && rank < MAX_TEXTS)
    .map((text) => spellings(text.slice(-MAX_TEXT_LENGTH).replace(/^[\udc00-\udfff]/, "")));
}

function unquote(quoted: string): string[] {
  try {
    return [JSON.parse(quoted)];
  } catch {
    return [];
  }
}
