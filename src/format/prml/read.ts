// Parses JSON or YAML as PRML data (§3.1). Anything that two parsers could read differently is refused.

import type { ParsedNode, Scalar } from "yaml";
import { messageOf, quoted } from "../../util/index.js";
import { StagewireError } from "../errors.js";
import { needsQuotes, type PrmlValue, YAML_NUMBER, YAML_TIME } from "./canonical.js";

/** The `code` of a `PrmlError`. */
export type PrmlErrorCode =
  "bad-manifest" | "bad-amendment" | "bad-observed" | "not-locked" | "manifest-changed" | "dataset-mismatch";

/** A PRML manifest is not valid, is not locked, or does not match its lock or its data set. */
export class PrmlError extends StagewireError<PrmlErrorCode> {}

/** The longest manifest that is read. */
export const MAX_PRML_BYTES = 2 ** 20;
const MOST_LEVELS = 100;
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;
/** What YAML 1.2 reads as a number, and YAML 1.1 may not. */
const OTHER_NUMBER = /^(0o[0-7]+|[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?)$/;
const NOT_PORTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\uFEFF\uFFFE\uFFFF\u{10FFFF}]/u;
const TAG_PREFIX = "tag:yaml.org,2002:";

/** `canonical` is PRML's canonical form. There `1e5` is a string, since the number is spelt `100000.0`. */
type PrmlSyntax = "json" | "yaml" | "canonical";

export interface PrmlDocument {
  value: PrmlValue;
  /** An error that names the line of the member at `path`, such as `.dataset.hash`, or of the nearest above it. */
  errorAt(path: string, problem: string): PrmlError;
}

export async function readPrml(source: string, name: string, syntax: PrmlSyntax): Promise<PrmlDocument> {
  const { isAlias, isMap, isSeq, LineCounter, parseDocument } = await import("yaml");
  const text = source.replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const offsets = new Map<string, number>();
  const errorNear = (offset: number, problem: string): PrmlError =>
    new PrmlError("bad-manifest", `${name}, line ${lineCounter.linePos(offset).line}: ${problem}.`);

  // The failsafe schema leaves each scalar as text, so that its spelling can be judged.
  const document = parseDocument(text, { schema: "failsafe", uniqueKeys: false, prettyErrors: false, lineCounter });
  const flaw = syntax === "json" ? jsonFlaw(text) : undefined;
  if (flaw) throw errorNear(flaw.offset, `this is not JSON (${flaw.message}). Correct it, or name the file .yaml`);
  const [error] = document.errors;
  if (error) {
    const fix =
      error.code === "MULTIPLE_DOCS"
        ? "Keep one manifest in a file"
        : "Put text such as '>=' in quotes, and indent with spaces";
    throw errorNear(error.pos[0], `this is not one YAML document (${error.message.split(";")[0]}). ${fix}`);
  }

  function convert(node: ParsedNode | null, path: string, level: number): PrmlValue {
    if (node === null) return null;
    function refuse(problem: string): never {
      throw errorNear(node?.range[0] ?? 0, `${path.slice(1) || "the manifest"} ${problem}`);
    }
    if (isAlias(node) || node.anchor) refuse("has an anchor or an alias. Write the value out in each place");
    if (!isMap(node) && !isSeq(node)) return scalarOf(node, syntax, refuse);
    if (node.tag) refuse("has a tag. Remove it");
    if (level > MOST_LEVELS) refuse(`nests deeper than ${MOST_LEVELS} levels. Flatten it`);
    if (isSeq(node)) {
      if (node.items.some(isSeq)) refuse("has a list directly in a list. Put the inner one under a key");
      return node.items.map((item, at) => convert(item, `${path}[${at}]`, level + 1));
    }
    const members = new Map<string, PrmlValue>();
    for (const pair of node.items) {
      const key = convert(pair.key, path, level + 1);
      const offset = (pair.key ?? node).range[0];
      if (typeof key !== "string") throw errorNear(offset, "a key is not a string. Put it in quotes");
      if (members.has(key)) throw errorNear(offset, `the key ${quoted(key)} is repeated. Keep one`);
      offsets.set(`${path}.${key}`, offset);
      members.set(key, convert(pair.value, `${path}.${key}`, level + 1));
    }
    return Object.fromEntries(members);
  }

  const offsetOf = (path: string): number => offsets.get(path) ?? offsets.get(path.replace(/\.[^.]*$/, "")) ?? 0;
  return { value: convert(document.contents, "", 1), errorAt: (path, problem) => errorNear(offsetOf(path), problem) };
}

function jsonFlaw(text: string): { offset: number; message: string } | undefined {
  try {
    return void JSON.parse(text);
  } catch (error) {
    const message = messageOf(error);
    return { offset: Number(/position (\d+)/.exec(message)?.[1] ?? 0), message };
  }
}

type Refuse = (problem: string) => never;

function scalarOf({ source: text, tag, type }: Scalar.Parsed, syntax: PrmlSyntax, refuse: Refuse): PrmlValue {
  if (tag === `${TAG_PREFIX}int` || tag === `${TAG_PREFIX}float`) {
    const number = numberOf(text, refuse);
    if (tag.endsWith("float")) return finite(Number(text), refuse);
    return typeof number === "bigint" ? number : refuse("is tagged !!int, but is not an integer. Remove the tag");
  }
  if (tag !== undefined && tag !== `${TAG_PREFIX}str`) {
    refuse(`has the tag ${tag.replace(TAG_PREFIX, "!!")}. Only !!str, !!int and !!float are allowed`);
  }
  if (tag !== undefined || type !== "PLAIN" || (syntax === "canonical" && !needsQuotes(text)))
    return portableText(text, refuse);
  if (/^(~|[Nn]ull|NULL|)$/.test(text)) return null;
  if (/^([Tt]rue|TRUE|[Ff]alse|FALSE)$/.test(text)) return text.toLowerCase() === "true";
  if (YAML_TIME.test(text)) refuse(`is a date or time without quotes. Write '${text}'`);
  return YAML_NUMBER.test(text) || OTHER_NUMBER.test(text) ? numberOf(text, refuse) : portableText(text, refuse);
}

function numberOf(text: string, refuse: Refuse): bigint | number {
  if (/^[-+]?\.(inf|nan)$/i.test(text)) return finite(Number.NaN, refuse);
  if (!JSON_NUMBER.test(text)) {
    refuse(
      `is ${text.slice(0, 100)}, which YAML readers take differently. Spell a number as JSON does, or put text in quotes`,
    );
  }
  return /[.eE]/.test(text) ? finite(Number(text), refuse) : BigInt(text);
}

function finite(number: number, refuse: Refuse): number {
  return Number.isFinite(number) ? number : refuse("is not a finite number. Give one, or put text in quotes");
}

function portableText(text: string, refuse: Refuse): string {
  const point = NOT_PORTABLE.exec(text)?.[0].codePointAt(0);
  if (point === 10) refuse("holds a line break. Write it on one line, or fold it with >-");
  if (point !== undefined) {
    const name = `U+${point.toString(16).toUpperCase().padStart(4, "0")}`;
    refuse(`holds the control or non-portable character ${name}. Remove it`);
  }
  return text === text.normalize()
    ? text
    : refuse("is not in Unicode NFC. Type its accented letters as single characters");
}
