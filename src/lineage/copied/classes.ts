// The trust class that a text has because of where it was first seen. docs/sources.md has this as a table.
import { type Entry, isDriverStage, type Trust } from "../../format/index.js";
import { decodedConfig, type StoredRecord } from "../../read/index.js";
import { quoted } from "../../util/index.js";

/** The place where a text was first seen in its run, and the trust class that it has from there. */
export interface TextOrigin {
  /** `input` is the run's. `answer` is a model's, and `response` any other. `earlier-turn` is an assistant's or a tool's. */
  kind:
    | "input"
    | "served-request"
    | "result"
    | "named-input"
    | "row"
    | "response"
    | "answer"
    | "config"
    | "argument"
    | "request"
    | "earlier-turn";
  /** The stage call, such as `tool#2`. Absent for the run's input. */
  node?: string;
  /** The place in words, such as `the result of "retrieve"`. */
  place: string;
  /** The application's own text is `operator-authored`. */
  trust: Trust;
  /** Set if the class is only assumed. It says why, and names the label that is missing. */
  assumed?: string;
}

export type TextClass = Pick<TextOrigin, "trust" | "assumed">;
/** An entry, or what a record says of a value that it does not hold. */
export type Labelled = Pick<Entry, "name" | "role" | "position"> & { trust_class?: Trust };

export const OWN: TextClass = { trust: "operator-authored" };
export const OUTSIDE: TextClass = { trust: "externally-sourced" };
export const UNLABELLED = "it has no label";

/** Whether a record is of a database's rows or an MCP result. */
export function isRow({ record }: StoredRecord): boolean {
  return isDriverStage(record.stage.name);
}

export function isMcpCall({ record }: StoredRecord): boolean {
  return record.stage.name === "stagewire.mcp";
}

/** The label that `stageModel` or `stageTools` gives an argument by default, if one of them made the record. */
export function helperDefault({ record: { stage, instrument, stagewire } }: StoredRecord): Trust | undefined {
  const isUnversioned = instrument.version === "unversioned";
  if (stage.name === "tool") return isUnversioned ? "model-generated" : undefined;
  if (stage.name !== "model" || !stagewire) return undefined;
  return isUnversioned || "provider" in Object(decodedConfig(stagewire)) ? "externally-sourced" : undefined;
}

/** The label that the code gave a value. */
function labelOf({ record }: StoredRecord, side: "input" | "output", value: Labelled): Trust | undefined {
  return record.assertions.undeclared?.includes(`${side}:${value.name}`) ? undefined : value.trust_class;
}

function labelled(label: Trust | undefined, fix: string): TextClass {
  return label ? { trust: label } : { ...OUTSIDE, assumed: `${UNLABELLED}: ${fix}` };
}

export function classOfRunInput({ record }: StoredRecord, { trust_class }: Labelled): TextClass {
  const label = record.assertions.undeclared?.includes("run-input") ? undefined : trust_class;
  return labelled(label, "give the run an `inputLabel`");
}

export function classOfNamed(stored: StoredRecord, side: "input" | "output", value: Labelled): TextClass {
  const stage = quoted(stored.record.stage.name);
  const fix = isResult(value) ? `give the stage ${stage} an \`output\`` : `give ${quoted(value.name)} a trust class`;
  return labelled(labelOf(stored, side, value), fix);
}

export function classOfArgument(stored: StoredRecord, value: Labelled): TextClass {
  const trust = labelOf(stored, "input", value);
  if (trust === undefined || trust === OWN.trust || trust === helperDefault(stored)) return OWN;
  return {
    trust,
    assumed: `that label may be meant for another part of the argument: ${LABEL_APART}`,
  };
}

/** For a response or a row that came to the stage call `stored`. */
export function classOfFetched(stored: StoredRecord | undefined): TextClass {
  if (!stored) return OUTSIDE;
  const { outputs, stagewire: { withheld = [] } = {} } = stored.record;
  const result = [...outputs, ...withheld.filter(({ side }) => side === "output")].find(isResult);
  return { trust: (result && labelOf(stored, "output", result)) ?? OUTSIDE.trust };
}

export function isResult({ role }: Pick<Labelled, "role">): boolean {
  return role === "result" || role === "items";
}

const LABEL_APART = "give this text a label of its own, with `current().input`, or put it in an instrument's `config`";

export function asAddedText(origin: TextOrigin): TextOrigin {
  return { ...origin, assumed: `that label may be meant for the earlier text inside: ${LABEL_APART}` };
}

export function asEarlierTurn({ node, place, trust }: TextOrigin): TextOrigin {
  const assumed = `an earlier turn has no label for what it repeats: ${LABEL_APART}`;
  return { kind: "earlier-turn", node, place: `an earlier turn in ${place}`, trust, assumed };
}
