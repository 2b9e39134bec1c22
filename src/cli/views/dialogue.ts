// `show STORE`: what was asked and answered in each run that passes the filters, oldest first.
import { listRuns } from "../../catalog/index.js";
import type { Filters, Store, Unsearched } from "../../read/index.js";
import { counted } from "../../util/index.js";
import { type DialogueRun, dialogueRunOf, dialogueRunText, nearestJson } from "../../view/index.js";
import type { ExitCode } from "../command.js";
import { print, printJson, withProgress } from "../terminal.js";
import { unsearchedLines } from "./sections.js";

export async function showDialogue(
  location: string,
  store: Store,
  filters: Filters,
  { json = false, full = false }: { json?: boolean; full?: boolean },
): Promise<ExitCode> {
  const unsearched: Unsearched[] = [];
  const options = { ...filters, onUnsearched: (run: Unsearched) => unsearched.push(run) };
  const listed = await withProgress("Reading runs", (onProgress) => listRuns(location, { ...options, onProgress }));
  const runs: DialogueRun[] = [];
  let code: ExitCode = 0;
  for (const each of listed) {
    const run = await dialogueRunOf(store, each);
    if (run.problems.length > 0) code = 1;
    if (json) runs.push(run);
    else print(`${dialogueRunText(run, full)}\n`);
  }
  if (json) printJson(nearestJson({ runs, unsearched }));
  else
    print([listed.length > 0 ? counted(listed.length, "run") : "No runs.", ...unsearchedLines(unsearched)].join("\n"));
  return code;
}
