// What was asked and answered in one run of several. `DialogueRun` is the documented output of `show STORE --json`.

import { StagewireError } from "../../format/index.js";
import type { ListedRun, Store } from "../../read/index.js";
import { isRecordAltered } from "./content.js";
import { type GistPart, gistOf, undeliveredRepliesOf } from "./gist.js";
import { openToShow } from "./open.js";
import { type Trouble, troublesOf } from "./troubles.js";

export interface DialogueRun extends Pick<ListedRun, "id" | "started" | "state" | "outcome" | "tags"> {
  /** `null` if it is not known, and `notes` then says why. */
  asked: unknown;
  answered: unknown;
  /** Present where nothing marks a question, or an answer. */
  input?: unknown;
  lastResult?: unknown;
  /** Present if the answer is not what the model wrote. */
  modelWrote?: unknown;
  notes: { about: "asked" | "answered" | "modelWrote" | "run"; text: string }[];
  troubles: { node: string; kind: Trouble["kind"]; reasons: string[] }[];
  problems: string[];
}

export async function dialogueRunOf(store: Store, listed: ListedRun): Promise<DialogueRun> {
  const { id, started, state, outcome, tags, note } = listed;
  const shown: DialogueRun = {
    ...{ id, started, state, outcome, tags },
    ...{ asked: null, answered: null, notes: [], troubles: [], problems: [] },
  };
  if (state === "erased") return { ...shown, notes: [{ about: "run", text: "This run was erased." }] };
  if (state === "deleted" || state === "unreadable") return { ...shown, problems: [note ?? `The run is ${state}.`] };
  const run = await openToShow(store.run(id)).catch((error: unknown) => {
    if (!(error instanceof StagewireError)) throw error;
    shown.problems.push(error.message);
  });
  if (!run) return shown;
  shown.problems.push(...run.problems);
  if (!run.manifest) shown.notes.push({ about: "run", text: "The run has not closed." });

  function add(about: "asked" | "answered" | "modelWrote", part?: GistPart): void {
    if (part?.altered) {
      shown.problems.push(`${part.what}, in the stage ${part.stored.node}, was altered and is left out`);
      return;
    }
    const texts = part ? [part.absent, part.caveat] : ["Nothing was recorded."];
    for (const text of texts) if (text) shown.notes.push({ about, text });
    const guessed = about === "asked" ? "input" : "lastResult";
    if (part && !part.absent) shown[part.isGuess ? guessed : about] = part.value;
  }
  const { asked, answered } = await gistOf(run);
  add("asked", asked);
  add("answered", answered);
  const undelivered = await undeliveredRepliesOf(run);
  if (undelivered && !answered?.altered) add("modelWrote", undelivered);
  shown.troubles = (await troublesOf(run))
    .filter(({ stored }) => !isRecordAltered({ run, stored }))
    .map(({ stored, kind, reasons }) => ({ node: stored.node, kind, reasons }));
  return shown;
}
