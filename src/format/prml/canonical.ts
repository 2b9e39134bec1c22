// PRML's canonical form: the block YAML whose SHA-256 names a manifest or a linkage record (§3.6).
import { compareCodePoints } from "../../util/index.js";

/** A `bigint` is an integer and a `number` a float, since `1` and `1.0` hash differently. */
export type PrmlValue = null | boolean | string | bigint | number | PrmlValue[] | PrmlMapping;
export type PrmlMapping = { [key: string]: PrmlValue };

export function prmlText(mapping: PrmlMapping): string {
  return `${linesOf(mapping).join("\n")}\n`;
}

function linesOf(mapping: PrmlMapping): string[] {
  return Object.keys(mapping)
    .sort(compareCodePoints)
    .flatMap((key) => {
      const value = mapping[key] as PrmlValue;
      const label = `${scalar(key)}:`;
      if (fitsOnALine(value)) return [`${label} ${scalar(value)}`];
      const below = Array.isArray(value) ? value.flatMap(itemLines) : linesOf(value as PrmlMapping).map(indented);
      return [label, ...below];
    });
}

function itemLines(item: PrmlValue): string[] {
  const lines = fitsOnALine(item) ? [scalar(item)] : linesOf(item as PrmlMapping);
  return lines.map((line, at) => (at === 0 ? `- ${line}` : indented(line)));
}

const indented = (line: string): string => `  ${line}`;

function fitsOnALine(value: PrmlValue): boolean {
  return value === null || typeof value !== "object" || Object.keys(value).length === 0;
}

function scalar(value: PrmlValue): string {
  if (typeof value === "string") return needsQuotes(value) ? `'${value.replaceAll("'", "''")}'` : value;
  if (typeof value === "number") return floatText(value);
  if (value === null || typeof value !== "object") return String(value);
  return Array.isArray(value) ? "[]" : "{}";
}

/** JavaScript's digits are already the shortest that read back, with ties to even. */
function floatText(value: number): string {
  if (Object.is(value, -0)) return "-0.0";
  const withPoint = (digits: string): string => (digits.includes(".") ? digits : `${digits}.0`);
  const [digits = "", power = ""] = value.toExponential().split("e");
  if (Number(power) >= -4 && Number(power) <= 15) return withPoint(String(value));
  return `${withPoint(digits)}e${power[0]}${power.slice(1).padStart(2, "0")}`;
}

/** What YAML 1.1 reads as a number. */
export const YAML_NUMBER =
  /^([-+]?(0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)|([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;

/** What YAML 1.1 reads as a date or a time. */
export const YAML_TIME = /^\d{4}-(\d\d-\d\d|\d\d?-\d\d?([Tt]| +)\d\d?:\d\d:\d\d(\.\d*)?( *(Z|[-+]\d\d?(:\d\d)?))?)$/;

const YAML_SYNTAX = /^([-?]( |$)|[ #,[\]{}&*!|>'"%@`]|$)|[ :]$|: | #/;
const YAML_WORD = /^(~|<<|=|[Yy]es|YES|[Nn]o|NO|[Tt]rue|TRUE|[Ff]alse|FALSE|[Oo]n|ON|[Oo]ff|OFF|[Nn]ull|NULL)$/;

export function needsQuotes(text: string): boolean {
  return [YAML_SYNTAX, YAML_WORD, YAML_NUMBER, YAML_TIME].some((pattern) => pattern.test(text));
}
