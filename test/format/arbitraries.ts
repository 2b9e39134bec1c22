import fc from "fast-check";

/** Where JavaScript's habits part from §2: key order, escapes and inherited names. */
const AWKWARD = [
  ...["", "__proto__", "constructor", "toJSON", "0", "1", "2", "10", "-1", "4294967295", "a", "A", "a\u0000", "/"],
  ...["\u007f", "\u0080", "\u2028", "\u2029", "\ud7ff", "\ue000", "\ufeff", "\uffff", "\u{10000}", "\u{10ffff}"],
  ...['"', "\\", "\b", "\f", "\n", "\r", "\t", "\u000b", "\u001f", " ", "!", "#", "]", "é", "e\u0301", "\\u0041"],
];

export const text = fc.oneof(
  fc.string({ unit: fc.constantFrom(...AWKWARD), maxLength: 3 }),
  fc.string({ unit: "binary", maxLength: 6 }),
);

export const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, fc.constantFrom(null, true, false)),
    fc.array(tie("json"), { maxLength: 4 }),
    fc.array(fc.tuple(text, tie("json")), { maxLength: 7 }).map((entries) => Object.fromEntries(entries)),
  ),
}));
