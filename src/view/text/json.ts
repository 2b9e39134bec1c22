import { LIMITS, Placeholder } from "../../format/index.js";

/** Decoded values as the nearest plain JSON. This loses some distinctions; the value's file has them all. */
export function nearestJson(value: unknown, depth = 0): unknown {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
  if (typeof value !== "object" || value === null) return value;
  // A large integer of a model call, which prints with all its digits.
  if (Reflect.get(JSON, "isRawJSON")?.(value)) return value;
  if (depth > LIMITS.jsonDepth) return { $placeholder: "too-deep" };
  const inner = (part: unknown): unknown => nearestJson(part, depth + 1);
  if (value instanceof Placeholder) return { $placeholder: value.kind, name: value.name };
  if (value instanceof Date || value instanceof URL) return value.toJSON();
  if (value instanceof RegExp) return String(value);
  if (value instanceof Uint8Array) return { $bytes: Buffer.from(value).toString("base64") };
  if (value instanceof ArrayBuffer) return inner(new Uint8Array(value));
  if (value instanceof DataView) return inner(value.buffer);
  if (Symbol.iterator in value) return Array.from(value as Iterable<unknown>, inner);
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, inner(part)]));
}
