// Small validators that compose. They allocate nothing unless a value is wrong.

import { isPlainObject, listed, quoted } from "../util/index.js";
import { isDigest } from "./digest.js";
import type { Fault, FaultCode } from "./fault.js";

/** The place at which a value does not have its shape. */
export interface Misfit {
  /** Keys and list positions, outermost first. */
  path: (string | number)[];
  wanted: string;
  found: unknown;
  code?: FaultCode;
  /** Set if the path ends in a member that `closedObject` does not know: the names that it does know. */
  allowed?: string[];
}

/** Gives the first misfit, and adds to `unexamined` the members that it has no rule for. Absent is `undefined`. */
export type Shape = (value: unknown, unexamined: Set<string>) => Misfit | undefined;

export function faultOf(shape: Shape, value: unknown, unexamined: Set<string>): Fault | undefined {
  const misfit = shape(value, unexamined);
  if (!misfit) return undefined;
  const code = misfit.code ?? (misfit.found === undefined ? "missing-member" : "bad-member");
  return { code, detail: describeMisfit(misfit) };
}

/** Such as `.inputs[2].name`. */
export function misfitPath({ path }: Misfit): string {
  return path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`)).join("");
}

export function describeMisfit(misfit: Misfit): string {
  const path = misfitPath(misfit).replace(/^\./, "") || "the file";
  if (misfit.allowed) return `it has the unknown member ${quoted(path)}; the members are ${misfit.allowed.join(", ")}`;
  return `${path} is ${describe(misfit.found)}; it must be ${misfit.wanted}`;
}

function describe(value: unknown): string {
  if (value === undefined) return "absent";
  if (typeof value === "string") return quoted(value);
  if (Array.isArray(value)) return value.length === 0 ? "an empty list" : "a list";
  return isObject(value) ? "an object" : String(value);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function satisfying(wanted: string, test: (value: unknown) => boolean): Shape {
  return (found) => (test(found) ? undefined : { path: [], wanted, found });
}

export function matching(wanted: string, pattern: RegExp): Shape {
  return (found) => (typeof found === "string" && pattern.test(found) ? undefined : { path: [], wanted, found });
}

export function oneOf(...values: readonly string[]): Shape {
  const wanted = values.length === 1 ? listed(values) : `one of ${listed(values, values.length)}`;
  return (found) => (values.includes(found as string) ? undefined : { path: [], wanted, found });
}

export const text: Shape = (found) => (typeof found === "string" ? undefined : { path: [], wanted: "a string", found });
export const anything = satisfying("present", (value) => value !== undefined);
export const named = matching("a string that is not blank", /\S/);
export const decimal = matching("a whole number as a decimal string", /^(0|[1-9]\d{0,15})$/);
export const digestForm = satisfying('"sha256:" and 64 lowercase hex digits', isDigest);
export const flag = oneOf("true", "false");

/** Base64 in its one padded spelling, of a number of bytes that `fits` accepts. */
export function base64Of(wanted: string, fits: (bytes: number) => boolean): Shape {
  return satisfying(`${wanted} in padded base64`, (value) => {
    if (typeof value !== "string" || value.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(value)) return false;
    const bytes = atob(value);
    return btoa(bytes) === value && fits(bytes.length);
  });
}

export function optional(shape: Shape): Shape {
  return (value, unexamined) => (value === undefined ? undefined : shape(value, unexamined));
}

export function nullable(shape: Shape): Shape {
  return (value, unexamined) => (value === null ? undefined : shape(value, unexamined));
}

/** Gives any misfit inside `shape` a reason of its own. */
export function because(code: FaultCode, shape: Shape): Shape {
  return (value, unexamined) => {
    const misfit = shape(value, unexamined);
    return misfit && { code, ...misfit };
  };
}

export function listOf(item: Shape): Shape {
  return (found, unexamined) => {
    if (!Array.isArray(found)) return { path: [], wanted: "a list", found };
    for (let i = 0; i < found.length; i++) {
      const misfit = item(found[i], unexamined);
      if (misfit) return under(i, misfit);
    }
    return undefined;
  };
}

/** `prefix` goes before the name of a member that has no rule. Without it, such members are the writer's own. */
export function object(prefix: string | undefined, members: Record<string, Shape>): Shape {
  const mayLack = (shape: Shape): boolean => shape(undefined, new Set()) === undefined;
  const rules = new Map(Object.entries(members).map(([key, shape]) => [key, { shape, needed: !mayLack(shape) }]));
  const needed = [...rules].filter(([, rule]) => rule.needed).map(([key]) => key);
  return (found, unexamined) => {
    if (!isObject(found)) return { path: [], wanted: "an object", found };
    let present = 0;
    for (const key in found) {
      const rule = rules.get(key);
      if (rule === undefined) {
        if (prefix !== undefined) unexamined.add(prefix + key);
        continue;
      }
      const misfit = rule.shape(found[key], unexamined);
      if (misfit) return under(key, misfit);
      if (rule.needed) present++;
    }
    if (present === needed.length) return undefined;
    const absent = needed.find((key) => !Object.hasOwn(found, key)) as string;
    return under(absent, members[absent]?.(undefined, unexamined) as Misfit);
  };
}

/** An object with any keys. `shapeOf` gives the shape of the value under each. */
export function mapOf(shapeOf: (key: string) => Shape): Shape {
  return (found, unexamined) => {
    if (!isPlainObject(found)) return { path: [], wanted: "an object", found };
    for (const [key, value] of Object.entries(found)) {
      const misfit = shapeOf(key)(value, unexamined);
      if (misfit) return under(key, misfit);
    }
    return undefined;
  };
}

/** An object that may have no other members, for files in which a misspelt name must not be passed over. */
export function closedObject(members: Record<string, Shape>): Shape {
  const unknown: Shape = (found) => ({ path: [], wanted: "absent", found, allowed: Object.keys(members) });
  const checkPresent = mapOf((key) => (Object.hasOwn(members, key) ? (members[key] as Shape) : unknown));
  const checkRequired = object(undefined, members);
  return (found, unexamined) => checkPresent(found, unexamined) ?? checkRequired(found, unexamined);
}

function under(step: string | number, misfit: Misfit): Misfit {
  return { ...misfit, path: [step, ...misfit.path] };
}
