// Finds the changes in a call's instrument, settings, model or requests that may explain a change in its output.

import { decodeData, isSourceVersion, type Json, type Message } from "../format/index.js";
import { bodyEntry, type ModelCall, readDecodedBody, readModelCalls } from "../read/index.js";
import { type Change, changesBetween } from "./changes.js";
import { encodingOf, type RecordedCall } from "./parts.js";
import { compareValues } from "./values.js";

/**
 * The part of a stage call in which a cause lies.
 * - `input`: an argument, a file or a named input.
 * - `setting`: a member of the instrument's `config`, or a parameter of a model call.
 * - `constant`: a constant given to `current().assert`.
 * - `instrument`: its id or its declared version.
 * - `model`: the model that was requested, or the one that answered.
 * - `request`: none of the above, but the stage sent another HTTP request.
 * - `cited-run`: the stage cites another run, which differs or is not at hand.
 * - `row`, `reply`: the same statement, Redis command or MCP call got another row or another answer.
 */
export type CauseKind =
  "input" | "setting" | "constant" | "instrument" | "model" | "request" | "cited-run" | "row" | "reply";

/** A change in what a stage was given or used, which may explain why its result differs. */
export interface Cause extends Change {
  kind: CauseKind;
}

export function causesOf(kind: CauseKind, changes: Change[]): Cause[] {
  return changes.map((change) => ({ kind, ...change }));
}

function scalar(path: string, before: string | undefined, after: string | undefined): Change[] {
  return before === after ? [] : [{ path, before, after }];
}

/** What identifies the code of a stage: its instrument, version and settings. */
export interface RecordedPin {
  id: string;
  version: string;
  config_digest: string;
  /** Only stagewire's records hold the settings themselves. */
  config?: Json;
  /** The version of the value encoding that `config` is in. */
  encoding?: string;
}

export function recordedPinOf({ record }: RecordedCall): RecordedPin {
  return { ...record.instrument, config: record.stagewire?.config, encoding: encodingOf(record) };
}

export function pinCauses(a: RecordedPin, b: RecordedPin): Cause[] {
  // A version made from the function's source is not compared: it misses closures, and changes with a minifier.
  const version =
    isSourceVersion(a.version) || isSourceVersion(b.version) ? [] : scalar(`${a.id} version`, a.version, b.version);
  return [
    ...causesOf("instrument", [...scalar("id", a.id, b.id), ...version]),
    ...causesOf("setting", a.config_digest === b.config_digest ? [] : settingChanges(a, b)),
  ];
}

function settingChanges(a: RecordedPin, b: RecordedPin): Change[] {
  if (a.config !== undefined && b.config !== undefined) {
    const { changes, doubts, excused } = compareValues("", decodeData(a.config) ?? {}, decodeData(b.config) ?? {}, {
      acrossVersions: a.encoding !== b.encoding,
    });
    if (changes.length > 0 || doubts.length > 0 || excused)
      return changes.map((change) => ({ ...change, path: change.path || "config" }));
  }
  return scalar("config_digest", `${a.config_digest.slice(0, 19)}…`, `${b.config_digest.slice(0, 19)}…`);
}

export function constantCauses({ record: a }: RecordedCall, { record: b }: RecordedCall): Cause[] {
  const [before, after] = [a, b].map(({ assertions: { constants, corpus_manifest } }) => ({
    ...constants,
    value_encoding: undefined,
    ...(corpus_manifest !== undefined && { corpus_manifest }),
  }));
  return causesOf("constant", changesBetween("", before, after));
}

/** The model that answered, the model that was asked for, and the request's parameters. */
export async function modelCauses(a: RecordedCall, b: RecordedCall): Promise<Cause[]> {
  // A long agent's requests come to gigabytes, and equal ones cannot differ in their model.
  if (exchangesKey(a) === exchangesKey(b)) return [];
  const [callsA, callsB] = [await readModelCalls(a.run, a), await readModelCalls(b.run, b)];
  const models = (path: string, member: "answeringModel" | "requestedModel"): Change[] => {
    const names = (calls: ModelCall[]): string =>
      [...new Set(calls.flatMap((call) => call[member] ?? []))].sort().join();
    return names(callsA) && names(callsB) ? scalar(path, names(callsA), names(callsB)) : [];
  };
  const [x, y] = [callsA, callsB].map((calls) => calls.findLast((call) => call.requestedModel)?.parameters);
  return [
    ...causesOf("model", [
      ...models("requested model", "requestedModel"),
      ...models("answering model", "answeringModel"),
    ]),
    ...causesOf("setting", x && y ? changesBetween("", x, y) : []),
  ];
}

/** Equal for two calls that sent the same requests and got the same bodies back. */
function exchangesKey({ record }: RecordedCall): string {
  const digestOf = (message?: Message): string | undefined => message && bodyEntry(record, message)?.digest;
  const exchanges = record.stagewire?.exchanges ?? [];
  return JSON.stringify(
    exchanges.map(({ url, status, request, response }) => [
      url,
      status,
      request.head,
      digestOf(request),
      digestOf(response),
    ]),
  );
}

/** Changes in the HTTP requests. They explain a call whose arguments and settings are the same, but whose code is not. */
export async function requestCauses(a: RecordedCall, b: RecordedCall): Promise<Cause[]> {
  const [before, after] = [await requestsOf(a), await requestsOf(b)];
  if (before.length === 0 || after.length === 0) return [];
  const single = before.length === 1 && after.length === 1;
  return causesOf("request", single ? changesBetween("", before[0], after[0]) : changesBetween("", before, after));
}

/** Deduplicated and sorted, so that retries and the order of parallel requests make no difference. */
async function requestsOf(call: RecordedCall): Promise<object[]> {
  const requests = new Map<string, object>();
  for (const { method, url, request, telemetry } of call.record.stagewire?.exchanges ?? []) {
    if (telemetry) continue;
    const multipart = /^content-type: *multipart/im.test(request.head);
    const bytes = multipart ? undefined : await readDecodedBody(call.run, call, request).catch(() => undefined);
    const line = `${method} ${url.replace(/^\w+:\/\/[^/]*/, "")}`;
    const body = Buffer.from(bytes ?? []).toString();
    requests.set(`${line} ${body}`, { line, body });
  }
  return [...requests.keys()].sort().map((key) => requests.get(key) as object);
}
