// How the inputs, outputs and outcomes of two stage calls differ, and where that cannot be known.

import {
  type Entry,
  isCutShort,
  type Outcome,
  outcomeOf,
  type Role,
  SHORTENED_MARK,
  type StageRecord,
} from "../format/index.js";
import { isServed } from "../read/index.js";
import { isPlainObject } from "../util/index.js";
import { type Change, textOf } from "./changes.js";
import { withoutServerIds } from "./driver-calls.js";
import type { StageFilter } from "./ignore.js";
import {
  encodingOf,
  originalDigestOf,
  type PartSide,
  partsOf,
  type RecordedCall,
  type RecordedPart,
  readPart,
  type UnusableCode,
} from "./parts.js";
import { compareValues, type Doubt, renderValue } from "./values.js";

/** Why two parts cannot be compared. */
interface Incomparable {
  code: UnusableCode;
  /** Such as `result is withheld`. */
  reason: string;
}

/** Either `changes` is not empty, or there is an `unknown`. */
export interface PartComparison {
  name: string;
  role?: Role;
  /** The entry's own name, by which edges refer to it. */
  entryName?: string;
  changes: Change[];
  unknown?: Incomparable;
}

interface Differences {
  changes?: Change[];
  doubts?: (Incomparable & Pick<Doubt, "kind">)[];
}

/** The parts that differ or cannot be compared. Without a filter, any difference of bytes is one. */
export async function compareParts(
  a: RecordedCall,
  b: RecordedCall,
  side: PartSide,
  filter?: StageFilter,
): Promise<PartComparison[]> {
  const [partsA, partsB] = [partsOf(a, side), partsOf(b, side)];
  const compared: PartComparison[] = [];
  for (const [key, { name, role, entry }] of new Map([...partsB, ...partsA])) {
    const [x, y] = [partsA.get(key), partsB.get(key)];
    // Inputs only explain a difference, so equal inputs count as the same even if they hold a placeholder or a cut.
    const isSame =
      x &&
      y &&
      haveSameBytes(x, y) &&
      (side === "input" || ![whyIncomparable(a, x), whyIncomparable(b, y)].some(Boolean));
    if (isSame || filter?.drops(role === "items" ? name.split(".") : [name])) continue;
    const found =
      x && y
        ? await compareBoth([a, x], [b, y], filter)
        : await unpairedPart(x ? a : b, (x ?? y) as RecordedPart, x ? "before" : "after");
    compared.push(...conclude({ name, role, entryName: entry?.name }, found));
  }
  return compared;
}

const MOST_DOUBTS = 3;

function conclude(part: Omit<PartComparison, "changes">, { changes = [], doubts = [] }: Differences): PartComparison[] {
  const [first] = doubts;
  if (changes.length > 0) return [{ ...part, changes }];
  if (first === undefined) return [];
  const reasons = doubts.slice(0, MOST_DOUBTS).map(({ reason }) => reason);
  const more = doubts.length > MOST_DOUBTS ? `, and ${doubts.length - MOST_DOUBTS} more` : "";
  return [{ ...part, changes, unknown: { code: first.code, reason: reasons.join(", ") + more } }];
}

/** The string "true" and the boolean have the same digest, but different recipes. Other tools state no recipe. */
function haveSameRecipe({ entry: a }: RecordedPart, { entry: b }: RecordedPart): boolean {
  return !a?.recipe || !b?.recipe || a.recipe === b.recipe;
}

function haveSameBytes(a: RecordedPart, b: RecordedPart): boolean {
  return a.entry !== undefined && originalDigestOf(a) === originalDigestOf(b) && haveSameRecipe(a, b);
}

/** Why equal bytes would not show that the values were equal. */
function whyIncomparable(call: RecordedCall, { name, entry, lacking }: RecordedPart): Incomparable | undefined {
  if (lacking) return { code: lacking.code, reason: `${name} ${lacking.reason}` };
  if (entry && isCutShort(entry)) return { code: "partial", reason: `${name} is partial` };
  if (entry?.placeholders) return { code: "placeholder", reason: `${name} holds a placeholder` };
  return entry && hasCuts(call.record, entry) ? { code: "cut", reason: `${name} had a secret cut from it` } : undefined;
}

/** A chunk list holds only offsets, so its cuts are those of the texts that it points into. */
function hasCuts({ inputs, outputs }: StageRecord, entry: Entry): boolean {
  const sources = entry.role === "chunks" ? [...inputs, ...outputs].filter(({ recipe }) => recipe === "R2") : [entry];
  return sources.some(({ cuts }) => cuts);
}

function summaryOf(part: RecordedPart): string | undefined {
  return part.entry ? `${originalDigestOf(part)?.slice(0, 19)}… (${part.entry.bytes} bytes)` : part.lacking?.code;
}

async function unpairedPart(call: RecordedCall, part: RecordedPart, side: "before" | "after"): Promise<Differences> {
  const read = await readPart(call, part);
  return { changes: [{ path: part.name, [side]: read ? renderValue(asText(read.value)) : summaryOf(part) }] };
}

/** As text, a file or another writer's output can be read as JSON, and have fields ignored. */
function asText(value: unknown): unknown {
  return (value instanceof Uint8Array ? textOf(value) : undefined) ?? value;
}

