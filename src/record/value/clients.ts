// Tells an API client, a pool or the like from an instance of data that merely has function members.
import type { Property } from "./fields.js";

const CLASS = /(Client|Api|API|Sdk|SDK|Pool|Connection|Agent|Transport|Provider|Service|Logger|Model|Store)$/;
/** Members that say where or how to connect, or that mark an event emitter or a schema. */
const MEMBER = /^(_*(api_?key|(access|auth|bearer)?_?token|base_?ur[li]|endpoint|fetch)|_events|lc_kwargs|~standard)$/i;
/** An order may have a `client` too, so these count only if they hold an object or a function. */
const OBJECT_MEMBER = /^_*(\w*client|config|credentials|transport|connection|pool|socket|agent|caller)$/i;
const MAX_FUNCTIONS = 10;

/** Matters only for an instance that turns out to hold a function: without one, it is data whatever its names. */
export function looksLikeClient(className: string, fields: readonly Property[]): boolean {
  const functions = fields.filter(([, held]) => typeof held === "function").length;
  if (functions === fields.length || functions > MAX_FUNCTIONS || CLASS.test(className)) return true;
  return fields.some(([key, held]) => MEMBER.test(key) || (Object(held) === held && OBJECT_MEMBER.test(key)));
}
