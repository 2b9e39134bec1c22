// Small validators that compose. They allocate nothing unless a value is wrong.

import { listed, quoted } from "../util/index.js";
import { isDigest } from "./digest.js";
import type { Fault, FaultCode } from "./fault.js";

export interface Misfit {
  path: string;
  wanted: string;
  found: unknown;
  code?: FaultCode;
}

/** Gives the first misfit, and adds to `unexamined` the members that it has no rule for. Absent is `undefined`. */
export type Shape = (value: unknown, unexamined: Set<string>) => Misfit | undefined;

export function faultOf(shape: Shape, value: unknown, unexamined: Set<string>): Fault | undefined {
  const misfit = shape(value, unexamined);
  if (!misfit) return undefined;
  const code = misfit.code ?? (misfit.found === undefined ? "missing-member" : "bad-member");
  return { code, detail: describeMisfit(misfit) };
}

export function describeMisfit({ path, wanted, found }: Misfit): string {
  return `${path.replace(/^\./, "") || "the file"} is ${describe(found)}; it must be ${wanted}`;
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
  return (found) => (test(found) ? undefined : { path: "", wanted, found });
}

export function matching(wanted: string, pattern: RegExp): Shape {
  return (found) => (typeof found === "string" && pattern.test(found) ? undefined : { path: "", wanted, found });
}

export function oneOf(...values: readonly string[]): Shape {
  const wanted = values.length === 1 ? listed(values) : `one of ${listed(values, values.length)}`;
  return (found) => (values.includes(found as string) ? undefined : { path: "", wanted, found });
}

export const text: Shape = (found) => (typeof found === "string" ? undefined : { path: "", wanted: "a string", found });
export const anything = satisfying("present", (value) => value !== undefined);
export const named = matching("a string that is not blank", /\S/);
export const decimal = matching("a whole number as a decimal string", /^(0|[1-9]\d{0,15})$/);
export const digestForm = satisfying('"sha256:" and 64 lowercase hex digits', isDigest);
export const flag = oneOf("true", "false");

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
    if (!Array.isArray(found)) return { path: "", wanted: "a list", found };
    for (let i = 0; i < found.length; i++) {
      const misfit = item(found[i], unexamined);
      if (misfit) return { ...misfit, path: `[${i}]${misfit.path}` };
    }
    return undefined;
  };
}

/** `prefix` goes before the name of a member that has no rule. Without it, such members are the writer's own. */
export function object(prefix: string | undefined, members: Record<string, Shape>): Shape {
  const mayLack = (shape: Shape): boolean => shape(undefined, new Set()) === undefined;
  const rules = new Map(Object.entries(members).map(([key, shape]) => [key, { shape, needed: !mayLack(shape) }]));
  const needed = [...rules].filter(([, rule]) => rule.needed).map(([key]) => key);
  const under = (key: string, misfit: Misfit): Misfit => ({ ...misfit, path: `.${key}${misfit.path}` });
  return (found, unexamined) => {
    if (!isObject(found)) return { path: "", wanted: "an object", found };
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
