// A part is one input or output of a stage call, under the application's name for it. HTTP bodies are not parts.

import { unlessReadError } from "../files/index.js";
import {
  type ChunkList,
  type Entry,
  isEdge,
  type Role,
  recordStem,
  type SetList,
  type StageRecord,
} from "../format/index.js";
import { decodeSet, readEntry, readKept, readValue, type StoredRecord, type StoredRun } from "../read/index.js";

/** One call of a stage. */
export interface RecordedCall extends StoredRecord {
  run: StoredRun;
}

/** Why a recorded value cannot stand for the one that the application had. */
export type UnusableCode = "withheld" | "not-recorded" | "placeholder" | "cut" | "partial";

export interface RecordedPart {
  name: string;
  role?: Role;
  position?: string;
  /** Absent where the record says that it does not hold the value. */
  entry?: Entry;
  /** Why there is no entry. `reason` completes a sentence that starts with the part's name. */
  lacking?: { code: UnusableCode; reason: string };
}

export type PartSide = "input" | "output";

const NOT_COMPARED: (Role | undefined)[] = ["request", "response", "edge", "parent"];

export function stageCallsOf(run: StoredRun): RecordedCall[] {
  return run.records.map((stored) => ({ ...stored, run }));
}

/** Keyed so that the matching part of another call has the same key. */
export function partsOf({ record }: StoredRecord, side: PartSide): Map<string, RecordedPart> {
  const { withheld = [], not_recorded = [] } = record.stagewire ?? {};
  const lacking = (list: typeof withheld | typeof not_recorded, code: UnusableCode, reason: string): RecordedPart[] =>
    list.filter((item) => item.side === side).map((item) => ({ ...item, lacking: { code, reason } }));
  const entries = (side === "input" ? record.inputs : record.outputs).filter((entry) => !isEdge(entry));
  const parts: RecordedPart[] = [
    ...entries.map((entry) => ({ name: entry.label ?? entry.name, role: entry.role, position: entry.position, entry })),
    ...lacking(withheld, "withheld", "is withheld"),
    ...lacking(not_recorded, "not-recorded", "is not recorded"),
  ];
  const keyed = new Map<string, RecordedPart>();
  for (const part of parts.filter(({ role }) => !NOT_COMPARED.includes(role))) {
    const { role, position, name, entry } = part;
    // A file's folder may be another one in each run.
    const key = role === "result" ? role : `${role} ${position ?? (role === "file" && entry ? entry.name : name)}`;
    keyed.set(keyed.has(key) && entry ? `${key} ${entry.name}` : key, part);
  }
  return keyed;
}

/** The digest of the value as the application had it, before any normalisation. */
export function originalDigestOf({ entry }: RecordedPart): string | undefined {
  return entry?.original?.digest ?? entry?.digest;
}

export function encodingOf({ assertions }: StageRecord): string | undefined {
  return assertions.constants?.value_encoding;
}

/** Larger values are compared by digest alone. */
const READ_BYTES = 32 * 2 ** 20;

/** What a part holds, unless it is too large or is not kept. */
export async function readPart(call: RecordedCall, { entry }: RecordedPart): Promise<{ value: unknown } | undefined> {
  if (entry === undefined || Number(entry.bytes) + Number(entry.content?.bytes ?? 0) > READ_BYTES) return undefined;
  return comparedValue(call, entry).then((value) => ({ value }), unlessReadError);
}

async function comparedValue(call: RecordedCall, entry: Entry): Promise<unknown> {
  const foreignInput = call.record.stagewire === undefined && call.record.inputs.includes(entry);
  const value = await (foreignInput ? keptInput(call, entry) : readValue(call.run, call, entry));
  if (entry.role === "chunks") return chunkTexts(call, value as ChunkList);
  if (entry.content) return decodeSet(value as SetList, await readKept(call.run.reader, entry.content, READ_BYTES));
  return value;
}

/** onetrace keeps inputs on request. No verifier checks those files, so the digest is checked here. */
async function keptInput({ run, file }: RecordedCall, { name, digest }: Entry): Promise<Uint8Array> {
  return readKept(run.reader, { file: `inputs/${recordStem(file)}/${name}.json`, digest }, READ_BYTES);
}

async function chunkTexts(call: RecordedCall, list: ChunkList): Promise<unknown> {
  const { inputs, outputs } = call.record;
  const parent = [...inputs, ...outputs].find(({ digest, file }) => file && digest === list.chunks[0]?.parent);
  if (parent === undefined || Number(parent.bytes) > READ_BYTES) return list;
  const bytes = Buffer.from(await readEntry(call.run, call, parent));
  return list.chunks.map(({ start, end }) => ({
    text: bytes.toString("utf8", +start, +end),
    span: `${start}..${end}`,
  }));
}
