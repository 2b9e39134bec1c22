import { inspect } from "node:util";
import { isDriverStage, type ReadableBlock, readableBlocks } from "../../format/index.js";
import { counted, paint, safeLine, safeText } from "../../util/index.js";
import type { ShownValue } from "../model/values.js";
import { dim, firstLines, indent } from "./parts.js";
import { tableText } from "./rows.js";

const MOST = {
  values: 12,
  lines: 60,
  attachmentLines: 8,
  characters: 6000,
  items: 50,
  depth: 64,
  indentedJson: 2 ** 20,
};

/** Formats the values of one stage. A long value that repeats an earlier one only refers to it. */
export class ValueList {
  private readonly names = new Map<string, string>();

  constructor(
    private readonly full: boolean,
    private readonly stage: string,
  ) {}

  texts(values: readonly ShownValue[]): string[] {
    // The call's own arguments and result come first, so that a shortened list still has them.
    const rank = (value: ShownValue): number =>
      value.role === "argument" || value.role === "result" ? 0 : value.form === "data" ? 1 : 2;
    const ordered = values.toSorted((a, b) => rank(a) - rank(b));
    return firstLines(ordered, MOST.values, this.full, (value) => `${title(value)}\n${this.content(value)}`);
  }

  private content(value: ShownValue): string {
    const file = safeLine(value.file ?? "");
    switch (value.form) {
      case "damaged":
        return indent(paint("red", `not shown: ${safeLine(value.reason)}`));
      case "undecodable":
        return indent(paint("yellow", `cannot be decoded (${safeLine(value.reason)}); the bytes are in ${file}`));
      case "not-kept":
        return indent(dim("the run has only its digest"));
      case "binary":
        return indent(dim(`not text; the bytes are in ${file}`));
      case "too-large":
        return indent(dim(`too large to show; the bytes are in ${file}`));
    }
    const earlier = this.names.get(value.digest);
    if (earlier !== undefined && Number(value.bytes) > 200) return indent(dim(`the same as ${safeLine(earlier)}`));
    if (value.name !== "body") this.names.set(value.digest, value.name);
    if (value.form === "data") {
      const blocks = isDriverStage(this.stage) ? readableBlocks(this.stage, value.name, value.data) : undefined;
      return blocks?.map((block) => blockText(block, this.full)).join("\n") ?? dataText(value.data, this.full);
    }
    if (isAttachment(value)) return behindBar(value.text, this.full, MOST.attachmentLines);
    const isJson = /[/+]json\b/i.test(value.mediaType);
    return behindBar(isJson ? indentedJson(value.text, this.full) : value.text, this.full);
  }
}

function blockText(block: ReadableBlock, full: boolean): string {
  if ("table" in block) return tableText(block.table, full);
  return "text" in block ? behindBar(block.text, full) : indent(dim(safeLine(block.remark)));
}

/** A text that a stage attached is usually a source document, so only its first lines are shown. */
const isAttachment = ({ role }: ShownValue): boolean => role === "value" || role === "file" || role === "parent";

function title({ name, trust, bytes, digest, mediaType, merkleRoot }: ShownValue): string {
  const facts = [counted(Number(bytes), "byte"), mediaType.replace(/;.*/, ""), `${digest.slice(0, 19)}…`];
  if (merkleRoot) facts.push(`Merkle root ${merkleRoot}`);
  return `${safeLine(name)}  ${paint("magenta", trust)}  ${dim(safeLine(facts.join(", ")))}`;
}

/** Prefixes each line of recorded text with a bar, so that none can be mistaken for the command's own output. */
export function behindBar(text: string, full: boolean, lines = MOST.lines): string {
  const kept = full ? text : text.slice(0, MOST.characters).split("\n", lines).join("\n").toWellFormed();
  const shown = indent(safeText(kept.replaceAll("\r\n", "\n").replace(/\n$/, "")), dim("│ "));
  return text.slice(kept.length).trim() === "" ? shown : `${shown}\n${dim("… shortened (--full)")}`;
}

/** With a `width` of Infinity, the result is one line, which the caller must still escape. */
export function dataText(data: unknown, full: boolean, width = 110): string {
  const text = inspect(data, {
    depth: MOST.depth,
    maxArrayLength: full ? null : MOST.items,
    maxStringLength: full ? null : MOST.characters,
    breakLength: width,
    compact: width === Infinity ? true : 3,
  });
  return width === Infinity ? text : behindBar(text, full);
}

/** Changes only white space. Parsing would also round large numbers and drop repeated keys. */
function indentedJson(json: string, full: boolean): string {
  let depth = 0;
  const lineBreak = (change: number): string => {
    depth += change;
    return `\n${"  ".repeat(Math.max(0, Math.min(depth, MOST.depth)))}`;
  };
  const start = full ? json : json.slice(0, 10 * MOST.characters);
  if (!/^\s*[[{]/.test(start) || start.length > MOST.indentedJson) return json;
  return start.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") return token + lineBreak(1);
    if (token === "}" || token === "]") return lineBreak(-1) + token;
    if (token === ",") return token + lineBreak(0);
    return token === ":" ? ": " : token.trim();
  });
}
