import { paint, safeLine } from "../../util/index.js";
import type { DialogueRun } from "../model/dialogue.js";
import { TROUBLE_PHRASES } from "../model/troubles.js";
import { sentence } from "../model/wording.js";
import { dim, firstLines, indent, problemsText, shortLine } from "./parts.js";
import { behindBar, dataText } from "./value.js";

export function dialogueRunText(run: DialogueRun, full: boolean): string {
  const tags = Object.entries(run.tags).map(([name, value]) => `${name}=${value}`);
  const started = run.started?.replace(/\.\d+Z$/, "Z") ?? "";
  const heading = [paint("bold", safeLine(started)), safeLine(run.id), dim(safeLine(tags.join(" ")))];
  const notes = (wanted: string): string[] =>
    run.notes
      .filter(({ about }) => about === wanted)
      .map(({ text }) => paint("yellow", shortLine(sentence(text), full)));
  function side(title: string, value: unknown, about: string): string[] {
    const text = value == null ? [] : [behindBar(typeof value === "string" ? value : dataText(value, full), full)];
    const lines = [...text, ...notes(about)];
    return lines.length > 0 ? [dim(title), ...lines.map((line) => indent(line))] : [];
  }
  const lines = [
    problemsText(run.problems, full),
    ...notes("run"),
    ...side("input" in run ? "input" : "asked", run.asked ?? run.input, "asked"),
    ...side("lastResult" in run ? "last result" : "answered", run.answered ?? run.lastResult, "answered"),
    ...side("the model wrote something else", run.modelWrote, "modelWrote"),
    ...firstLines(run.troubles, 5, full, ({ node, kind, reasons: [cause = ""] }) => {
      const what = paint(kind === "failed" ? "red" : "yellow", `${safeLine(node)} ${TROUBLE_PHRASES[kind]}`);
      return `${what}: ${shortLine(cause.split("\n")[0] ?? "", full)}`;
    }),
  ];
  return [heading.join("  ").trim(), ...lines.flatMap((line) => (line ? [indent(line)] : []))].join("\n");
}
