// `show RUN STAGE --copied`: each passage of a stage call's prompts and arguments, under where it came from.
import type { CopyList, MarkedPassage, MarkedText } from "../../lineage/index.js";
import { paint, safeLine } from "../../util/index.js";
import { dim, firstLines, indent, paragraphs, problemsText, shortLine } from "./parts.js";

const COLOURS = { "externally-sourced": "yellow", "model-generated": "cyan", "operator-authored": "green" } as const;

export function copiedText(
  { texts, unseen, note, problems }: CopyList & { problems: string[] },
  full: boolean,
): string {
  // A client's argument holds the same strings as its request, and many settings.
  const prompted = new Set(texts.flatMap(({ role, text }) => (role === undefined ? [] : text)));
  const isSetting = ({ text, passages, node }: MarkedText): boolean =>
    prompted.size > 0 &&
    (prompted.has(text) ||
      passages.every(({ from }) => from.node === node || (!from.assumed && from.trust === "operator-authored")));
  const shown = texts.filter((text) => full || text.role !== undefined || !isSetting(text));
  const left = firstLines(unseen, 5, full, (why) => indent(safeLine(why)));
  return paragraphs([
    problemsText(problems, full),
    ...firstLines(shown, 100, full, (text) => markedText(text, full)),
    texts.length === 0 && "No prompt and no argument of this stage call has text to show.",
    shown.length < texts.length && dim("The arguments' other strings are in the prompt, or are settings (--full)."),
    left.length > 0 && [paint("yellow", "Text may also have come from what cannot be compared:"), ...left].join("\n"),
    note,
  ]);
}

function markedText({ input, role, member, text, passages }: MarkedText, full: boolean): string {
  const heading = role === undefined ? [input, member].filter(Boolean).join(".") : `${input}, ${role}`;
  function passageText({ start, end, from }: MarkedPassage): string {
    const trust = paint(COLOURS[from.trust] ?? "yellow", safeLine(from.trust) + (from.assumed ? " (assumed)" : ""));
    return indent(`${trust}, from ${safeLine(from.place)}\n  │ ${shortLine(text.slice(start, end), full)}`);
  }
  return [paint("bold", shortLine(heading, full)), ...firstLines(passages, 20, full, passageText)].join("\n");
}
