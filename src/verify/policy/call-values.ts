// What a stage call was given and what it returned, as a policy names them.

import { unlessOutage } from "../../files/index.js";
import { type Entry, Placeholder } from "../../format/index.js";
import { readValue, type StoredRecord, type StoredRun } from "../../read/index.js";
import { compareCodePoints } from "../../util/index.js";

const MCP_STAGE = "stagewire.mcp";
/** The placeholders that hide no data of the application's. */
const WITHOUT_MEMBERS = ["function", "symbol", "signal"];

/** Stands for a value that was withheld, cut or left out, and so may have been anything. */
export const HIDDEN = Symbol("hidden");

/** A record, with the run that holds its files. */
export interface CallInRun {
  run: StoredRun;
  stored: StoredRecord;
}

export interface CallValue {
  /** The value itself, then whatever a tool's protocol wrapped inside it. */
  readings: unknown[];
  isCut: boolean;
}

/** The argument with this label, or else this member of the first argument. `undefined` if there is neither. */
export async function argumentOf(call: CallInRun, name: string): Promise<unknown> {
  const { inputs, stage, instrument } = call.stored.record;
  const isMcp = stage.name === MCP_STAGE;
  const given = inputs.filter(({ role }) => role === "argument");
  const missing = missingOf(call, "input").filter(({ role }) => role === "argument");
  const labelled = isMcp ? undefined : given.find((entry) => (entry.label ?? entry.name) === name);
  if (labelled) {
    const whole = await read(call, labelled);
    return whole === HIDDEN ? whole : unlessCut(whole.readings[0], whole);
  }
  if (missing.some((entry) => entry.name === name || entry.position === "0")) return HIDDEN;
  const entry = given.find(({ position }) => position === "0");
  const first = entry && (await read(call, entry));
  if (first === undefined || first === HIDDEN) return first;
  // The parameters of `tools/call` hold the tool's name beside the tool's own arguments.
  const isToolCall = isMcp && own(first.readings[0], "name") === instrument.id;
  return memberOf(isToolCall ? { ...first, readings: [own(first.readings[0], "arguments")] } : first, name);
}

export async function returnedBy(call: CallInRun): Promise<CallValue | typeof HIDDEN> {
  const { outputs, stagewire } = call.stored.record;
  const isMissing = (wanted: string): boolean => missingOf(call, "output").some(({ role }) => role === wanted);
  if (isMissing("result")) return HIDDEN;
  // Other writers give their outputs no role.
  const entry = stagewire ? outputs.find(({ role }) => role === "result") : outputs[0];
  if (entry) return read(call, entry);
  if (isMissing("items")) return HIDDEN;
  const items = outputs.find(({ role }) => role === "items");
  return items ? read(call, items) : { readings: [], isCut: false };
}

export function memberOf(value: CallValue, name: string): unknown {
  const members = value.readings.map((reading) => {
    if (!(reading instanceof Placeholder)) return own(reading, name);
    return WITHOUT_MEMBERS.includes(reading.kind) ? undefined : HIDDEN;
  });
  const member = members.find((each) => each !== undefined);
  // A cut inside JSON text can leave it unreadable.
  if (member === undefined) return value.readings.some((each) => isCutText(each, value)) ? HIDDEN : undefined;
  return unlessCut(member, value);
}

/** A text that is equal for equal values, whatever the order of their members. `undefined` if a part is not data. */
export function comparable(value: unknown): string | undefined {
  try {
    return JSON.stringify(value, (_, part) => {
      if (part === HIDDEN || part instanceof Placeholder || part instanceof Blob) throw new Error("not data");
      if (typeof part === "bigint" || part instanceof RegExp || Number.isNaN(part)) return { $text: String(part) };
      if (part instanceof Map || part instanceof Set) return [...part];
      if (part instanceof ArrayBuffer) return [...new Uint8Array(part)];
      if (typeof part !== "object" || part === null || Array.isArray(part)) return part;
      return Object.fromEntries(Object.entries(part).sort(([a], [b]) => compareCodePoints(a, b)));
    });
  } catch {
    return undefined;
  }
}

function missingOf({ stored }: CallInRun, wanted: string): Pick<Entry, "name" | "role" | "position">[] {
  const { withheld = [], not_recorded = [] } = stored.record.stagewire ?? {};
  return [...withheld, ...not_recorded].filter(({ side }) => side === wanted);
}

async function read({ run, stored }: CallInRun, entry: Entry): Promise<CallValue | typeof HIDDEN> {
  const value = entry.partial ? HIDDEN : await readValue(run, stored, entry).catch(unlessOutage(HIDDEN));
  if (value === HIDDEN) return HIDDEN;
  const answers = entry.role === "items" && Array.isArray(value) ? streamedAnswers(value) : [value];
  if (answers.length === 0) return HIDDEN;
  return { readings: answers.flatMap((each) => [each, ...unwrapped(each)]), isCut: entry.cuts !== undefined };
}

/** A streaming tool's result is its last item. Pieces of text may also be one answer between them. */
function streamedAnswers(items: unknown[]): unknown[] {
  const isText = items.length > 1 && items.every((item) => typeof item === "string");
  return [...items.slice(-1), ...(isText ? [items.join("")] : [])];
}

/** Tools pass data as JSON text: bare, as a message's `content`, or in MCP's blocks beside `structuredContent`. */
function unwrapped(value: unknown): unknown[] {
  const content = own(value, "content") ?? value;
  const blocks = Array.isArray(content) ? content : [content];
  const texts = blocks.map((block) => (own(block, "type") === "text" ? own(block, "text") : block));
  const inner = (Array.isArray(content) ? texts.filter((text, at) => text !== blocks[at]) : texts).map(parsed);
  return [own(value, "structuredContent"), ...inner].filter((reading) => reading !== undefined);
}

function parsed(text: unknown): unknown {
  const json = text instanceof Uint8Array ? new TextDecoder().decode(text) : text;
  if (typeof json !== "string") return undefined;
  try {
    return JSON.parse(json, /\d{16}/.test(json) ? unlessRounded : undefined);
  } catch {
    return json;
  }
}

/** Parsing rounds a long number, which would make two ids equal. */
function unlessRounded(_: string, value: unknown): unknown {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? HIDDEN : value;
}

function isCutText(reading: unknown, { isCut }: CallValue): boolean {
  return isCut && typeof reading === "string" && /^\s*[{*]/.test(reading) && parsed(reading) === reading;
}

/** A cut overwrites text with asterisks, so it leaves the other members of a value readable. */
function unlessCut(part: unknown, { isCut }: CallValue): unknown {
  if (part === undefined) return undefined;
  const text = comparable(part);
  return text === undefined || (isCut && (text.includes("*") || ArrayBuffer.isView(part))) ? HIDDEN : part;
}

function own(value: unknown, name: string): unknown {
  if (value instanceof Map) return value.get(name);
  return typeof value === "object" && value !== null ? Object.getOwnPropertyDescriptor(value, name)?.value : undefined;
}
