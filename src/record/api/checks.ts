// Checks of what a caller passed. `what` names it in the message.
import { badArgument, isObjectOrFunction, misuse } from "../errors.js";

export function checkFlag(what: string, flag: unknown): boolean | undefined {
  if (flag === undefined || typeof flag === "boolean") return flag;
  throw badArgument(what, "true or false", flag);
}

export function checkFunction<Fn>(what: string, fn: Fn | undefined, wanted = "a function"): Fn | undefined {
  if (fn === undefined || typeof fn === "function") return fn;
  throw badArgument(what, wanted, fn);
}

export function checkText(what: string, text: unknown): string {
  if (typeof text === "string" && text.trim() !== "") return text.toWellFormed();
  throw badArgument(what, "a string that is not blank", text);
}

export function checkList<Item>(what: string, list: Item[] | undefined): Item[] {
  if (list === undefined || Array.isArray(list)) return list ?? [];
  throw badArgument(what, "an array", list);
}

/** A misspelt `withhold` or `secrets` would leak in silence, so an unknown option is refused. */
export function checkKeys(what: string, options: unknown, known: readonly string[]): void {
  if (!isObjectOrFunction(options) || Array.isArray(options)) throw badArgument(what, "an object", options);
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  throw misuse(`${what} has no option ${JSON.stringify(unknown)}. It takes ${known.join(", ")}.`);
}

export function checkMilliseconds(what: string, time: unknown): number {
  if (typeof time === "number" && time >= 0) return time;
  throw badArgument(what, "a number of milliseconds, 0 or more", time);
}
