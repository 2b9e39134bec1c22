// A run's prompts and arguments, divided into passages, for `show --copied`, the page and `stagewire/read`.
import type { Reader } from "../../files/index.js";
import type { Span } from "../../format/index.js";
import { locateRun, RunError, readRunAt, type StoredRecord } from "../../read/index.js";
import { listed, quoted } from "../../util/index.js";
import type { TextOrigin } from "./classes.js";
import { ONLY_COPIES, type TracedLeaf, type TracedPlace, traceCopies } from "./origins.js";

/** Where the text of prompts and arguments came from. Only copied text is seen, and a paraphrase is not. */
export interface CopyList {
  /** In the order in which they were seen. */
  texts: MarkedText[];
  /** What could not be compared, such as a withheld result. Text may have come from there. */
  unseen: string[];
  /** Says that only copied text is seen. Show it with the result. */
  note: string;
}

/** One message of a prompt, or one string of an argument. */
export interface MarkedText {
  /** The stage call that was given the argument, or sent the prompt. */
  node: string;
  /** The name of the record's input that holds it, such as `arg0` or `http-1.request`. */
  input: string;
  /** For a message: `system`, `user`, `assistant` or `tool`. */
  role?: string;
  /** For a string inside an argument: its member, such as `to` or `items.0.name`. */
  member?: string;
  /** The whole message or string. */
  text: string;
  /** In order. Only white space, punctuation or part of a word lies between them. */
  passages: MarkedPassage[];
}

/** A part of a text, with the place where it was first seen. `start` and `end` are string indices. */
export interface MarkedPassage extends Span {
  /** Where it was first seen, which may be this very prompt or argument. */
  from: TextOrigin;
}

/** With `only`, the texts of that stage call, and what was unseen before them. */
export function copyListOf(places: TracedPlace[], only?: StoredRecord): CopyList {
  const isListed = ({ calls, origin, isPrompt }: TracedPlace): boolean =>
    calls[0] === (only ?? calls[0]) && (isPrompt === true || origin.kind === "argument");
  const texts = places
    .filter(isListed)
    .flatMap(({ origin, input, isPrompt, leaves }) =>
      leaves
        .filter(({ text, role, isJson }) => text.trim() !== "" && (isPrompt ? role !== undefined : !isJson))
        .map((leaf) => markedLeaf(origin.node ?? "", input?.name ?? "prompt", leaf)),
    );
  const before = places.slice(0, places.findLastIndex(isListed) + 1);
  const unseen = before.flatMap(({ origin, unseen }) => (unseen ? `${origin.place}, since ${unseen}` : []));
  return { texts, unseen, note: `${ONLY_COPIES}.` };
}

function markedLeaf(node: string, input: string, { text, role, path, passages }: TracedLeaf): MarkedText {
  const marked: MarkedPassage[] = [];
  for (const { start, end, origin } of passages) {
    const last = marked.at(-1);
    if (last?.from === origin) last.end = end;
    else if (end > start) marked.push({ start, end, from: origin });
  }
  const place: Pick<MarkedText, "node" | "input" | "role" | "member"> = { node, input };
  if (role !== undefined) place.role = role;
  if (path !== "") place.member = path.slice(1);
  return Object.assign(place, { text, passages: marked });
}

/**
 * Marks each passage of a run's prompts and arguments with the place where it was first seen. With `node`, such as
 * `generate` or `tool#2`, it gives those of that stage call. Only copied text is seen, and a paraphrase is not.
 *
 * The run's input is seen first, and then the configs of the declared stages. Arguments are seen when a call starts,
 * and a result when it ends. A stream counts from its start, but yields to a source that had the same text while it
 * was open. A short string does not count inside an older passage, such as a system prompt that is sent again.
 *
 * The default labels of `stageModel` and `stageTools` do not make a class assumed. In a run of 0.2.0 or before, an
 * unlabelled input that was also the first stage's argument has that argument's class.
 */
export async function listCopies(run: string | Blob | Reader, node?: string): Promise<CopyList> {
  const stored = await readRunAt(await locateRun(run));
  const { id, records, problems } = stored;
  const places = await traceCopies(stored);
  const problem = problems[0] ?? places.find(({ damage }) => damage)?.damage;
  if (problem)
    throw new RunError("altered-run", `The run ${id} was altered: ${problem}. \`stagewire verify\` says more.`);
  const only = records.find((each) => each.node === node);
  if (node !== undefined && !only) {
    const nodes = listed(records.map((each) => each.node));
    throw new RangeError(`The run ${id} has no stage call ${quoted(node)}. It has ${nodes}.`);
  }
  return copyListOf(places, only);
}
