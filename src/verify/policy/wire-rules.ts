// Rules on where a run's calls went, and which models they named.

import { unlessOutage } from "../../files/index.js";
import {
  type Boundary,
  CLOSING_STAGE,
  type Exchange,
  isCrossingKind,
  type Message,
  peerInNote,
} from "../../format/index.js";
import { bodyEntry, readDecodedBody, readModelCalls, type StoredRecord } from "../../read/index.js";
import { listed, quoted } from "../../util/index.js";
import type { Row } from "../report.js";
import { type AuditPolicy, fitsAny } from "./policy.js";
import type { RunEvidence } from "./run-evidence.js";
import { broken, type Exception, ruleRows, unsettled } from "./verdict.js";

export function checkOrigins(allowed: readonly string[], run: RunEvidence, policy: AuditPolicy): Row[] {
  const exceptions = [...unseenCalls(run, policy, socketPeer), ...judgePeers(allowed, run)];
  for (const { node, file, record } of run.records) {
    const { exchanges = [], outside_calls = [] } = record.stagewire ?? {};
    const origins = new Set(
      [
        ...exchanges.flatMap(({ url, peer = url, via }) => (via ? [via, peer] : peer)),
        ...outside_calls.map(({ origin }) => origin),
      ].map(originOf),
    );
    const caller = outside_calls.length > 0 ? "code outside any stage" : quoted(node);
    for (const origin of origins) {
      if (!fitsAny(allowed, origin)) exceptions.push(broken(`${caller} called ${quoted(origin)}`, { subject: file }));
    }
  }
  const where = allowed.length > 0 ? `went elsewhere than ${listed(allowed, Infinity)}` : "was made";
  return ruleRows("origins", exceptions, `no HTTP call ${where}`);
}

/** The address that a boundary names, if the recorder noticed a socket. */
function socketPeer({ kind, note }: Boundary): string | undefined {
  const peer = kind === "socket" ? peerInNote(note) : undefined;
  return peer && /^(\w+:\/\/|unix:)/.test(peer) ? peer : undefined;
}

/** Judges a peer that does not speak HTTP once the policy lists one of its scheme. A raw socket never passes without. */
function judgePeers(allowed: readonly string[], { records }: RunEvidence): Exception[] {
  const schemeOf = (peer: string): string => peer.slice(0, peer.indexOf(":"));
  const judged = new Set(allowed.map(schemeOf));
  const exceptions = new Map<string, Exception>();
  for (const { file, record } of records) {
    function judge(name: string, peer: string, isRaw: boolean): void {
      const scheme = schemeOf(peer);
      const isJudged = judged.has(scheme);
      if (fitsAny(allowed, peer) || !(isJudged || isRaw)) return;
      const used = `${name === CLOSING_STAGE ? "code outside any stage" : quoted(name)} used ${quoted(peer)}`;
      const doubt = `${used}, and \`origins\` lists no peer of the scheme ${quoted(scheme)}`;
      if (!exceptions.has(used)) exceptions.set(used, isJudged ? broken(used, { subject: file }) : unsettled(doubt));
    }
    for (const boundary of record.coverage.boundaries) {
      const peer = socketPeer(boundary);
      if (peer) judge(boundary.name, peer, true);
    }
    const { peer = "" } = record.stagewire ?? {};
    const { id } = record.instrument;
    if (record.stage.name !== "stagewire.sql" && record.stage.name !== "stagewire.redis") continue;
    if (schemeOf(peer) === id) judge(record.stage.name, peer, false);
    else if (judged.has(id) && !fitsAny(allowed, peer)) {
      exceptions.set(id, unsettled(`a call of ${quoted(record.stage.name)} does not name a server that is listed`));
    }
  }
  return [...exceptions.values()];
}

export async function checkModels(allowed: readonly string[], run: RunEvidence, policy: AuditPolicy): Promise<Row[]> {
  const exceptions = unseenCalls(run, policy);
  let named = false;
  for (const stored of run.records) {
    const place = { subject: stored.file };
    const { models, doubts } = await modelsOf(run, stored);
    named ||= models.length > 0;
    for (const { model, verb } of models.filter(({ model }) => !fitsAny(allowed, model))) {
      // A name from which a secret was cut may have been any.
      const exception = model.includes("*") ? unsettled : broken;
      exceptions.push(exception(`${quoted(stored.node)} ${verb} the model ${quoted(model)}`, place));
    }
    exceptions.push(...doubts.map((doubt) => unsettled(doubt, place)));
  }
  const holds = `each model that was asked for or answered fits ${listed(allowed, Infinity)}`;
  return ruleRows("models", exceptions, named ? holds : "no call names a model");
}

