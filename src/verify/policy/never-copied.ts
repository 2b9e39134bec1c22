// The rule `neverCopied`: no text of a stage, or of a trust class, was copied into a system prompt or an argument.

import { TRUST_CLASSES } from "../../format/index.js";
import { ONLY_COPIES, type TextOrigin, type TracedLeaf, type TracedPlace } from "../../lineage/index.js";
import type { StoredRecord } from "../../read/index.js";
import { counted, listed, quoted } from "../../util/index.js";
import type { Row } from "../report.js";
import type { KnownNames } from "./known-names.js";
import type { AuditPolicy } from "./policy.js";
import type { RunEvidence } from "./run-evidence.js";
import { broken, type Exception, ruleRows, unsettled } from "./verdict.js";
import { unseenCalls } from "./wire-rules.js";

const SYSTEM = "system";

/** The strings that a target names at one place. */
interface Target {
  place: TracedPlace;
  leaves: TracedLeaf[];
  describe(leaf?: TracedLeaf): string;
  /** Why a copy into it would not settle the rule. */
  doubt?: string;
}

export async function checkNeverCopied(
  policy: AuditPolicy,
  run: RunEvidence,
  traced: () => Promise<TracedPlace[]>,
  known: KnownNames,
): Promise<Row[]> {
  const rules = Object.entries(policy.neverCopied ?? {}).filter(([, targets]) => targets.length > 0);
  if (run.unsound) return ruleRows("neverCopied", [unsettled(run.unsound)], "");
  const places = await traced();
  const exceptions: Exception[] = [];
  const holds: string[] = [];
  for (const [key, names] of rules) {
    if (!isClass(key)) exceptions.push(...(await unlessKnown([key], run, known)));
    for (const name of names) {
      if (!isSystem(name)) exceptions.push(...(await unlessKnown(readingsOf(name), run, known)));
      const targets = targetsNamed(name, places, run);
      exceptions.push(...copiesInto(targets, key), ...unseenBefore(targets, key, places, run));
      exceptions.push(...(isSystem(name) ? unseenPrompts(run, policy) : unlessMemberSeen(name, targets)));
      const idle = isSystem(name) ? "no model was called" : `${quoted(name)} was not called`;
      holds.push(targets.length === 0 ? idle : `no text of ${quoted(key)} was copied into ${quoted(name)}`);
    }
  }
  const doubt = run.mayLackAny ?? run.continued?.doubt;
  if (exceptions.length === 0 && doubt) exceptions.push(unsettled(`no copy was seen, but ${doubt}`));
  const distinct = [...new Map(exceptions.map((exception) => [exception.detail, exception])).values()];
  return ruleRows(
    "neverCopied",
    distinct.map((exception) => ({ ...exception, detail: `${exception.detail}. ${ONLY_COPIES}` })),
    `${[...new Set(holds)].join("; ") || "it names no target"}. ${ONLY_COPIES}`,
  );
}

function isClass(key: string): boolean {
  return TRUST_CLASSES.some((trust) => trust === key.toLowerCase());
}

function isSystem(target: string): boolean {
  return target.toLowerCase() === SYSTEM;
}

/** A tool's name may hold dots itself, so any dot may be the one before the member. */
function readingsOf(target: string): string[] {
  return target.split(".", 16).map((_, i, steps) => steps.slice(0, i + 1).join("."));
}

async function unlessKnown(names: string[], run: RunEvidence, known: KnownNames): Promise<Exception[]> {
  for (const name of names) {
    if ((await known.unknownOf([name], [run, ...(run.continued?.runs ?? [])])).size === 0) return [];
  }
  const [name = ""] = names;
  const { detail } = known.exceptionFor(name);
  const meant = [SYSTEM, ...TRUST_CLASSES].find((word) => word.startsWith(name.toLowerCase().slice(0, 3)));
  return [unsettled(meant ? `${detail}, unless ${meant} is meant` : detail)];
}

function namesOf({ record }: StoredRecord): string[] {
  return [record.stage.name.toLowerCase(), record.instrument.id.toLowerCase()];
}

/** The member that `target` names, as in `.to`, if it starts with one of `names`. Empty for all arguments. */
function memberIn(target: string, names: string[]): string | undefined {
  const name = names.find((name) => `${target.toLowerCase()}.`.startsWith(`${name}.`));
  return name === undefined ? undefined : target.toLowerCase().slice(name.length);
}

/** The positions in a list need not be named. */
function liesIn(path: string, member: string): boolean {
  return [path, path.replace(/\.\d+(?=\.|$)/g, "")].some((each) => `${each.toLowerCase()}.`.startsWith(`${member}.`));
}

function targetsNamed(name: string, places: TracedPlace[], { records }: RunEvidence): Target[] {
  const own = new Set(records);
  const recorded = new Set(records.flatMap(namesOf));
  return places.flatMap((place): Target | Target[] => {
    const { calls, origin, input, leaves } = place;
    if (!calls[0] || !own.has(calls[0])) return [];
    if (isSystem(name)) {
      const describe = (): string => `the system prompt in ${origin.place}`;
      return place.isPrompt ? { place, leaves: leaves.filter(({ role }) => role === SYSTEM), describe } : [];
    }
    if (origin.kind === "answer") {
      // A tool that is no stage shows only in the answer that asks for it.
      const asked = leaves.filter(({ tool = "", path }) => {
        const member = recorded.has(tool.toLowerCase()) ? undefined : memberIn(name, [tool.toLowerCase()]);
        return member !== undefined && liesIn(path, member);
      });
      const describe = (): string => `${quoted(name)} in ${origin.place}`;
      return asked.length > 0 ? { place, leaves: asked, describe, doubt: "no record shows whether the tool ran" } : [];
    }
    const member = origin.kind === "argument" ? memberIn(name, namesOf(calls[0])) : undefined;
    if (member === undefined || !input) return [];
    const isNamed = ({ path, isJson }: TracedLeaf): boolean =>
      [path, `.${input.label ?? input.name}${path}`].some((each) => liesIn(each, member)) && !(isJson && member === "");
    const describe = (leaf?: TracedLeaf): string =>
      (leaf?.path ? `${quoted(leaf.path.slice(1))} in ` : "") + origin.place;
    return { place, leaves: leaves.filter(isNamed), describe };
  });
}

