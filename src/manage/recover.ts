// Closes a run whose process died, from what is on disk and nothing else.

import { randomUUID } from "node:crypto";
import { appendFileSync, constants, existsSync, writeSync } from "node:fs";
import { basename, resolve } from "node:path";
import { isOnDisk, markNewOnDisk, ReadError, type RunOnDisk, runOnDisk, withOpenFile } from "../files/index.js";
import {
  type Additions,
  CLOSING_STAGE,
  MANIFEST_FILE,
  mayBeCutFrom,
  type Plan,
  StagewireError,
  type Tags,
} from "../format/index.js";
import { everyTagOf, kindOf, RunError, readRun, runIn, type StoredRecord, tagsOf } from "../read/index.js";
import {
  addLinks,
  Chain,
  closingDraft,
  headerLine,
  type OpenFileNote,
  type OpenHeader,
  type PendingGap,
  RunFiles,
  thisWriter,
  writerState,
} from "../record/index.js";
import { codeOf, messageOf, unlessEmpty } from "../util/index.js";
import { verifyBeforeUse } from "../verify/index.js";
import { type ParsedJournal, readJournal, stateOfWriter } from "./journal.js";

/** How sure `recover` must be that a run's process has died. */
export interface RecoverOptions {
  /** Recover a run that another host or container began. Only you can know that its process is dead. */
  force?: boolean;
}

/** A run after `recover`: its head, how many records it has, and its gaps. */
export interface RecoverResult {
  dir: string;
  /** `closed`: it had a manifest already, and its chain was not changed. If it is encrypted, it is not read, and `head` is empty. */
  state: "recovered" | "closed";
  head: string;
  /** The stage records that it holds. */
  records: number;
  /** The calls that recovery declared as gaps. */
  gaps: string[];
}

/** The `code` of a `RecoverError`. */
export type RecoverErrorCode = "not-a-run" | "run-is-live" | "writer-unknown" | "run-is-damaged" | "recipients-unknown";

/** A run could not be recovered, as when its process is still alive. */
export class RecoverError extends StagewireError<RecoverErrorCode> {}

/** Closes one run, a folder or a packed one, whose process died. */
export async function recover(runDir: string, options: RecoverOptions = {}): Promise<RecoverResult> {
  const run = await runOnDisk(resolve(runDir));
  if (!isOnDisk(run.dir)) {
    const advice = "A store's folder is made with its first run, so create it beforehand on a new server";
    throw new RecoverError("not-a-run", `${run.dir} does not exist. ${advice}.`);
  }
  try {
    return await recoverRun(run, options);
  } catch (error) {
    if (error instanceof ReadError || error instanceof RunError) {
      throw damaged(run.dir, `cannot be read (${messageOf(error.cause ?? error)})`);
    }
    // Its writer, or another recovery, may have closed the run meanwhile.
    if (error instanceof RecoverError && (await isClosed(run))) return alreadyClosed(run);
    throw error;
  }
}

async function recoverRun(run: RunOnDisk, options: RecoverOptions): Promise<RecoverResult> {
  const { dir, isPacked } = run;
  // A packed run that has its manifest may still wait to be compressed.
  if (!(isPacked && existsSync(run.journal)) && (await isClosed(run))) return alreadyClosed(run);
  if (isPacked && !run.isEncrypted() && !readJournal(run.journal)) await restoreJournal(run);
  assertDead(dir, journalOf(run), options);
  return whileClaimed(run, async ({ header, notes }) => {
    run.settle();
    const { records } = run.isEncrypted() ? { records: [] } : await openUndamaged(run);
    // The kill may have come before the recorder left its marker.
    markNewOnDisk(dir, true);
    const writer = await run.resume();
    if (writer === undefined) return alreadyClosed(run);
    const gaps = undeclaredGaps(records, notes);
    const head = await close(new RunFiles(writer), header, records, gaps, notes);
    return { dir, state: "recovered", head, records: countStageCalls(records), gaps: [...gaps.keys()] };
  });
}

async function isClosed(run: RunOnDisk): Promise<boolean> {
  return run.isEncrypted() || (await kindOf(run.read())) === "closed";
}

async function alreadyClosed(run: RunOnDisk): Promise<RecoverResult> {
  if (run.isEncrypted()) return { dir: run.dir, state: "closed", head: "", records: 0, gaps: [] };
  const { manifest, records } = await readRun(run.read());
  return {
    dir: run.dir,
    state: "closed",
    head: manifest?.chain_head ?? "",
    records: countStageCalls(records),
    gaps: [],
  };
}