async function compareBoth(
  [a, x]: [RecordedCall, RecordedPart],
  [b, y]: [RecordedCall, RecordedPart],
  filter?: StageFilter,
): Promise<Differences> {
  const { name } = x;
  const obstacles = [whyIncomparable(a, x), whyIncomparable(b, y)].filter((obstacle) => obstacle !== undefined);
  const total = obstacles.find(({ code }) => code !== "placeholder" && code !== "cut");
  if (total) return { doubts: [total] };
  const sameBytes = haveSameBytes(x, y);
  const byDigest = { changes: [{ path: name, before: summaryOf(x), after: summaryOf(y) }] };
  const [readX, readY] = [await readPart(a, x), await readPart(b, y)];
  if (readX === undefined || readY === undefined) return sameBytes ? { doubts: obstacles.slice(0, 1) } : byDigest;

  const dropped = filter?.dropped;
  const values = [readX, readY]
    .map(({ value }) => withoutServerIds(a.record.stage.name, value))
    .map((value) => (haveSameRecipe(x, y) ? asText(value) : value));
  const [before, after] =
    filter && isServed(a.record) && isServed(b.record)
      ? values.map((value) => withoutUnkeptHeaders(value, filter))
      : values;
  const { changes, doubts, excused } = compareValues(name, before, after, {
    filter,
    ignoresNoise: true,
    hasCuts: hasCuts(a.record, x.entry as Entry) || hasCuts(b.record, y.entry as Entry),
    acrossVersions: encodingOf(a.record) !== encodingOf(b.record),
  });
  if (changes.length + doubts.length > 0 || sameBytes || excused)
    return { changes, doubts: withoutRecordedStreams(a, doubts) };
  if (filter === undefined) return byDigest;
  if (filter.dropped === dropped) filter.note(name, "equal data in another order or type");
  return {};
}

const CONNECTION_HEADERS = /^(date|connection|keep-alive|content-length|transfer-encoding)$/;

/** Of a served request or response, drops the headers that the HTTP server sets itself. Of a cut one, only the name counts. */
function withoutUnkeptHeaders(head: unknown, filter: StageFilter): unknown {
  if (!isPlainObject(head) || !isPlainObject(head.headers)) return head;
  const kept = Object.entries(head.headers).flatMap(([name, value]) => {
    const [isOfConnection, isCut] = [CONNECTION_HEADERS.test(name), /^[*, ]+$/.test(String(value))];
    if (isOfConnection || isCut) filter.note("cut and connection headers", "a server's request or response");
    return isOfConnection ? [] : [[name, isCut ? "(cut)" : value]];
  });
  return { ...head, headers: Object.fromEntries(kept) };
}

/** A stream in a result is stored as a placeholder. That is no doubt if its items were recorded as a separate part. */
function withoutRecordedStreams(call: RecordedCall, doubts: Doubt[]): Doubt[] {
  const recorded = [...partsOf(call, "output").values()].filter(({ role }) => role === "items").length;
  const others = doubts.filter(({ kind }) => kind !== "stream");
  return doubts.length - others.length <= recorded ? others : doubts;
}

/** Empty if the two ended alike. */
export function compareOutcomes({ record: a }: RecordedCall, { record: b }: RecordedCall): PartComparison[] {
  const name = "outcome";
  const [x, y] = [outcomeOf(a), outcomeOf(b)];
  const [before, after] = [outcomeText(x), outcomeText(y)];
  const isWithheld = [a, b].some(({ stagewire }) => stagewire?.withheld?.some(({ side }) => side === "error"));
  if (isWithheld && x.class === y.class && statusOf(x) === statusOf(y)) {
    return conclude({ name }, { doubts: [{ code: "withheld", reason: "the error's text is withheld" }] });
  }
  const hasCuts = [a, b].some(({ stagewire }) => stagewire?.cut_from?.includes("outcome"));
  const { changes, doubts } = compareValues(name, before, after, { hasCuts });
  if (changes.length === 0) {
    const ofCauses = compareCauses(a, b, hasCuts);
    changes.push(...ofCauses.changes);
    doubts.push(...ofCauses.doubts);
  }
  if (statusOf(x) === "never-ended") doubts.push({ code: "not-recorded", reason: "it never ended" });
  if (before.endsWith(SHORTENED_MARK)) doubts.push({ code: "not-recorded", reason: "the error's text was shortened" });
  return conclude({ name }, { changes, doubts });
}

const statusOf = (outcome: Outcome): string | undefined => (outcome.class === "error" ? outcome.status : undefined);

function outcomeText(outcome: Outcome): string {
  if (outcome.class === "ok") return "ok";
  return outcome.class === "refused" ? `refused: ${outcome.reason}` : `error: ${outcome.status}: ${outcome.body}`;
}

function compareCauses(a: StageRecord, b: StageRecord, hasCuts: boolean): { changes: Change[]; doubts: Doubt[] } {
  const [before, after] = [a, b].map(({ stagewire }) => stagewire?.error?.cause);
  // The cause of a broken connection is the socket's own error, which names ports and differs in a replay.
  const brokeOff = [a, b].every(({ stagewire }) => stagewire?.exchanges?.some(({ state }) => state !== "complete"));
  if (brokeOff || (before === undefined && after === undefined)) return { changes: [], doubts: [] };
  if (before !== undefined && after !== undefined) return compareValues("outcome.cause", before, after, { hasCuts });
  // Releases up to 0.2.0 recorded no cause.
  return { changes: [], doubts: [{ code: "not-recorded", reason: "only one run has the error's cause" }] };
}
