// The text that a record's values and bodies hold, and why some of it cannot be seen.
import { unlessOutage } from "../../files/index.js";
import { decodeValue, type Entry, type Message } from "../../format/index.js";
import {
  AlteredError,
  bodyEntry,
  readDecodedBody,
  readEntry,
  type StoredRecord,
  type StoredRun,
} from "../../read/index.js";
import { messageOf } from "../../util/index.js";
import { RunReading } from "../reading.js";
import type { Labelled } from "./classes.js";
import { type Leaf, leavesOf, leavesOfBody, leavesOfStream } from "./leaves.js";

export interface Held {
  leaves: Leaf[];
  /** Why it may have held more text than `leaves`. */
  unseen?: string;
  /** Set if that is because its file was altered. */
  damage?: string;
  /** A secret, or withheld text, was cut from it. */
  hasCuts?: boolean;
}

/** A value that a record lists. `absent` says why it has no entry. */
export type ListedValue = Labelled & { entry?: Entry; absent?: string };

/** The application's own values on one side, with those that the record lists and does not hold. */
export function valuesOn({ record }: StoredRecord, side: "input" | "output" | "run-input"): ListedValue[] {
  const { input, withheld = [], not_recorded = [], exchanges = [] } = record.stagewire ?? {};
  const entries = side === "run-input" ? [input ?? []].flat() : record[`${side}s`];
  // A stream that was not pulled is whole in its exchanges.
  const lost = not_recorded.filter(({ role }) => role !== "items" || exchanges.length === 0);
  const absent = (values: (Labelled & { side: string })[], why: string): ListedValue[] =>
    values.filter((value) => value.side === side).map((value) => ({ ...value, absent: why }));
  return [
    ...entries.map((entry): ListedValue => ({ ...entry, entry })),
    ...absent(withheld, "it is withheld"),
    ...absent(lost, "it was not recorded"),
  ].filter(({ role = "value" }) => ["argument", "result", "items", "value", "file", "set"].includes(role));
}

export async function textOfValue(
  run: StoredRun,
  stored: StoredRecord,
  { entry, absent, role }: ListedValue,
): Promise<Held> {
  if (!entry) return { leaves: [], unseen: absent };
  const reading = new RunReading(run);
  try {
    const value =
      role === "set"
        ? await reading.value(stored, entry)
        : decodeValue(entry, await readEntry(run, stored, entry), "shown");
    const isItems = role === "items" && Array.isArray(value);
    return {
      leaves: value instanceof Uint8Array ? leavesOfBody(value) : isItems ? leavesOfStream(value) : leavesOf(value),
      unseen: reading.damage,
      hasCuts: entry.cuts !== undefined,
    };
  } catch (error) {
    return { leaves: [], ...unreadable(error) };
  }
}

export async function readBody(
  run: StoredRun,
  stored: StoredRecord,
  message: Message | undefined,
): Promise<Omit<Held, "leaves"> & { bytes?: Uint8Array }> {
  if (!message) return {};
  try {
    const bytes = await readDecodedBody(run, stored, message);
    if (bytes) return { bytes, hasCuts: bodyEntry(stored.record, message)?.cuts !== undefined };
    return { unseen: message.no_body === "withheld" ? "it is withheld" : "it was not recorded" };
  } catch (error) {
    return unreadable(error);
  }
}

function unreadable(error: unknown): Pick<Held, "unseen" | "damage"> {
  unlessOutage(undefined)(error);
  return { unseen: messageOf(error), damage: error instanceof AlteredError ? error.message : undefined };
}
