// Vectors of the pure functions. The answers come from forge.js and from Buffer, not from the package.
import { canonical, root, sha256 } from "./forge.js";

const hex = (data) => Buffer.from(data).toString("hex");

const CANONICAL = {
  "empty-containers": '{ "b": [], "a": {}, "c": "" }',
  literals: "[true, false, null]",
  "array-order-kept": '["b", "a", ["d", "c"]]',
  "nested-keys": '{"z": {"b": "1", "a": "2"}, "a": [{"y": null, "x": null}]}',
  "integer-like-keys": '{"2": "", "10": "", "1": "", "-1": "", "a": ""}',
  "case-and-prefix": '{"ab": "", "a": "", "B": "", "": "", "a b": ""}',
  "keys-beyond-ffff": '{"\\ud800\\udc00": "", "\\uffff": "", "\\ue000": "", "\\ud7ff": ""}',
  "keys-with-escapes": '{"]": "", "\\\\": "", "#": "", "\\"": "", " ": "", "\\n": "", "\\u0000": ""}',
  "proto-key": '{"constructor": "", "__proto__": {"a": ""}}',
  "control-characters": '"\\u0000\\u0007\\b\\t\\n\\u000b\\f\\r\\u001F\\u007f\\u0080"',
  "needless-escapes": '"\\/\\u0041\\u00e9"',
  "line-separators": '"\\u2028\\u2029\\ufeff"',
  "no-normalisation": '{"\\u00e9": "", "e\\u0301": ""}',
  "decimal-strings": '["500.00", "500", "-0"]',
};

const REFUSED = {
  integer: ['{"count": 1}', "json-number"],
  "negative-zero": ["[-0.0]", "json-number"],
  "lone-surrogate": ['"\\ud800"', "lone-surrogate"],
  "lone-surrogate-key": ['{"\\udc00": ""}', "lone-surrogate"],
};

const canonicalVectors = [
  ...Object.entries(CANONICAL).map(([id, json]) => {
    const bytes = canonical(JSON.parse(json));
    return { id, json, canonical_hex: hex(bytes), digest: sha256(bytes) };
  }),
  ...Object.entries(REFUSED).map(([id, [json, refused]]) => ({ id, json, refused })),
];

const bytes = (id, data) => ({ id, recipe: "R1", stored_hex: hex(data), digest: sha256(data) });
const text = (id, given, stored) => ({
  id,
  recipe: "R2",
  text: given,
  stored_hex: hex(stored),
  digest: sha256(stored),
});

const digestVectors = [
  bytes("no-bytes", ""),
  bytes("abc", "abc"),
  bytes("crlf-untouched", "\uFEFFa\r\n"),
  // Where SHA-256's padding spills into another block.
  ...[55, 56, 64].map((length) => bytes(`length-${length}`, "a".repeat(length))),
  bytes(
    "every-byte",
    Uint8Array.from({ length: 256 }, (_, i) => i),
  ),
  text("text-unchanged", "é € 😀\n", "é € 😀\n"),
  text("text-crlf", "a\r\nb\r\n", "a\nb\n"),
  text("text-lone-cr", "a\rb\r\r\n", "a\nb\n\n"),
  text("text-mark", "\uFEFFa\uFEFF", "a\uFEFF"),
];

/** The parent is `before + chunk + after`, as the application holds it. */
function span(id, before, chunk, after) {
  const stored = (part) => part.replaceAll("\r\n", "\n").replace(/^\uFEFF/, "");
  const start = Buffer.byteLength(stored(before));
  return {
    id,
    text: before + chunk + after,
    utf16: { start: before.length, end: before.length + chunk.length },
    stored_hex: hex(stored(before + chunk + after)),
    bytes: { start, end: start + Buffer.byteLength(stored(chunk)) },
    digest: sha256(stored(chunk)),
  };
}

const spanVectors = [
  span("ascii", "one ", "two", " three"),
  span("empty", "é", "", "a"),
  span("whole", "", "é€😀", ""),
  span("after-wide-characters", "é€😀", "😀a", "€"),
  span("after-crlf", "a\r\nb\r\n", "c\r\nd", "\r\n"),
  span("after-a-mark", "\uFEFFa", "é", ""),
];

/** Top down, unlike the package: the left subtree is the largest power of two. */
function path(leaves, index) {
  if (leaves.length === 1) return [];
  const split = 2 ** Math.ceil(Math.log2(leaves.length) - 1);
  const [left, right] = [leaves.slice(0, split), leaves.slice(split)];
  return index < split ? [...path(left, index), root(right)] : [...path(right, index - split), root(left)];
}

const merkleVectors = [0, 1, 2, 3, 4, 5, 6, 7, 8, 11].map((size) => {
  const leaves = Array.from({ length: size }, (_, i) => sha256(String(i)));
  return { id: `leaves-${size}`, leaves, root: root(leaves), paths: leaves.map((_, i) => path(leaves, i)) };
});

export const PURE = {
  "canonical.json": canonicalVectors,
  "digests.json": digestVectors,
  "spans.json": spanVectors,
  "merkle.json": merkleVectors,
};
