// The values of a driver's stage as a person would read them. A value of any other shape gives `undefined`.
import { counted, isPlainObject } from "../util/index.js";
import type { DriverStage } from "./layout.js";

export interface RowTable {
  columns: string[];
  /** `null` is SQL's NULL. */
  rows: (string | null)[][];
}

/** A text, a table, or a remark that is not the server's own, such as a count of rows. */
export type ReadableBlock = { text: string } | { table: RowTable } | { remark: string };

/** What was asked, on one line: the statement, the command, or an MCP call's name and arguments. */
export function requestText(stage: DriverStage, instrumentId: string, [first]: readonly unknown[]): string | undefined {
  if (stage === "stagewire.sql") return typeof first === "string" ? first.replace(/\s+/g, " ").trim() : undefined;
  if (stage === "stagewire.redis") return Array.isArray(first) ? commandText(first) : undefined;
  if (!isPlainObject(first)) return instrumentId;
  const { _meta, ...params } = first;
  return `${instrumentId} ${jsonText(params.name === instrumentId ? (params.arguments ?? {}) : params)}`;
}

/** What came back, on one line. */
export function replyText(stage: DriverStage, result: unknown): string | undefined {
  const { map, set = result } = Object(result);
  if (stage === "stagewire.redis" && Array.isArray(map)) return counted(map.length / 2, "field");
  if (stage === "stagewire.redis" && Array.isArray(set)) return counted(set.length, "item");
  const blocks = readableBlocks(stage, "result", result) ?? [];
  const remarks = blocks.flatMap((block) => ("remark" in block ? block.remark : []));
  const texts = remarks.length > 0 ? remarks : blocks.flatMap((block) => ("text" in block ? block.text : []));
  return texts.join("; ").replace(/\s+/g, " ") || undefined;
}

/** `name` is that of an input or an output of the stage. */
export function readableBlocks(stage: DriverStage, name: string, value: unknown): ReadableBlock[] | undefined {
  if (stage === "stagewire.mcp") return name === "result" ? toolResult(value) : undefined;
  if (stage === "stagewire.redis") {
    if (name === "result") return [{ text: replyLines(value, 0).join("\n") }];
    return Array.isArray(value) ? [{ text: commandText(value) }] : undefined;
  }
  if (name === "result") return isPlainObject(value) ? resultSets(value) : undefined;
  if (!Array.isArray(value) || !value.every(isPlainObject)) return undefined;
  if (name === "parameters") {
    const rows = value.map(({ name, value }, at) => [`$${at + 1}`, cell(name ?? ""), cell(value)]);
    return [{ table: { columns: ["parameter", "column", "value"], rows } }];
  }
  return [{ table: tableOf([...new Set(value.flatMap(Object.keys))], value) }];
}

function resultSets(result: Record<string, unknown>): ReadableBlock[] | undefined {
  if (result.error !== undefined) return undefined;
  const sets = Array.isArray(result.results) ? result.results : [result];
  return sets.filter(isPlainObject).flatMap(({ columns, rows, more, command }): ReadableBlock[] => {
    if (!Array.isArray(columns) || !Array.isArray(rows)) return [{ remark: String(command ?? "no result") }];
    const count = rows.length + Number(more ?? 0);
    const remark = `${counted(count, "row")}${more ? `, the last ${more} in “rest”` : ""}`;
    // A column whose name is taken is stored with its position.
    const keys = columns.map((column, at) => {
      const numbered = `${column?.name}#${at + 1}`;
      return Object.hasOwn(Object(rows[0]), numbered) ? numbered : String(column?.name);
    });
    return [{ table: tableOf(keys, rows) }, { remark }];
  });
}

function tableOf(columns: string[], rows: readonly Record<string, unknown>[]): RowTable {
  return { columns, rows: rows.map((row) => columns.map((key) => cell(row?.[key]))) };
}

const hex = (byte: number): string => byte.toString(16).padStart(2, "0");

function cell(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  if (value instanceof Uint8Array) return `\\x${Array.from(value, hex).join("")}`;
  return typeof value === "string" ? value : jsonText(value);
}

function jsonText(value: unknown): string {
  return JSON.stringify(value, (_, held) => (typeof held === "bigint" ? String(held) : held));
}

/** As one would type it into redis-cli. */
function commandText(words: readonly unknown[]): string {
  return words
    .map((word) => (isPlainObject(word) ? word.value : word))
    .map((word) => (typeof word === "string" && /^[^\s"'\\]+$/.test(word) ? word : quotedBulk(word)))
    .join(" ");
}

function quotedBulk(value: unknown): string {
  if (!(value instanceof Uint8Array)) return jsonText(value);
  const escaped = (byte: number): string =>
    byte < 0x20 || byte > 0x7e || byte === 0x22 || byte === 0x5c ? `\\x${hex(byte)}` : String.fromCharCode(byte);
  return `"${Array.from(value, escaped).join("")}"`;
}

const MAX_DEPTH = 32;

/** As redis-cli prints it. */
function replyLines(reply: unknown, depth: number): string[] {
  if (reply === null) return ["(nil)"];
  if (["number", "bigint"].includes(typeof reply)) return [`(integer) ${reply}`];
  if (depth > MAX_DEPTH) return ["…"];
  const under = (label: string, value: unknown): string[] =>
    replyLines(value, depth + 1).map((line, at) => (at === 0 ? label : " ".repeat(Math.min(label.length, 40))) + line);
  if (Array.isArray(reply))
    return reply.length === 0 ? ["(empty)"] : reply.flatMap((item, at) => under(`${at + 1}) `, item));
  if (!isPlainObject(reply)) return [quotedBulk(reply)];
  const { map, set, status, error, double, big, bulk, verbatim, value } = reply;
  if (Array.isArray(map) && map.length > 0)
    return map.flatMap((key, at) => (at % 2 === 0 ? under(`${replyLines(key, depth + 1)} => `, map[at + 1]) : []));
  if (error !== undefined) return [`(error) ${error}`];
  const word = status ?? double ?? big;
  return word === undefined ? replyLines(map ?? set ?? bulk ?? verbatim ?? value ?? null, depth + 1) : [String(word)];
}

/** A tool's text blocks. Whatever else its result holds follows as JSON. */
function toolResult(result: unknown): ReadableBlock[] | undefined {
  if (!isPlainObject(result) || !Array.isArray(result.content)) return undefined;
  const { content, isError, ...rest } = result;
  const texts = content.map((block) => (block?.type === "text" ? String(block.text) : jsonText(block)));
  return [...texts, ...(Object.keys(rest).length > 0 ? [jsonText(rest)] : [])].map((text) => ({ text }));
}
