// What is particular to comparing queries, Redis commands and MCP calls.
import { unlessReadError } from "../files/index.js";
import { isDriverStage, requestText, type StageRecord } from "../format/index.js";
import { readArguments } from "../read/index.js";
import { isPlainObject, truncated } from "../util/index.js";
import type { Cause } from "./causes.js";
import type { Change } from "./changes.js";
import type { RecordedCall } from "./parts.js";

const MAX_REQUEST = 200;

/** What a driver's call asked, on one line. */
export async function requestOf(call: RecordedCall): Promise<string | undefined> {
  const { stage, instrument } = call.record;
  if (!isDriverStage(stage.name)) return undefined;
  const text = requestText(
    stage.name,
    instrument.id,
    (await readArguments(call.run, call).catch(unlessReadError)) ?? [],
  );
  return text && truncated(text, MAX_REQUEST);
}

/** A server that answers the same request otherwise holds other data, so the change in its answer is the cause. */
export function answerCauses({ stage }: StageRecord, changes: Change[]): Cause[] {
  if (!isDriverStage(stage.name)) return [];
  return changes.map((change) => {
    const row = stage.name === "stagewire.sql" && /^(?:result\.rows|rest)(\[.*)/s.exec(change.path)?.[1];
    if (row) return { ...change, kind: "row", path: row };
    return { ...change, kind: "reply", path: change.path.replace(/^result\b\.?/, "") };
  });
}

/** Leaves out the ids that differ from one database or connection to the next, and say nothing of the data. */
export function withoutServerIds(stage: string, value: unknown): unknown {
  if (!isPlainObject(value)) return value;
  if (stage === "stagewire.mcp" && isPlainObject(value._meta))
    return { ...value, _meta: { ...value._meta, progressToken: undefined } };
  if (stage !== "stagewire.sql") return value;
  const { columns, results } = value;
  if (Array.isArray(results)) return { ...value, results: results.map((set) => withoutServerIds(stage, set)) };
  return Array.isArray(columns) ? { ...value, columns: columns.map(comparedColumn) } : value;
}

/** PostgreSQL numbers what users and extensions create from here on. */
const FIRST_USER_OID = 16384;

function comparedColumn(column: unknown): unknown {
  const { name, type } = Object(column);
  return { name, type: type < FIRST_USER_OID ? type : "user-defined" };
}
