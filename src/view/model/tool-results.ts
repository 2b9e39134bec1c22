// Puts each tool's result beside the call that asked for it.

import { inStartingOrder, type MessagePart, type StoredRecord, type StoredRun } from "../../read/index.js";
import { isPlainObject } from "../../util/index.js";
import { jsonOrText, objectsIn } from "./content.js";
import { isToolCall, readGistPart } from "./gist-part.js";

export interface TurnPart extends MessagePart {
  /** Of a tool call. With `stored`, it is that record's, since no request gave it to the model. */
  result?: { value: unknown; altered?: boolean; stored?: StoredRecord };
}

/** Moves each result in one request into its call. A result without an id goes to the first open call of its tool. */
export function pairResults(parts: MessagePart[], altered: boolean): TurnPart[] {
  const paired: TurnPart[] = [];
  for (const part of parts) {
    const isItsCall = ({ kind, result, callId, tool }: TurnPart): boolean =>
      kind === "tool-call" && !result && callId === part.callId && tool === part.tool;
    const call = part.kind === "tool-result" && paired.find(isItsCall);
    if (call) call.result = { value: jsonOrText(part.text), altered };
    else paired.push({ ...part });
  }
  return paired;
}

/** Gives the calls that remain, such as those of the last step, the result of the record with their name and input. */
export async function addRecordedResults(
  run: StoredRun,
  turns: { reply: TurnPart[]; stored: StoredRecord }[],
): Promise<void> {
  const open = turns.flatMap(({ reply, stored: asker }) =>
    reply.filter(({ kind, result }) => kind === "tool-call" && !result).map((call) => ({ call, asker })),
  );
  if (open.length === 0) return;
  // From the end, since an earlier step may have made the same call.
  for (const stored of inStartingOrder(run.records).filter(isToolCall).reverse()) {
    const { inputs, outputs, instrument, time } = stored.record;
    const output = outputs.find(({ role }) => role === "result" || role === "items");
    if (output === undefined) continue;
    const given = await Promise.all(inputs.map((entry) => readGistPart({ run, stored }, entry, "")));
    const objects = given.flatMap(({ value }) => [...objectsIn(value)]);
    const names = [instrument.id, ...objects.map(({ name }) => name)];
    const found = open.findLast(
      ({ call, asker }) =>
        !call.result &&
        asker.record.time.started <= time.started &&
        names.includes(call.tool) &&
        objects.some((object) => isSameJson(object, jsonOrText(call.text))),
    );
    if (found === undefined) continue;
    const { value, absent, altered } = await readGistPart({ run, stored }, output, "");
    found.call.result = { value: absent ?? value, altered, stored };
  }
}

export function isSameJson(a: unknown, b: unknown): boolean {
  if (!(isPlainObject(b) || Array.isArray(b)) || typeof a !== "object" || a === null) return a === b;
  const members = Object.entries(b);
  return (
    members.length === Object.keys(a).length && members.every(([key, value]) => isSameJson(Reflect.get(a, key), value))
  );
}
