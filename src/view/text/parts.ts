// What the views of a run and of a stage have in common.

import type { Outcome } from "../../format/index.js";
import { duration, grouped, paint, safeLine, truncated } from "../../util/index.js";
import type { Note } from "../model/notes.js";
import type { ExchangeSummary, StageSummary } from "../model/stage.js";
import { routeText } from "../model/wording.js";

export const dim = (text: string): string => paint("dim", text);

export const indent = (text: string, prefix = "  "): string =>
  text
    .split("\n")
    .map((line) => (line === "" ? prefix.trimEnd() : prefix + line))
    .join("\n");

export const paragraphs = (parts: (string | undefined | false)[]): string => parts.filter(Boolean).join("\n\n");

/** Recorded text escaped to one line, and cut at `most` characters unless --full was given. */
export function shortLine(text: string, full: boolean, most = 200): string {
  return safeLine(full ? text : truncated(text, most));
}

/** A line for each of the first `most` items, and one that counts the rest. With --full, a line for every item. */
export function firstLines<T>(items: readonly T[], most: number, full: boolean, line: (item: T) => string): string[] {
  if (full || items.length <= most + 1) return items.map(line);
  return [...items.slice(0, most).map(line), dim(`… and ${grouped(items.length - most)} more (--full)`)];
}

export function problemsText(problems: readonly string[], full: boolean): string | undefined {
  if (problems.length === 0) return undefined;
  const heading = paint("red", "NOT EVIDENCE: this run is damaged or was altered. `stagewire verify` says more.");
  return [heading, ...firstLines(problems, 10, full, safeLine).map((line) => indent(line))].join("\n");
}

export const badge = (stage: StageSummary): string => paint(stage.badge === "RECEIPT" ? "green" : "cyan", stage.badge);

export function outcomeWord(outcome: Outcome): string {
  return outcome.class === "ok" ? "ok" : paint(outcome.class === "error" ? "red" : "yellow", outcome.class);
}

export const timeTaken = ({ started, ended }: StageSummary): string =>
  duration(Date.parse(ended) - Date.parse(started));

export function exchangeLine(exchange: ExchangeSummary, full: boolean): string {
  const { method, url, status, state, reason } = exchange;
  const trouble =
    state === "complete" ? "" : paint("yellow", `${state}${reason ? `: ${shortLine(reason, full)}` : ""}`);
  return `${safeLine(method)} ${shortLine(url, full)}${safeLine(routeText(exchange))} → ${[status, trouble].filter(Boolean).join(", ")}`;
}

export function noteLine({ kind, text }: Note, full: boolean): string {
  return `${paint("yellow", kind)}: ${shortLine(text, full, 400)}`;
}
