import type { Span } from "../format/index.js";

/** A secret that a text gives away by itself. Its span is in the text's own indices. */
export interface Recognised extends Span {
  /** What `review` calls it. */
  rule: string;
  /** What to cut, if not the span itself. */
  cuts?: Span[];
  /** Values in it that could turn up elsewhere, with nothing there to give them away. */
  guesses?: string[];
}