function countStageCalls(records: readonly StoredRecord[]): number {
  return records.filter(({ record }) => record.stage.name !== CLOSING_STAGE).length;
}

/**
 * Rebuilds a packed run's journal from its first record. A writer keeps its journal until the run closes, so a tar
 * without a journal is a copy, or the power failed.
 */
async function restoreJournal(run: RunOnDisk): Promise<void> {
  const first = (await openUndamaged(run)).records[0]?.record;
  if (first === undefined) return;
  if (run.mayLackRecipients()) {
    throw new RecoverError(
      "recipients-unknown",
      `${run.dir} has lost its journal, which said whether to encrypt it, and its store holds encrypted runs. It was left ` +
        "open and in clear. Erase it, or move its .tar file to another folder and recover it there unencrypted.",
    );
  }
  const { declared_stages, optional_stages = [] } = first.coverage;
  const header = headerLine({ run_id: first.run_id, policy: first.emission.policy, declared_stages, optional_stages });
  appendFileSync(run.journal, `\n${header}\n${JSON.stringify({ abandoned: true } satisfies OpenFileNote)}\n`);
}

function journalOf({ dir, journal }: RunOnDisk): ParsedJournal {
  const read = readJournal(journal);
  if (read) return read;
  throw new RecoverError(
    "not-a-run",
    `${dir} has neither ${MANIFEST_FILE} nor a readable ${basename(journal)}, so it is not a run that stagewire left open. ` +
      "Give one run's folder; `stagewire ls` lists the unclosed ones.",
  );
}

function assertDead(dir: string, journal: ParsedJournal, { force }: RecoverOptions): void {
  const { writer } = journal.header;
  const state = stateOfWriter(journal);
  if (state === "alive") {
    throw new RecoverError(
      "run-is-live",
      `${dir} is still being written by process ${writer.pid}, so it was left alone.`,
    );
  }
  if (state === "elsewhere" && !force) {
    throw new RecoverError(
      "writer-unknown",
      `${dir} was begun by process ${writer.pid} on ${writer.host}, which cannot be seen from here. ` +
        "If you know that it has ended, pass --force.",
    );
  }
}

/** Uses the journal as a lock: each recovery appends a claim, and only the first live claim runs `work`. */
async function whileClaimed(
  run: RunOnDisk,
  work: (journal: ParsedJournal) => Promise<RecoverResult>,
): Promise<RecoverResult> {
  const attempt = randomUUID();
  addNote(run, { recovering: thisWriter(), attempt });
  try {
    const journal = journalOf(run);
    const withdrawn = new Set(journal.notes.flatMap((note) => (note.recovering ? [] : [note.attempt])));
    const first = journal.notes.find(
      (note) => note.recovering && !withdrawn.has(note.attempt) && writerState(note.recovering) === "alive",
    );
    if (first?.attempt === attempt) return await work(journal);
    throw new RecoverError("run-is-live", `Another process is recovering ${run.dir}, so it was left alone.`);
  } catch (error) {
    addNote(run, { attempt });
    throw error;
  }
}

/** Appends to the journal, but never creates it: a missing journal means that the run has closed. */
function addNote({ journal }: RunOnDisk, note: OpenFileNote): void {
  try {
    withOpenFile(journal, constants.O_WRONLY | constants.O_APPEND, (file) =>
      writeSync(file, `\n${JSON.stringify(note)}\n`),
    );
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
  }
}

async function openUndamaged(run: RunOnDisk): ReturnType<typeof readRun> {
  const reader = run.read();
  const checked = await verifyBeforeUse(runIn(reader));
  if ("head" in checked || checked.row.result !== "FAIL") return readRun(reader);
  throw damaged(run.dir, `fails the check "${checked.row.name}" (${checked.row.detail})`);
}

function damaged(dir: string, problem: string): RecoverError {
  const advice = "`stagewire verify` lists all that is wrong with it";
  return new RecoverError("run-is-damaged", `${dir} ${problem}, and evidence is never repaired. ${advice}.`);
}

