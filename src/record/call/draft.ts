// Turns a finished call into its record, storing its files on the way.

import type { FinalExchange } from "../../capture/index.js";
import {
  type Assertions,
  EDGE_PREFIX,
  type Edge,
  type Entry,
  type Exchange,
  type NotRecorded,
  VALUE_ENCODING,
  type Withheld,
} from "../../format/index.js";
import { isoTime, messageOf, unlessEmpty } from "../../util/index.js";
import type { Draft } from "../chain/chain.js";
import { exemption } from "../chain/run-files.js";
import type { CallNode, ValueLink } from "../run/lineage.js";
import { recut } from "../value/snapshot.js";
import type { CallContents } from "./contents.js";
import { boundariesFor } from "./crossings.js";
import { recordExchange } from "./exchanges.js";
import type { CutText } from "./facts.js";
import { configJson } from "./instrument.js";
import { isCancellation, WITHHELD_MESSAGE } from "./outcome.js";
import { asNotRecorded, asWithheld, type DraftEntry, finalizePart, losesProxy, PROXY_NOTE, storePart } from "./part.js";

export function draftOf(call: CallContents, finals: readonly FinalExchange[], stem: string): Draft {
  const { run, definition, instrument } = call;
  const cutFrom = new Set<string>();
  const cleaner = (member: string) => (text: string, name?: string, holder?: string) => {
    const cleaned = run.cutText(text, name, holder);
    if (cleaned !== text.toWellFormed()) cutFrom.add(member);
    return cleaned;
  };

  settleParts(call);
  const exchanges = recordExchanges(call, finals);
  if (definition.wire.withhold === false) run.files.exemptions.add(exemption(stem, "wire"));
  addNoticedBoundaries(call, finals);
  const isReceipt = definition.rederivable && call.downgrade === undefined;
  const { inputs, outputs, withheld, notRecorded } = storeParts(call, stem, isReceipt);
  const { edges, inputs: citedRecords } = edgesOf(call);

  const failure =
    call.thrown &&
    run.failures.describe(call.thrown.error, {
      origin: call.node.name,
      exchanges: finals,
      // A stage that threw has no result to withhold, and its error may quote what the result would have held.
      withholdsText: withheld.length > 0 || definition.output.withhold === true,
      isRefusal: definition.isRefusal,
    });
  if (failure?.withheld) withheld.push(WITHHELD_MESSAGE);
  if (failure?.cut) cutFrom.add("outcome");

  const config = recut(call.instrument.config, run.secrets);
  if (config.cuts.length > 0) cutFrom.add("config");
  const assertions = assertionsOf(call, cleaner("assertions"));
  // A stream that was consumed some other way than by pulling is still whole in its exchanges. A served body is in none.
  const isLoss = ({ side, role, name }: NotRecorded): boolean =>
    side !== "edge" && (role !== "items" || finals.length === 0 || name === "request.body" || name === "response.body");
  if (notRecorded.some(isLoss)) call.addBoundary("not-recorded", "part of the stage was not recorded");
  else if (call.parts.all.some(losesProxy)) call.addBoundary("not-recorded", PROXY_NOTE);
  else if (finals.some(isUnderWay) && !isCancellation(call.thrown))
    call.addBoundary("not-recorded", "it ended while a request was under way");
  const cleanNote = cleaner("coverage");
  const boundaries = call.boundaries.map((each) => ({
    ...each,
    kind: cleanNote(each.kind),
    note: cleanNote(each.note),
  }));
  const citesById = call.citesById.map((id) => cleaner("cites_by_id")(id));
  for (const each of notRecorded) each.reason = cleaner("not_recorded")(each.reason);

  return {
    time: { started: isoTime(call.started), ended: isoTime(run.now()) },
    instrument: {
      id: instrument.id,
      kind: instrument.kind,
      version: instrument.version,
      config_digest: config.digest,
      rederivable: isReceipt ? "true" : "false",
      rederivable_note: isReceipt ? undefined : whyDeclared(call),
    },
    inputs: inputs.concat(citedRecords),
    outputs,
    assertions,
    outcome: failure?.outcome ?? { class: "ok" },
    boundaries,
    additions: {
      config: configJson(config),
      call: String(call.order),
      parent: call.parent?.node.name,
      peer: call.peer && run.cutText(call.peer),
      promised: call.promised ? "true" : undefined,
      edges: unlessEmpty(edges),
      cites: unlessEmpty(call.cites),
      cites_by_id: unlessEmpty(citesById),
      exchanges: unlessEmpty(exchanges),
      withheld: unlessEmpty(withheld),
      not_recorded: unlessEmpty(notRecorded),
      cut_from: unlessEmpty([...cutFrom]),
      error: failure?.error,
    },
  };
}

/** Whether the rest of its request, or all of its response, will pass unrecorded. */
function isUnderWay({ ended, telemetry, status, request }: FinalExchange): boolean {
  return !ended && !telemetry && (status === undefined || request.body?.partial !== undefined);
}

