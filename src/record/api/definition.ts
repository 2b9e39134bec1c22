// What `stage(name, fn, options)` declared: plain data, so that a run of another copy of the package can use it.

import { badArgument, RecordError } from "../errors.js";
import { stageName } from "../names.js";
import { checkFlag, checkFunction, checkKeys, checkList, checkText } from "./checks.js";
import { checkLabel, checkTrust } from "./labels.js";
import type { Instrument, IsRefusal, LabelOptions, StageOptions, WireOptions } from "./options.js";

export type AnyFunction = (...args: unknown[]) => unknown;

export interface Definition {
  name: string;
  fn: AnyFunction;
  /** What was given to `stage`, if `fn` is its promisified version. */
  source?: AnyFunction;
  isRefusal?: IsRefusal;
  inputs: LabelOptions[];
  output: LabelOptions;
  wire: WireOptions & { snapshots: string[] };
  rederivable: boolean;
  instrument?: Instrument;
}

export const DEFINITION = Symbol.for("stagewire.1.definition");

export function defineStage(rawName: string, fn: unknown, options: StageOptions = {}): Definition {
  const name = stageName(rawName);
  const what = `stage(${JSON.stringify(name)})`;
  if (typeof fn !== "function") throw badArgument(`The second argument of ${what}`, "a function", fn);
  checkKeys(what, options, ["inputs", "output", "wire", "rederivable", "instrument", "isRefusal"]);
  const rederivable = checkFlag(`${what}: rederivable`, options.rederivable) ?? false;
  if (rederivable && options.instrument === undefined) {
    throw new RecordError(
      "unpinned-receipt",
      `${what} is rederivable but names no instrument. Give it instrument: { id, version }, or drop rederivable.`,
    );
  }
  return {
    name,
    fn: fn as AnyFunction,
    inputs: checkList(`${what}: inputs`, options.inputs).map((label, i) => checkLabel(`${what}: inputs[${i}]`, label)),
    output: checkLabel(`${what}: output`, options.output),
    wire: checkWire(`${what}: wire`, options.wire),
    rederivable,
    isRefusal: checkFunction(`${what}: isRefusal`, options.isRefusal),
    instrument:
      options.instrument === undefined ? undefined : checkInstrument(`${what}: instrument`, options.instrument),
  };
}

function checkWire(what: string, wire: WireOptions = {}): Definition["wire"] {
  checkKeys(what, wire, ["request", "response", "withhold", "snapshots"]);
  return {
    request: checkTrust(`${what}.request`, wire.request),
    response: checkTrust(`${what}.response`, wire.response),
    withhold: checkFlag(`${what}.withhold`, wire.withhold),
    snapshots: checkList(`${what}.snapshots`, wire.snapshots).map((url) => {
      const origin = URL.parse(url)?.origin ?? "null";
      if (origin === "null")
        throw badArgument(`Each of ${what}.snapshots`, 'an origin such as "http://localhost:6333"', url);
      return origin;
    }),
  };
}

const MOVING_VERSION =
  /^(latest|current|newest|stable|next|nightly|main|master|head|trunk|dev|unknown|\*|[~^><].*|.*[:@-]latest)$/i;

function checkInstrument(what: string, instrument: Instrument): Instrument {
  checkKeys(what, instrument, ["id", "version", "kind", "config"]);
  const version = checkText(`${what}.version`, instrument.version);
  if (MOVING_VERSION.test(version.trim()))
    throw badArgument(`${what}.version`, "exact, not a moving name or a range", version);
  const kind = instrument.kind === undefined ? undefined : checkText(`${what}.kind`, instrument.kind);
  return { id: checkText(`${what}.id`, instrument.id), version, kind, config: instrument.config };
}

export function storedDefinition(fn: unknown): Definition | undefined {
  return typeof fn === "function" && Object.hasOwn(fn, DEFINITION) ? Reflect.get(fn, DEFINITION) : undefined;
}
