// The strings of a value that may be chunks.
import { normalizeText, Placeholder } from "../format/index.js";
import { parseJson } from "../read/index.js";

/** How many layers of JSON within JSON are parsed. */
const MAX_LAYERS = 4;
const MAX_DEPTH = 512;
/** A chunk may hold blank lines of its own, so neighbouring parts are tried together, within these limits. */
const MAX_JOINED_PARTS = 24;
const MAX_JOINED_LENGTH = 8192;
/** A longer string is a whole file rather than a context, and only its single parts are tried. */
const MAX_CONTEXT_LENGTH = 2 ** 18;

/** The strings of a value, each under R2. */
export interface Strings {
  current: string[];
  /** Those in a conversation's earlier turns. */
  earlier: string[];
}

export function stringsOf(value: unknown): Strings {
  const found: Strings = { current: [], earlier: [] };
  function visit(item: unknown, into: string[], layer: number, depth: number): void {
    if (typeof item === "string") {
      into.push(normalizeText(item.toWellFormed()));
      if (layer < MAX_LAYERS && /^\s*["[{]/.test(item)) visit(parseJson(item), into, layer + 1, depth);
    } else if (depth < MAX_DEPTH && isContainer(item)) {
      const members = item instanceof Map || item instanceof Set ? [...item] : Object.values(item);
      const turns = Array.isArray(item) ? earlierMessages(item) : 0;
      members.forEach((member, i) => {
        visit(member, i < turns && speakerOf(member) !== "system" ? found.earlier : into, layer, depth + 1);
      });
    }
  }
  visit(value, found.current, 0, 0);
  return found;
}

function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null && !ArrayBuffer.isView(value) && !(value instanceof Placeholder);
}

const SPEAKERS = new Map([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "model"],
  ["model", "model"],
  ["ai", "model"],
  ["tool", "tool"],
]);

/** Vendors say `role`, and LangChain says `type`. Some vendors send a tool's result as the user. */
export function speakerOf(message: unknown): string | undefined {
  if (!isContainer(message)) return undefined;
  const { role, type, content, parts } = message as Record<string, unknown>;
  const isResult = (block: Record<string, unknown> | undefined): unknown =>
    block?.type === "tool_result" || block?.toolResult || block?.functionResponse;
  const blocks = content ?? parts;
  return Array.isArray(blocks) && blocks.some(isResult) ? "tool" : SPEAKERS.get((role ?? type) as string);
}

/** How many messages lie up to the model's last answer before the user's last question. */
function earlierMessages(list: readonly unknown[]): number {
  const question = list.findLastIndex((message) => speakerOf(message) === "user");
  if (question < 0) return 0;
  return list.findLastIndex((message, i) => i < question && ["model", "tool"].includes(speakerOf(message) ?? "")) + 1;
}

/** The parts of a text between blank lines, without the text itself. */
export function* partsOf(text: string): Generator<string> {
  if (!text.includes("\n")) return;
  const breaks = [...text.matchAll(/\n(?:[ \t]*\n)+/g)];
  if (breaks.length === 0) return;
  const starts = [0, ...breaks.map((found) => found.index + found[0].length)];
  const ends = [...breaks.map((found) => found.index), text.length];
  const most = text.length > MAX_CONTEXT_LENGTH ? 1 : MAX_JOINED_PARTS;
  for (const [first, start] of starts.entries()) {
    for (const [more, end] of ends.slice(first, first + most).entries()) {
      if (more > 0 && end - start > MAX_JOINED_LENGTH) break;
      const part = text.slice(start, end);
      if (part.length < text.length) yield part;
      if (part.trim() !== part) yield part.trim();
    }
  }
}
