// How much of the application's heap the encoding of one value may take.
import { overLimit } from "../errors.js";

/** No heap is too small for a text of this size. */
const ALWAYS_FITS = 2 ** 22;

/** The walk's own lists and tables, as the bytes of text that would weigh as much. */
export const OVERHEAD = { object: 96, field: 64, item: 4 };

/** A shorter string's escapes are not worth a pass of their own. */
export const LONG_TEXT = 2 ** 20;

let room: number | undefined;

export function checkRoomInHeap(bytes: number): void {
  if (bytes <= ALWAYS_FITS) return;
  room ??= Math.floor(oldSpaceLimit() / 4);
  if (bytes <= room) return;
  throw overLimit(`it is larger than ${room} bytes, a quarter of the heap; record it as a set or a file`);
}

/** Throws if the heap has no room for so many fields. Listing makes a string of each index, so those are counted first. */
export function listKeys(object: object, list: (object: object) => string[]): string[] {
  for (let index = 1; Object.hasOwn(object, index); index++) checkRoomInHeap(index * OVERHEAD.field);
  const keys = list(object);
  checkRoomInHeap(keys.length * OVERHEAD.field);
  return keys;
}

/** V8's figure includes the young generation, which Node 24 keeps at 192 MiB however small the rest is made. */
function oldSpaceLimit(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
  const given = [...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1)?.[1];
  const mebibytes =
    Number(given) || process.getBuiltinModule("node:worker_threads").resourceLimits.maxOldGenerationSizeMb;
  const whole = process.getBuiltinModule("node:v8").getHeapStatistics().heap_size_limit;
  return mebibytes ? Math.min(whole, mebibytes * 2 ** 20) : whole;
}

/** What JSON's six-character escapes add to a text. Line breaks and tabs have shorter ones. */
export function lengthOfEscapes(text: string): number {
  let count = 0;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
  for (const [run] of text.matchAll(/[^\x08-\n\f\r -\ud7ff\ue000-\u{10ffff}]{1,4096}/gu)) count += run.length;
  return count * 5;
}