/** Whether the text of a place is what `key` names. `maybe` if that rests on a class that was only assumed. */
function isOf(key: string, { calls }: Pick<TracedPlace, "calls">, origin: TextOrigin): "yes" | "maybe" | "no" {
  if (isClass(key)) return origin.assumed ? "maybe" : origin.trust === key.toLowerCase() ? "yes" : "no";
  if (!calls.some((call) => namesOf(call).includes(key.toLowerCase()))) return "no";
  // What the application gives a stage does not come from that stage.
  if (!["argument", "config", "request", "earlier-turn"].includes(origin.kind)) return "yes";
  return origin.assumed ? "maybe" : "no";
}

/** One exception for each source, at its first copy. An agent sends the same system prompt in every turn. */
function copiesInto(targets: Target[], key: string): Exception[] {
  const copies = new Map<string, { first: Exception; places: Set<TracedPlace> }>();
  for (const { place, leaves, describe, doubt } of targets) {
    for (const leaf of leaves) {
      for (const { origin, source, shared } of leaf.passages) {
        const answer = isOf(key, source, origin);
        const id = `${answer} ${origin.place}`;
        if (answer === "no" || copies.get(id)?.places.add(place)) continue;
        const passage = quoted(leaf.text.slice(shared.start, shared.end).trim());
        const copy = `${describe(leaf)} has ${passage}, ${source.origin === place.origin ? "first seen there" : `copied from ${origin.place}`}`;
        const subject = { subject: place.calls[0]?.file };
        const first =
          answer === "maybe"
            ? unsettled(`${copy}, whose class is only assumed to be ${origin.trust}, since ${origin.assumed}`, subject)
            : doubt
              ? unsettled(`${copy}, but ${doubt}`, subject)
              : broken(isClass(key) ? `${copy}, which is ${origin.trust}` : `${copy}${inside(key, source)}`, subject);
        copies.set(id, { first, places: new Set([place]) });
      }
    }
  }
  return [...copies.values()].map(({ first, places: { size } }) =>
    size === 1 ? first : { ...first, detail: `${first.detail} (and so in ${counted(size - 1, "later call")})` },
  );
}

function inside(key: string, { calls: [call] }: Pick<TracedPlace, "calls">): string {
  return call && namesOf(call).includes(key.toLowerCase()) ? "" : `, inside ${quoted(key)}`;
}

/** Content of the targets, and of what `key` names before them, that is not here to compare. */
function unseenBefore(targets: Target[], key: string, places: TracedPlace[], run: RunEvidence): Exception[] {
  const last = targets.at(-1);
  if (!last) return [];
  const sources = places
    .slice(0, places.indexOf(last.place))
    .filter((place) => isOf(key, place, place.origin) !== "no");
  const hasCut = ({ hasCuts }: TracedPlace, leaves: TracedLeaf[]): boolean =>
    hasCuts === true && leaves.some(({ text }) => text.includes("****"));
  const cutTarget = targets.find(({ place, leaves }) => hasCut(place, leaves));
  const cutSource = cutTarget && sources.find((place) => hasCut(place, place.leaves));
  const unseen = [...targets.map(({ place }) => place), ...sources].filter((place) => place.unseen);
  const exceptions = unseen.slice(0, 1).map(({ origin, unseen: why, calls }) => {
    const more = new Set(unseen).size - 1;
    const others = more > 0 ? `, and nor can ${counted(more, "other value")}` : "";
    return unsettled(`${origin.place} cannot be compared, since ${why}${others}`, { subject: calls[0]?.file });
  });
  if (cutSource)
    exceptions.push(unsettled(`text was cut from ${cutTarget.describe()}, and from ${cutSource.origin.place}`));
  if (run.records.some(({ record }) => !record.stagewire)) exceptions.push(unsettled("its writer keeps no arguments"));
  const outside = outsideCalls(run).map(({ origin }) => origin);
  if (key.toLowerCase() === TRUST_CLASSES[0] && outside.length > 0) {
    exceptions.push(unsettled(`code outside any stage called ${listed(outside)}, and the response was not recorded`));
  }
  return exceptions;
}

function outsideCalls({ records }: RunEvidence): { method: string; origin: string }[] {
  return records.flatMap(({ record }) => record.stagewire?.outside_calls ?? []);
}

function unseenPrompts(run: RunEvidence, policy: AuditPolicy): Exception[] {
  const posts = outsideCalls(run).filter(({ method }) => method === "POST");
  return [
    ...unseenCalls(run, policy),
    ...posts.map(({ origin }) => unsettled(`code outside any stage called ${quoted(origin)}, which may be a model`)),
  ];
}

/** A misspelt member would hold for want of text. */
function unlessMemberSeen(name: string, targets: Target[]): Exception[] {
  if (targets.length === 0 || targets.some(({ leaves, place }) => leaves.length > 0 || place.unseen)) return [];
  const members = targets.flatMap(({ place }) =>
    place.leaves.map(({ path }) => path.split(".")[1] ?? place.input?.name ?? ""),
  );
  return [unsettled(`no call has the member that ${quoted(name)} names; there are ${listed(new Set(members))}`)];
}
