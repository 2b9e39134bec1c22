// The strings that a value, a stream or an HTTP body holds.
import { decodedBlob, extraProperties, Placeholder } from "../../format/index.js";
import { parseJson, parseReply } from "../../read/index.js";
import { JoinedFields } from "../../redact/index.js";
import { speakerOf } from "../strings.js";
import { MIN_STRING_LENGTH, PASSAGE_LENGTH } from "./matches.js";

export interface Leaf {
  text: string;
  /** The members that lead to it, as in `.to.0`. Empty for the value itself. */
  path: string;
  /** It lies in an assistant's or a tool's message. */
  inTurn?: boolean;
  /** It is JSON, whose own strings are leaves too. */
  isJson?: boolean;
  /** The kind of the placeholder that stands where a text may have been. */
  lost?: string;
  /** In a prompt: its message's role. */
  role?: string;
  /** In a model's answer: the tool that it is an argument for. */
  tool?: string;
}

const MAX_DEPTH = 512;
const LOST = new Set(["too-deep", "too-shared", "encode-failed", "not-recorded", "proxy", "getter"]);
const decoder = new TextDecoder();

export function leavesOf(value: unknown): Leaf[] {
  const leaves: Leaf[] = [];
  function visit(item: unknown, path: string, inTurn: boolean, depth: number): void {
    if (typeof item === "string") {
      const first = leaves.length;
      const json = /^\s*["[{]/.test(item) ? parseJson(item) : undefined;
      if (json !== undefined) visit(json, path, inTurn, depth + 1);
      const holdsTurn = inTurn || leaves.slice(first).some((leaf) => leaf.inTurn);
      leaves.push({ text: item, path, inTurn: holdsTurn, isJson: json !== undefined });
    } else if (item instanceof Placeholder || depth > MAX_DEPTH) {
      const kind = item instanceof Placeholder ? item.kind : "too-deep";
      leaves.push({ text: "", path, lost: LOST.has(kind) ? kind : undefined });
    } else if (item instanceof Uint8Array || item instanceof ArrayBuffer) {
      visit(textOf(new Uint8Array(item)), path, inTurn, depth + 1);
    } else if (item instanceof URL) {
      visit(item.href, path, inTurn, depth + 1);
    } else if (typeof item !== "object" || item === null || ArrayBuffer.isView(item)) {
      // An account's number may be held as a number.
      leaves.push({ text: Number.isInteger(item) || typeof item === "bigint" ? String(item) : "", path, inTurn });
    } else {
      const isTurn = inTurn || (!Array.isArray(item) && isAnswerOrResult(item));
      const first = leaves.length;
      for (const [key, member] of membersOf(item)) {
        // A vector has thousands of these, and none is a text.
        if (typeof member === "number" && Array.isArray(item) && !Number.isInteger(member)) continue;
        if (typeof key !== "number" && !isName(key)) visit(key, path, isTurn, depth + 1);
        visit(member, `${path}.${String(key)}`, isTurn, depth + 1);
      }
      if (leaves.length === first) leaves.push({ text: "", path });
    }
  }
  visit(value, "", false, 0);
  return leaves;
}

function membersOf(item: object): Iterable<[unknown, unknown]> {
  if (Array.isArray(item) || item instanceof Map) return item.entries();
  if (item instanceof Set) return [...item].entries();
  if (item instanceof Error) return [["message", item.message], ...Object.entries(item), ...extraProperties(item)];
  return Object.entries(decodedBlob(item) ?? item);
}

/** A member's name is the shape of a value. Any other key is part of its text. */
function isName(key: unknown): boolean {
  return typeof key === "string" && (key.length < MIN_STRING_LENGTH || /^[a-z_$][\w$-]{0,30}$/i.test(key));
}

function isAnswerOrResult(message: object): boolean {
  const speaker = speakerOf(message);
  return speaker === "model" || speaker === "tool" || /^function_call/.test(Object(message).type);
}

/** Nothing for bytes that are no text, such as an image. A NUL alone does not show that, since a page can plant one. */
function textOf(bytes: Uint8Array, isDeclaredText = false): string {
  const start = bytes.subarray(0, 1024);
  const mayBeBinary = !isDeclaredText && start.includes(0);
  const isBinary = mayBeBinary && decoder.decode(start).split("\ufffd").length - 1 > start.length / 10;
  return isBinary ? "" : decoder.decode(bytes);
}

const PIECE = /^\.\d+$|\.(content|text|delta|\w+Delta|response|arguments|partial_json|thinking|token|chunk|answer)$/;

/** Each field is joined across the items. A short piece of streamed text is no string of its own. */
export function leavesOfStream(items: unknown[]): Leaf[] {
  const isWhole = ({ text, path }: Leaf): boolean =>
    text.length >= PASSAGE_LENGTH || !PIECE.test(path) || /^\S+@\S+\.\w+$|^https?:\/\/\S+\.\S+$/.test(text);
  const joined = JoinedFields.ofEvents(items).texts();
  return [...leavesOf(items).filter(isWhole), ...joined.flatMap(leavesOf)];
}

export function leavesOfBody(body: Uint8Array, contentType = ""): Leaf[] {
  const text = textOf(body, /^text\/|json|\bxml\b/i.test(contentType));
  if (/^[\w%.[\]-]+=\S*$/.test(text)) return [...leavesOfQuery(text), { text, path: "" }];
  const whole = leavesOf(text);
  if (whole.length > 1 || !/^(data:|\{)/m.test(text)) return whole;
  const events = parseReply(body).parts.filter((part) => part !== undefined);
  const lines = (): string[] => Array.from(text.matchAll(/^data: ?(.*)/gm), ([, data = ""]) => data);
  return [...leavesOfStream(events.length > 0 ? events : lines()), ...whole];
}

export function leavesOfUrl(url: string): Leaf[] {
  return [{ text: url, path: "" }, ...leavesOfQuery(/\?([^#]*)/.exec(url)?.[1] ?? "")];
}

function leavesOfQuery(query: string): Leaf[] {
  return [...new URLSearchParams(query)].flatMap(([name, value]) => leavesOf({ [name]: value }));
}
