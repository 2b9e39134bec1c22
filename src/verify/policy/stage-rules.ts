// Rules on which stage calls a run has, and what they were given.

import { isEdge, outcomeOf, TRUST_CLASSES, type Trust } from "../../format/index.js";
import { ONLY_COPIES, type TracedPlace, UNLABELLED } from "../../lineage/index.js";
import type { StoredRecord } from "../../read/index.js";
import { groupBy, listed, quoted } from "../../util/index.js";
import type { Row } from "../report.js";
import type { AuditPolicy } from "./policy.js";
import type { RunEvidence } from "./run-evidence.js";
import { broken, type Exception, ruleRows, unsettled } from "./verdict.js";

export function checkStages(names: readonly string[], run: RunEvidence): Row[] {
  const absent = names.filter((name) => !callsOf(name, run).some(isOk) && !wasOkEarlier(name, run));
  const doubt = run.mayLackAny ?? run.continued?.doubt;
  const exceptions = absent.map((name) =>
    doubt === undefined
      ? broken(`the run has no ok record of ${quoted(name)}`)
      : unsettled(`no ok record of ${quoted(name)} was seen, but ${doubt}`),
  );
  if (exceptions.length === 0 && run.unsound) exceptions.push(unsettled(run.unsound));
  return ruleRows("stages", exceptions, `there is an ok record of ${listed(names, Infinity) || "each listed stage"}`);
}

export function checkTrustRule(
  floors: NonNullable<AuditPolicy["trust"]>,
  run: RunEvidence,
  places: TracedPlace[],
): Row[] {
  const placesByCall = groupBy(places, ({ calls }) => calls[0]);
  const exceptions = Object.entries(floors).flatMap(([name, floor]) =>
    callsOf(name, run).flatMap((call) => {
      const byLabel = [...weakInputs(call, floor), ...relabelled(call, floor, run)];
      return byLabel.length > 0 ? byLabel : copiedFromWeaker(call, floor, placesByCall.get(call) ?? []);
    }),
  );
  const holds = (name: string): string => `no input of ${quoted(name)} is weaker than ${floors[name]}`;
  return ruleRows("trust", unlessCallsMissing(exceptions, run), passDetail(Object.keys(floors), run, holds));
}

function weakInputs(call: StoredRecord, floor: Trust): Exception[] {
  const { inputs, stagewire: { withheld = [], not_recorded = [] } = {} } = call.record;
  const all: { name: string; trust_class?: Trust }[] = [
    ...inputs.filter((entry) => !isEdge(entry)),
    ...[...withheld, ...not_recorded].filter(({ side }) => side === "input"),
  ];
  return all.flatMap(({ name, trust_class }) => {
    const [input, place] = [`the input ${quoted(name)} of ${nameOf(call)}`, { subject: call.file }];
    if (trust_class === undefined) return unsettled(`${input} was not recorded with a trust class`, place);
    if (!isWeaker(trust_class, floor)) return [];
    return broken(`${input} is ${trust_class}, which is weaker than ${floor}`, place);
  });
}

/** Inputs whose own label meets the floor, but which come from an output with a weaker label. */
function relabelled(call: StoredRecord, floor: Trust, { records }: RunEvidence): Exception[] {
  return (call.record.stagewire?.edges ?? []).flatMap(({ from, input, output }) => {
    const source = records.find(({ node }) => node === from)?.record;
    const [taken, given] = [
      call.record.inputs.find(({ name }) => name === input),
      source?.outputs.find(({ name }) => name === output),
    ];
    if (!taken || !given || source?.assertions.undeclared?.includes(`output:${output}`)) return [];
    if (isWeaker(taken.trust_class, floor) || !isWeaker(given.trust_class, floor)) return [];
    const detail = `the input ${quoted(taken.name)} of ${nameOf(call)} is labelled ${taken.trust_class}, but comes from the ${given.trust_class} output of ${quoted(from)}`;
    return unsettled(detail, { subject: call.file });
  });
}

/** Inputs whose own label meets the floor, but which hold text of a weaker class. Text with no label has no class. */
function copiedFromWeaker(call: StoredRecord, floor: Trust, places: TracedPlace[]): Exception[] {
  return places.flatMap(({ input, leaves }) => {
    for (const { text, passages } of input ? leaves : []) {
      const copy = passages.find(
        ({ origin }) => isWeaker(origin.trust, floor) && !origin.assumed?.startsWith(UNLABELLED),
      );
      if (!copy || !input) continue;
      const { origin, shared } = copy;
      const has = `the input ${quoted(input.name)} of ${nameOf(call)} has ${quoted(text.slice(shared.start, shared.end))}`;
      const from = `${origin.place}, which is ${origin.assumed ? "assumed to be " : ""}${origin.trust}`;
      return unsettled(`${has}, copied from ${from}. ${ONLY_COPIES}`, { subject: call.file });
    }
    return [];
  });
}

function isWeaker(trust: Trust, than: Trust): boolean {
  return TRUST_CLASSES.indexOf(trust) < TRUST_CLASSES.indexOf(than);
}

/** Whether a run that this one continues has an ok call of the stage. That run had closed before this one began. */
function wasOkEarlier(name: string, { continued }: RunEvidence): boolean {
  return continued?.runs.some((run) => callsOf(name, run).some(isOk)) === true;
}

export function callsOf(name: string, { records }: Pick<RunEvidence, "records">): StoredRecord[] {
  const isNamed = (other: string): boolean => other.toLowerCase() === name.toLowerCase();
  return records.filter(({ record }) => isNamed(record.stage.name) || isNamed(record.instrument.id));
}

export function isOk({ record }: StoredRecord): boolean {
  return outcomeOf(record).class === "ok";
}

export function nameOf({ node, record: { stage, instrument } }: StoredRecord): string {
  return instrument.id === stage.name ? quoted(node) : `${quoted(node)} (${quoted(instrument.id)})`;
}

/** A rule about every call cannot pass if some call may have no record. */
export function unlessCallsMissing(exceptions: Exception[], { mayLackAny }: RunEvidence): Exception[] {
  return exceptions.length === 0 && mayLackAny
    ? [unsettled(`no call that was seen breaks it, but ${mayLackAny}`)]
    : exceptions;
}

/** The detail of a PASS. It names stages that were never called, on which the rule was not tested. */
export function passDetail(names: string[], run: RunEvidence, holds: (name: string) => string): string {
  const said = names.map((name) => (callsOf(name, run).length > 0 ? holds(name) : `${quoted(name)} was not called`));
  return said.join("; ") || "it names no stage";
}
