// Finds the usual innocent causes of a changed digest, such as line endings (§7.1). The check fails all the same.
import { digestBytes, type Fault } from "../../format/index.js";
import { concatBytes } from "../../util/index.js";

/** A larger file is not searched for a cause, because the search makes several copies of it. */
export const DRIFT_BYTES = 16 * 2 ** 20;

const [LF, CR] = [10, 13];

type Undo = (bytes: Uint8Array) => Uint8Array;

const keep: Undo = (bytes) => bytes;
const dropMark: Undo = (bytes) =>
  bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes;
const toLf: Undo = (bytes) => bytes.filter((byte, i) => byte !== CR || bytes[i + 1] !== LF);
const dropNewline: Undo = (bytes) => bytes.subarray(0, bytes.at(-1) !== LF ? undefined : bytes.at(-2) === CR ? -2 : -1);
const addNewline: Undo = (bytes) => concatBytes([bytes, Uint8Array.of(LF)]);

const toCrlf: Undo = (bytes) => {
  const wide = new Uint8Array(bytes.length * 2);
  let length = 0;
  for (const byte of bytes) {
    if (byte === LF) wide[length++] = CR;
    wide[length++] = byte;
  }
  return wide.subarray(0, length);
};

type Cause = [Undo, Fault?];

const MARKS: Cause[] = [[keep], [dropMark, { code: "byte-order-mark", detail: "an editor added a byte-order mark" }]];
const ENDINGS: Cause[] = [
  [keep],
  [toLf, { code: "line-endings", detail: "its LF line endings became CRLF, as in a git checkout with autocrlf" }],
  [toCrlf, { code: "line-endings", detail: "its CRLF line endings became LF, as in a git checkout with autocrlf" }],
];
const ENDS: Cause[] = [
  [keep],
  [dropNewline, { code: "final-newline", detail: "an editor added a line break at its end" }],
  [addNewline, { code: "final-newline", detail: "the line break at its end was removed" }],
];

/** Tries undoing each combination of conversions, and describes the one that gives the digest `wanted`, if any. */
export function explainDrift(bytes: Uint8Array, wanted: string): (Fault & { original: Uint8Array }) | undefined {
  for (const [unmark, mark] of MARKS) {
    for (const [convert, ending] of ENDINGS) {
      const converted = convert(unmark(bytes));
      for (const [trim, end] of ENDS) {
        const causes = [ending, mark, end].filter((cause) => cause !== undefined);
        const original = trim(converted);
        if (causes[0] === undefined || digestBytes(original) !== wanted) continue;
        const detail = `it changed: ${causes.map((cause) => cause.detail).join(", and ")}. Get the original file`;
        return { code: causes[0].code, detail, original };
      }
    }
  }
  return undefined;
}
