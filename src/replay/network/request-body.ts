// The body of a recorded request. An agent sends its whole history on each turn, so the bodies of a long run do not fit
// in memory: past an allowance, each is read when it is needed.
import { parsedJson } from "../../diff/index.js";
import { decodeContent, digestBytes, type Exchange, LIMITS } from "../../format/index.js";
import { bodyEntry, codingOf, readEntry, type StoredRecord, type StoredRun } from "../../read/index.js";
import { isPlainObject } from "../../util/index.js";
import { bodyPattern, type Pattern } from "./pattern.js";

/** How many bytes of recorded bodies a replay holds in memory, and how many of live ones that differ. */
export const MOST_HELD_BYTES = 16 * 2 ** 20;

export interface RecordedBody {
  /** Of the bytes as they are stored. */
  digest?: string;
  read(): Promise<Pattern>;
  /** Gives its `fingerprintOf`. Absent if the run lacks some of its bytes. */
  fingerprint?: () => Promise<string>;
}

export class RequestBodies {
  readonly #run: StoredRun;
  #heldBytes = 0;

  constructor(run: StoredRun) {
    this.#run = run;
  }

  /** Gives nothing if the run does not hold the body. */
  async of(stored: StoredRecord, { request, state }: Exchange): Promise<RecordedBody | undefined> {
    const entry = bodyEntry(stored.record, request);
    if (entry === undefined)
      return request.no_body === "empty" && state !== "failed" ? { read: async () => ({ pieces: [""] }) } : undefined;
    if (Number(entry.bytes) > LIMITS.valueBytes) return undefined;
    const open = entry.partial !== undefined;
    const load = async (): Promise<Pattern> => {
      const body = decodedIfPossible(await readEntry(this.#run, stored, entry), codingOf(request));
      return { ...bodyPattern(body, entry.media_type, entry.cuts), open };
    };
    const held = this.#heldBytes + Number(entry.bytes) <= MOST_HELD_BYTES ? await load() : undefined;
    for (const piece of held?.pieces ?? []) this.#heldBytes += piece.length;
    const read = held ? async () => held : load;
    let known: Promise<string> | undefined;
    const fingerprint = (): Promise<string> => (known ??= read().then(({ pieces }) => fingerprintOf(pieces.join(""))));
    return { digest: entry.digest, read, fingerprint: open || entry.cuts ? undefined : fingerprint };
  }
}

export function decodedIfPossible(body: Uint8Array, contentEncoding: string | undefined): Uint8Array {
  try {
    return decodeContent(body, contentEncoding);
  } catch {
    return body;
  }
}

/** Equal for two bodies that are equal, or differ only in how they spell the same JSON. */
export function fingerprintOf(body: string): string {
  return digestBytes(mayBeJson(body) ? inMemberOrder(asText(body)) : body);
}

export const mayBeJson = (body: string): boolean => /^\s*[[{]/.test(body);

export const asText = (bytes: string): string => Buffer.from(bytes, "latin1").toString();

/** JSON with the members of each object in the order of their names. Any other text is left as it is. */
export function inMemberOrder(text: string): string {
  const sorted = (_: string, value: unknown): unknown =>
    isPlainObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  const json = parsedJson(text);
  return json === undefined ? text : JSON.stringify(json, sorted);
}