/** The calls that are known to have begun, and that no record holds or declares. */
function undeclaredGaps(records: readonly StoredRecord[], notes: readonly OpenFileNote[]): Map<string, PendingGap> {
  const declared = new Set(records.flatMap(({ record }) => record.emission.gaps.map(({ node }) => node)));
  const recorded = new Set(records.map(({ node }) => node));
  const gaps = new Map<string, PendingGap>();
  const cited = records.flatMap(({ record: { stagewire } }) => [
    stagewire?.parent,
    ...(stagewire?.edges ?? []).map(({ from }) => from),
  ]);
  for (const node of [...notes.map(({ open }) => open), ...cited]) {
    if (node === undefined || recorded.has(node)) continue;
    gaps.set(node, { node, code: "never-ended", reason: "it was still open when the process ended" });
  }
  for (const { gap: node, code, reason } of notes) {
    if (node !== undefined) gaps.set(node, { node, code, reason: String(reason) });
  }
  for (const node of declared) gaps.delete(node ?? "");
  return gaps;
}

/** The values that the journal has and no record does. A record may have one in a form that was cut since. */
function unwrittenTags(
  records: readonly StoredRecord[],
  journal: readonly { tags?: Tags }[],
): Pick<Additions, "tags" | "replaced_tags"> {
  const written = everyTagOf(records);
  const noted = journal.flatMap(({ tags }) => Object.entries(tags ?? {}));
  const last = new Map(noted);
  const latest = Object.entries(tagsOf(records));
  const lacks = (pairs: [string, string][], [name, value]: [string, string]): boolean =>
    !pairs.some((pair) => mayBeCutFrom(pair[0], name) && mayBeCutFrom(pair[1], value));
  const current = [...last].filter((tag) => lacks(latest, tag));
  const replaced = noted.filter((tag) => last.get(tag[0]) !== tag[1] && lacks(written, tag));
  return {
    tags: current.length > 0 ? Object.fromEntries(current) : undefined,
    replaced_tags: unlessEmpty(replaced.map((tag) => Object.fromEntries([tag]))),
  };
}

/** A longer list could overflow the closing record, so only the folders are named. */
const MAX_LATE_FILES = 1000;

/** The files that hold a late secret or, if the writer died before it had searched them, those that may. */
function lateFiles(records: readonly StoredRecord[], notes: readonly OpenFileNote[]): string[] | undefined {
  const late = notes.findLast((note) => note.late)?.late;
  if (late) return late.head === records.at(-1)?.digest ? late.files : undefined;
  const head = notes.findLast((note) => note.unsearched)?.unsearched;
  const suspects = records.slice(0, records.findIndex(({ digest }) => digest === head) + 1);
  const files = suspects.flatMap(({ file, record: { inputs, outputs, stagewire } }) => {
    const entries = [inputs, outputs, stagewire?.input ?? []].flat();
    const kept = entries.flatMap((entry) => [entry, entry.original, entry.content]);
    return [...kept.flatMap((each) => each?.file ?? []), file];
  });
  const named = files.length > MAX_LATE_FILES ? files.map((file) => file.replace(/\/.*/, "/")) : files;
  return unlessEmpty([...new Set(named)]);
}

async function close(
  files: RunFiles,
  header: OpenHeader,
  records: readonly StoredRecord[],
  gaps: Map<string, PendingGap>,
  notes: readonly OpenFileNote[],
): Promise<string> {
  // Only a run with no record needs a plan. Its instrument pins were never stored, so the plan has only stage names.
  const plan = (): Plan => ({
    stages: header.declared_stages.map((name) => ({
      name,
      optional: header.optional_stages.includes(name) ? "true" : undefined,
    })),
  });
  const chain = new Chain(header, files, plan);
  for (const record of records) chain.advance(record);
  const last = records.at(-1)?.record;
  if (last?.stagewire?.recovered === undefined) {
    for (const gap of gaps.values()) chain.addGap(gap);
    const instance = last?.stage.name === CLOSING_STAGE ? "2" : undefined;
    const late_secrets = lateFiles(records, notes);
    const additions = { recovered: "true", late_secrets, ...unwrittenTags(records, [header, ...notes]) } as const;
    if (records.length === 0) addLinks(header, additions);
    // The run ended when it was last seen at work, however much later it is recovered.
    const ended = Date.parse(last?.time.ended ?? header.started) || Date.now();
    chain.append({ name: CLOSING_STAGE, instance }, () => closingDraft(ended, { class: "ok" }, additions));
  }
  const { head } = chain.close({ recovered: "true" });
  await files.close();
  return head;
}
