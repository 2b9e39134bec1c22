// A run's input and output, and a stage call's arguments and result, as the application had them.

import { type Additions, CLOSING_STAGE, type NotRecorded, Placeholder, type Withheld } from "../format/index.js";
import { readValue } from "./content.js";
import { RunError, type StoredRecord, type StoredRun } from "./run.js";

export async function readInput(run: StoredRun): Promise<unknown> {
  const [first] = run.records;
  if (first === undefined) return new Placeholder("not-recorded");
  const { input } = additionsOf(first);
  return input ? readValue(run, first, input) : absentFrom(first, "run-input")[0]?.placeholder;
}

export async function readArguments(run: StoredRun, stored: StoredRecord): Promise<unknown[]> {
  const args: unknown[] = [];
  for (const { role, position, placeholder } of absentFrom(stored, "input")) {
    if (role === "argument") args[Number(position)] = placeholder;
  }
  for (const entry of stored.record.inputs) {
    if (entry.role === "argument") args[Number(entry.position)] = await readValue(run, stored, entry);
  }
  return Array.from(args);
}

export async function readResult(run: StoredRun, stored: StoredRecord): Promise<unknown> {
  const absent = absentFrom(stored, "output");
  for (const wanted of ["result", "items"]) {
    const entry = stored.record.outputs.find(({ role }) => role === wanted);
    const found = entry ? await readValue(run, stored, entry) : absent.find(({ role }) => role === wanted)?.placeholder;
    if (found !== undefined) return found;
  }
  return undefined;
}

export async function readNamed(
  run: StoredRun,
  stored: StoredRecord,
  side: "input" | "output",
  name: string,
): Promise<unknown> {
  const absent = absentFrom(stored, side).find((value) => value.name === name);
  const entry = stored.record[`${side}s`].find((each) => (each.label ?? each.name) === name);
  return entry ? readValue(run, stored, entry) : absent?.placeholder;
}

type Absent = Pick<NotRecorded, "name" | "role" | "position"> & { placeholder: Placeholder };

/** The values that a record says it does not hold. */
function absentFrom(stored: StoredRecord, side: "input" | "output" | "run-input"): Absent[] {
  const { withheld = [], not_recorded = [] } = additionsOf(stored);
  const marked = (values: (Withheld | NotRecorded)[], kind: string): Absent[] =>
    values.filter((value) => value.side === side).map((value) => ({ ...value, placeholder: new Placeholder(kind) }));
  return [...marked(withheld, "withheld"), ...marked(not_recorded, "not-recorded")];
}

function additionsOf({ record }: StoredRecord): Additions {
  if (record.stagewire) return record.stagewire;
  throw new RunError(
    "foreign-run",
    `The run ${record.run_id} was not written by stagewire, so it holds no JavaScript values.`,
  );
}

/** The record whose result is what the run's function returned. None for `undefined`, or in a run of 0.2.0 or before. */
export function outputRecordOf({ manifest, records }: StoredRun): StoredRecord | undefined {
  const isClosing = ({ record }: StoredRecord): boolean => record.stage.name === CLOSING_STAGE;
  if (manifest?.stagewire?.output === "last-result") return records.findLast((stored) => !isClosing(stored));
  const closing = records.find(isClosing);
  if (closing?.record.stagewire === undefined) return undefined;
  return closing.record.outputs.length > 0 || absentFrom(closing, "output").length > 0 ? closing : undefined;
}

export async function readOutput(run: StoredRun): Promise<unknown> {
  const stored = outputRecordOf(run);
  return stored && readResult(run, stored);
}
