// Reading a stored HTTP message.
import { concatBytes, toLatin1 } from "./bytes.js";
import type { Message } from "./exchange.js";

export type Field = [name: string, value: string];

export interface Head {
  /** Absent for decoded fields. */
  startLine?: string;
  fields: Field[];
}

/** The final head of a message, past any interim responses. */
export function parseHead({ head, head_form }: Pick<Message, "head" | "head_form">): Head {
  const lines = (head.split(/\r?\n\r?\n/).findLast((block) => block !== "") ?? "").split(/\r?\n/);
  const startLine = head_form === "wire" ? lines.shift() : undefined;
  const fields: Field[] = [];
  for (const line of lines) {
    const colon = line.indexOf(":", 1);
    if (colon >= 0) fields.push([line.slice(0, colon), line.slice(colon + 1).trim()]);
  }
  return { startLine, fields };
}

/** `name` in lower case. Repeated fields are joined with commas. */
export function fieldValue(head: Head, name: string): string | undefined {
  let joined: string | undefined;
  for (const field of head.fields) {
    if (field[0].length !== name.length || field[0].toLowerCase() !== name) continue;
    joined = joined === undefined ? field[1] : `${joined}, ${field[1]}`;
  }
  return joined;
}

/** Named as codings, though they compress nothing. */
const NO_CODING = new Set(["", "identity", "chunked", "aws-chunked", "none", "binary", "utf-8", "utf8"]);

/** The codings that a header names, in the order in which they were applied. */
export function contentCodings(header = ""): string[] {
  return header
    .toLowerCase()
    .split(/[\s,]+/)
    .filter((coding) => !NO_CODING.has(coding));
}

/** The message as the socket carried it: the head, then the body laid back into its chunk framing. */
export function wireBytes(head: string, body: Uint8Array, framing?: Uint8Array): Uint8Array {
  return concatBytes([toLatin1(head), ...(framing ? reframe(body, framing) : [body])]);
}

const LF = 10;

function reframe(body: Uint8Array, framing: Uint8Array): Uint8Array[] {
  const parts: Uint8Array[] = [];
  let framed = 0;
  let taken = 0;
  for (let line = 0, end = framing.indexOf(LF); end >= 0; line = end + 1, end = framing.indexOf(LF, line)) {
    const size = Number.parseInt(String.fromCharCode(...framing.subarray(line, Math.min(end, line + 32))), 16);
    if (size === 0) break;
    // The line break that follows each chunk's data.
    if (Number.isNaN(size)) continue;
    parts.push(framing.subarray(framed, end + 1), body.subarray(taken, taken + size));
    framed = end + 1;
    taken += size;
  }
  return [...parts, framing.subarray(framed)];
}
