// A run's queries, Redis commands and MCP calls, read into memory in the order in which they began.
import { type IgnoreRules, partsOf, type StageFilter, type UnusableCode } from "../../diff/index.js";
import { type DriverStage, isDriverStage } from "../../format/index.js";
import { inStartingOrder, readArguments, readValue, type StoredRecord, type StoredRun } from "../../read/index.js";
import { type Question, questionOf } from "./request.js";

export interface AnsweredCall extends Question {
  node: string;
  parent?: string;
  peer?: string;
  hasCuts: boolean;
  filter: StageFilter;
  /** What the server sent. Absent if the call failed without an answer. */
  result?: unknown;
  /** The rows that did not fit in the result. */
  rest?: unknown[];
  /** The message of the error that it ended with. */
  failure?: string;
  /** For a command of a Redis transaction: its part of the reply to `EXEC`. */
  executed?: { reply: unknown };
}

/** A call that the run does not hold whole, which rules out a replay. */
export interface UnusableCall {
  node: string;
  code: UnusableCode;
  reason: string;
}

export async function readDriverCalls(
  run: StoredRun,
  ignoreRules: IgnoreRules,
): Promise<{ calls: AnsweredCall[]; unusable: UnusableCall[] }> {
  const [calls, unusable]: [AnsweredCall[], UnusableCall[]] = [[], []];
  for (const stored of inStartingOrder(run.records)) {
    const { name } = stored.record.stage;
    if (!isDriverStage(name)) continue;
    const flaw = flawOf(stored);
    if (flaw) unusable.push(flaw);
    else calls.push(await readCall(run, stored, name, ignoreRules.filterFor(name)));
  }
  shareOutTransactions(calls);
  // The client sent such a script again in full, and that call has the answer.
  return { calls: calls.filter(({ failure }) => !failure?.startsWith("NOSCRIPT")), unusable };
}

function flawOf(stored: StoredRecord): UnusableCall | undefined {
  for (const { name, lacking, entry } of [
    ...partsOf(stored, "input").values(),
    ...partsOf(stored, "output").values(),
  ]) {
    if (lacking) return { node: stored.node, code: lacking.code, reason: `its ${name} ${lacking.reason}` };
    if (entry?.partial) return { node: stored.node, code: "partial", reason: `its ${name} is partial` };
  }
  return undefined;
}

async function readCall(
  run: StoredRun,
  stored: StoredRecord,
  stage: DriverStage,
  filter: StageFilter,
): Promise<AnsweredCall> {
  const { node, record } = stored;
  const output = async (role: string): Promise<unknown> => {
    const entry = record.outputs.find((each) => each.role === role);
    return entry && readValue(run, stored, entry);
  };
  return {
    ...questionOf({ stage, id: record.instrument.id, args: await readArguments(run, stored) }),
    node,
    parent: record.stagewire?.parent,
    peer: record.stagewire?.peer,
    hasCuts: record.inputs.some(({ cuts }) => cuts),
    filter,
    result: await output("result"),
    rest: (await output("items")) as unknown[] | undefined,
    failure: record.stagewire?.error?.message,
  };
}

/** `EXEC` answers by position, so each command must keep its own reply if the commands come in another order. */
function shareOutTransactions(calls: AnsweredCall[]): void {
  const queued = new Map<string | undefined, AnsweredCall[]>();
  for (const call of calls.filter(({ stage }) => stage === "stagewire.redis")) {
    const { head, parent, result } = call;
    if (head === "MULTI") queued.set(parent, []);
    else if (Object(result).status === "QUEUED") queued.get(parent)?.push(call);
    else if (head === "EXEC" && Array.isArray(result) && result.length === queued.get(parent)?.length)
      for (const [i, command] of queued.get(parent)?.entries() ?? []) command.executed = { reply: result[i] };
  }
}
