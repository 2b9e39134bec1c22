// A model streams its text a few characters to an event, so no single event holds a whole secret or search term.
// This joins the pieces again. It uses nothing of Node's, since `read/` also runs it in a browser.
import type { Span } from "../format/index.js";

/** The fields in which model APIs stream text. Most other fields repeat in every event, and would slow the search. */
const TEXT_FIELDS =
  "content|text|delta|response|arguments|partial_json|input|thinking|reasoning|reasoning_content|refusal|completion|token";
const INDEX_OR_TEXT = new RegExp(
  String.raw`"(?:index": ?(\d+)|(${TEXT_FIELDS})": ?"([^"\\]*(?:\\.[^"\\]*){0,4096})")`,
  "g",
);

export interface JoinedField {
  text: string;
  /** Where each piece lay in the stream, if the stream was read as text. */
  pieces: Span[];
}

/** The text of each field of a stream's events. */
export class JoinedFields extends Map<string | undefined, JoinedField> {
  /** Reads JSON events as they were sent, without parsing them, so a stream may be cut anywhere. Escapes stay. */
  static ofText(stream: string): JoinedFields {
    const fields = new JoinedFields();
    // Choices and tool calls are interleaved, and told apart by their index.
    let index = "0";
    for (const match of stream.matchAll(INDEX_OR_TEXT)) {
      index = match[1] ?? index;
      const { 2: name = "", 3: piece } = match;
      if (!piece) continue;
      const end = match.index + match[0].length - 1;
      fields.add(index === "0" ? name : name + index, piece).pieces.push({ start: end - piece.length, end });
    }
    return fields;
  }

  /** Reads parsed events, and joins every string by its path in them. */
  static ofEvents(events: unknown[]): JoinedFields {
    const fields = new JoinedFields();
    const decoder = new TextDecoder();
    function visit(value: unknown, path: string): void {
      if (typeof value === "string") fields.add(path, value);
      else if (value instanceof Uint8Array) fields.add(path, decoder.decode(value));
      else if (Array.isArray(value)) for (const item of value) visit(item, path);
      else if (typeof value === "object" && value !== null) {
        const index = (value as { index?: unknown }).index || "";
        for (const [name, member] of Object.entries(value)) visit(member, `${path}${String(index)}.${name}`);
      }
    }
    visit(events, "");
    return fields;
  }

  add(name: string | undefined, piece: string): JoinedField {
    const field = this.get(name) ?? { text: "", pieces: [] };
    if (field.text === "") this.set(name, field);
    field.text += piece;
    return field;
  }

  texts(): string[] {
    return Array.from(this.values(), ({ text }) => text);
  }
}