interface Models {
  models: { model: string; verb: string }[];
  doubts: string[];
}

async function modelsOf(run: RunEvidence, stored: StoredRecord): Promise<Models> {
  const { instrument, stagewire: { exchanges = [], outside_calls = [] } = {} } = stored.record;
  const found: Models = { models: [], doubts: [] };
  const add = (verb: string, model?: string): unknown => model !== undefined && found.models.push({ model, verb });
  // A model that runs in the process has only its record to name it.
  if (instrument.kind === "model" && exchanges.length === 0) add("ran", instrument.id);
  for (const { origin } of outside_calls.filter(mayAskAModel)) {
    found.doubts.push(`code outside any stage called ${quoted(origin)}, and its request was not recorded`);
  }
  const calls = await readModelCalls(run, stored);
  for (const [at, exchange] of exchanges.entries()) {
    const call = calls.find((each) => each.exchange === at);
    if (!call && !mayAskAModel(exchange)) continue;
    const doubt = (problem: string): number =>
      found.doubts.push(`exchange ${at + 1} of ${quoted(stored.node)}: ${problem}`);
    const request = await wholeBody(run, stored, exchange.request);
    const asked = call?.requestedModel ?? modelIn(request);
    add("asked for", asked);
    if (!call && asked === undefined && request !== undefined) continue;
    const response = await wholeBody(run, stored, exchange.response);
    const answered = call?.answeringModel ?? modelIn(response);
    add("was answered by", answered);
    if (asked === undefined && request === undefined) doubt("its request is not here to read");
    else if (asked === undefined && answered === undefined) doubt("it names no model");
    else if (answered === undefined && wasAnswered(exchange) && (!response || exchange.state !== "complete")) {
      doubt("its answer is not here to read");
    }
  }
  return found;
}

function mayAskAModel({ method, telemetry }: Pick<Exchange, "method" | "telemetry">): boolean {
  return method === "POST" && !telemetry;
}

function wasAnswered({ status }: Exchange): boolean {
  return status?.startsWith("2") === true;
}

async function wholeBody(run: RunEvidence, stored: StoredRecord, message?: Message): Promise<Uint8Array | undefined> {
  if (!message || bodyEntry(stored.record, message)?.partial) return undefined;
  return readDecodedBody(run, stored, message).catch(unlessOutage(undefined));
}

/** The `model` field of a JSON or multipart body, for an API that `readModelCalls` does not know. */
function modelIn(body: Uint8Array | undefined): string | undefined {
  const text = new TextDecoder().decode(body);
  if (text.startsWith("--")) return /; name="model"\r\n(?:[^\r\n]+\r\n){0,4}\r\n([^\r\n]*)/.exec(text)?.[1];
  try {
    const { model } = JSON.parse(text);
    return typeof model === "string" ? model : undefined;
  } catch {
    return undefined;
  }
}

function originOf(url: string): string {
  return URL.canParse(url) && !url.startsWith("unix:") ? new URL(url).origin : url;
}

/** The ways in which a run may have called out with no exchange to show for it, but for those that `isJudged`. */
export function unseenCalls(
  { mayLackAny, records }: RunEvidence,
  { boundaries: forgiven = [] }: AuditPolicy,
  isJudged?: (boundary: Boundary) => unknown,
): Exception[] {
  if (mayLackAny) return [unsettled(`a call may have no record: ${mayLackAny}`)];
  if (records.some(({ record }) => !record.stagewire)) return [unsettled("its writer does not record HTTP calls")];
  const doubts = new Set<string>();
  for (const { node, record } of records) {
    if (record.stagewire?.not_recorded?.some(({ side }) => side === "wire")) {
      doubts.add(`not every HTTP call of ${quoted(node)} was recorded`);
    }
    for (const boundary of record.coverage.boundaries) {
      const { kind, name } = boundary;
      // The HTTP calls behind these boundaries are judged one by one.
      if ((name === CLOSING_STAGE && !isCrossingKind(kind)) || kind === "not-recorded") continue;
      if (forgiven.includes(kind) || isJudged?.(boundary)) continue;
      doubts.add(
        `${quoted(name)} crossed a boundary of the kind ${quoted(kind)}, which \`boundaries\` does not forgive`,
      );
    }
  }
  return [...doubts].map((doubt) => unsettled(doubt));
}
