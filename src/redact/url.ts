// Where the parts of a URL lie in its text. `URL` would respell it, and a cut needs the offsets of what was sent.
import type { Span } from "../format/index.js";
import { percentDecode } from "./spellings.js";

export interface Parameter extends Span {
  /** Decoded. Empty for a bare word, which counts as a value. */
  name: string;
  value: string;
}

export function userPart(url: string): Span | undefined {
  const match = /^((?:[a-z][a-z\d+.-]*:)?\/\/)([^/?#]+)@/i.exec(url);
  return match ? { start: (match[1] as string).length, end: match[0].length - 1 } : undefined;
}

/** The parameters of the query and of the fragment, each with the span of its value. */
export function parameters(url: string): Parameter[] {
  const start = url.search(/[?#]/);
  return start < 0 ? [] : formFields(url, start + 1);
}

export function formFields(text: string, from = 0): Parameter[] {
  const fields: Parameter[] = [];
  for (const { 0: pair, index } of text.slice(from).matchAll(/[^&#]+/g)) {
    const equals = pair.indexOf("=");
    const [name, value] = [pair.slice(0, Math.max(equals, 0)), pair.slice(equals + 1)];
    const end = from + index + pair.length;
    if (value !== "") fields.push({ name: formDecode(name), value: formDecode(value), start: end - value.length, end });
  }
  return fields;
}

function formDecode(text: string): string {
  return percentDecode(text.replaceAll("+", " "));
}