function addNoticedBoundaries(call: CallContents, finals: readonly FinalExchange[]): void {
  const { boundaries, crossings, definition } = call;
  // The stage's own boundary covers what was noticed. This kind is the server's, and says nothing of peers.
  const isCovered = boundaries.some(({ kind }) => kind !== "connection-closed");
  if (crossings.size > 0 && !isCovered) {
    const proxies = finals.map(({ via }) => via);
    boundaries.push(...boundariesFor(crossings, definition.name, proxies));
  }
  if (boundaries[0]) call.crossedBoundary(boundaries[0].kind);
}

function settleParts({ parts, run }: CallContents): void {
  const settle = (part: DraftEntry): void => {
    try {
      finalizePart(part, run.secrets, run.withheldData);
    } catch (error) {
      part.problem = messageOf(error);
    }
  };
  // Lists of spans come last, as they quote their parents' final bytes.
  for (const part of parts.all) if (!part.compose) settle(part);
  for (const part of parts.all) if (part.compose) settle(part);
}

function recordExchanges(call: CallContents, finals: readonly FinalExchange[]): Exchange[] {
  if (finals.length === 0) return [];
  const { parts, run, definition } = call;
  const { wire, output } = definition;
  const terms = {
    files: run.files,
    parts,
    trust: {
      request: wire.request ?? parts.weakestInput,
      response: wire.response ?? (output.trust === "model-generated" ? output.trust : "externally-sourced"),
    },
    withheld: call.bodiesWithheld,
    withheldData: wire.withhold === false ? undefined : run.withheldData,
  };
  return finals.map((exchange, i) => recordExchange(exchange, i + 1, terms));
}

interface StoredParts {
  inputs: Entry[];
  outputs: Entry[];
  withheld: Withheld[];
  notRecorded: NotRecorded[];
}

function storeParts(call: CallContents, stem: string, keepsOriginals: boolean): StoredParts {
  const { parts, run } = call;
  const stored: StoredParts = { inputs: [], outputs: [], withheld: [], notRecorded: [...call.notRecorded] };
  const destination = { files: run.files, stem, keepsOriginals };
  // Outputs first: each needs a file of its own name, which an equal input can then share.
  for (const side of ["output", "input"]) {
    for (const part of parts.all) {
      if (part.side !== side) continue;
      if (!part.withheld && !part.snapshot && !part.stored) part.problem ??= "the stage ended before it was recorded";
      if (part.withheld) stored.withheld.push(asWithheld(part));
      else if (part.problem) stored.notRecorded.push(asNotRecorded(part));
      else (side === "input" ? stored.inputs : stored.outputs).push(storePart(part, destination));
      if (part.source) parts.update(part, part.source);
    }
  }
  return stored;
}

function assertionsOf(call: CallContents, clean: CutText): Assertions {
  const assertions: Assertions = call.facts?.toAssertions(clean) ?? {
    constants: { value_encoding: VALUE_ENCODING },
  };
  const undeclared = call.run.settings.undeclared.concat(call.undeclared);
  const claimTotals = call.spans?.claimTotals;
  if (undeclared.length > 0) assertions.undeclared = undeclared;
  if (claimTotals) assertions.claim_totals = claimTotals;
  if (call.traceId) assertions.trace_id = call.traceId;
  return assertions;
}

function whyDeclared({ run, definition, downgrade }: CallContents): string {
  return definition.rederivable ? run.cutText(`declared rederivable, but ${downgrade}`) : "not declared rederivable";
}

/** A record's edges, and the inputs that cite the records behind them. */
function edgesOf({ node: self, parts, declaredLinks }: CallContents): { edges: Edge[]; inputs: Entry[] } {
  const edges: Edge[] = [];
  const cited = new Map<CallNode, Entry>();

  function add({ source, basis }: ValueLink, part?: DraftEntry): void {
    const { node } = source;
    if (node === self) return;
    // An edge names its input and output only if both are stored and, for equal bytes, still equal after later cuts.
    const listed = part?.snapshot && !part.withheld && !source.withheld && source.digest !== "";
    const named = listed && (basis !== "equal-bytes" || (node.record && source.digest === part.snapshot?.digest));
    edges.push({
      from: node.name,
      basis,
      input: named ? part.name : undefined,
      output: named && node.record ? source.output : undefined,
      open: node.record ? undefined : "true",
    });
    if (node.record === undefined) return;
    cited.set(node, {
      name: EDGE_PREFIX + node.name,
      digest: node.record.digest,
      bytes: String(node.record.length),
      media_type: "application/json",
      trust_class: "operator-authored",
      recipe: "R6",
      role: "edge",
    });
  }

  for (const part of parts.all) for (const link of part.links ?? []) add(link, part);
  for (const link of declaredLinks) add(link);
  return { edges, inputs: [...cited.values()] };
}
