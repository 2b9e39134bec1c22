import { mapBounded, type Reader } from "../../files/index.js";
import { MANIFEST_FILE } from "../../format/index.js";
import type { LedgerEntry } from "../../ledger/index.js";
import { kindOf, type RunHandle, type Store } from "../../read/index.js";
import { codeOf, compareCodePoints, counted, groupBy, messageOf } from "../../util/index.js";
import { answersOf, type Checked, totalsOf } from "../answers.js";
import { examineRun } from "../chain/run.js";
import { SOURCED, unlessSourced } from "../chain/sourced.js";
import type { CheckOptions } from "../options.js";
import { KnownNames } from "../policy/known-names.js";
import { checkLedgerRules } from "../policy/ledger-rules.js";
import { RUN_RULES } from "../policy/policy.js";
import { checkRunRules, unsettledRules } from "../policy/run-rules.js";
import { allSettled, ruleOf } from "../policy/verdict.js";
import { fail, notRun, pass, type Report, type Row, type RunAnswers, summarize, type Totals } from "../report.js";
import { examineLedger } from "./check.js";
import { checkErased, erasedRow, unfinishedRow } from "./erased.js";
import { checkSealed, deletedRow, isProven } from "./sealed.js";

/** Checks the ledger, every run that it names, and every run beside it. */
export async function verifyStore(store: Store, options: CheckOptions = {}): Promise<Report> {
  store.ledger.assumeExists();
  const { onProgress, ...runOptions } = options;
  const { policy = {} } = options;
  // The ledger first: a run that arrives meanwhile is then unsealed, not deleted.
  const ledger = await examineLedger(store, runOptions);
  const folders = new Set(await store.ids());
  const ids = [...new Set([...folders, ...ledger.entries.keys()])].sort(compareCodePoints);

  runOptions.knownNames = new KnownNames(filesOf(store, folders));
  let unopened: unknown;
  async function check(id: string): Promise<Checked[]> {
    try {
      return await checkKept(store, { id, stored: folders.has(id), ...ledger.entries.get(id) }, runOptions);
    } catch (error) {
      if (codeOf(error) !== "no-identity") throw error;
      unopened ??= error;
      return [];
    }
  }
  const members = new Map((await mapBounded(ids, check, onProgress)).flat().map((member) => [member.id, member]));
  await checkFailedAgain(store, members, runOptions);

  if (unopened) {
    // Without every run there is no verdict, but a run that cannot be opened must not hide another's damage.
    const failed = [...ledger.rows, ...[...members.values()].flatMap(({ rows }) => rows)].filter(isFail);
    if (failed.length === 0) throw unopened;
    return summarize([...failed, notRun("files", "no-identity", messageOf(unopened))]);
  }

  const ofStore = [...ledger.rows, ...unsettledRules(policy, ["draw"], "a store is no pack, so it has no draw")];
  const stored = new Set([...members.values()].flatMap(({ id, state }) => (state === "deleted" ? [] : id)));
  for (const row of checkLedgerRules(policy, ledger, { stored }))
    (members.get(row.run ?? "")?.rows ?? ofStore).push(row);

  const runs = [...members.values()].map(answersOf);
  const totals = totalsOf(runs);
  const closed = [...members.values()].filter(({ state }) => state === "sealed" || state === "unsealed");
  const obstacles = await obstaclesTo(store, closed.length, options);
  const ofRuns = [...members.values()].flatMap(({ rows }) => rows);
  const exceptions = ofRuns.filter(({ result }) => result !== "PASS");
  const rows = [
    ...ofStore,
    ...passedRows(ofRuns, runs, totals),
    ...exceptions,
    ...obstacles,
    ...unlessSourced(ofRuns, options),
  ];
  const checked =
    rows.length > 0 &&
    obstacles.length === 0 &&
    ofRuns.every(({ code }) => code !== "erasure-unfinished") &&
    ledger.rows.every(({ code }) => code !== "ledger-version") &&
    closed.every((member) => member.checked);
  return { ...summarize(rows, checked && allSettled(rows)), totals, runs };
}

function* filesOf(store: Store, ids: Iterable<string>): Generator<Reader> {
  for (const id of ids) yield store.run(id).files;
}

const isFail = ({ result }: Row): boolean => result === "FAIL";

async function checkKept(store: Store, member: Member, options: CheckOptions): Promise<Checked[]> {
  const { id } = member;
  const found = await checkMember(store, member, options);
  return found ? [{ ...found, id, rows: worthKeeping(found.rows).map((row) => ({ ...row, run: id })) }] : [];
}

/** A run that is erased or pushed away while it is read looks damaged. So a FAIL must hold on the store as it is now. */
async function checkFailedAgain(first: Store, members: Map<string, Checked>, options: CheckOptions): Promise<void> {
  for (let before: number | undefined; ; ) {
    const failed = [...members.values()].filter(({ rows }) => rows.some(isFail));
    if (failed.length === 0) return;
    const store = first.reopen();
    store.ledger.assumeExists();
    const { batches, entries } = await store.ledger.scan();
    // Only a further erasure can have disturbed the last round.
    const erasures = batches.filter(({ tombstones }) => tombstones.length > 0).length;
    if (erasures === before) return;
    before = erasures;
    const folders = new Set(await store.ids());
    const known = (await first.ledger.scan()).entries;
    await mapBounded(failed, async ({ id }) => {
      const member = { id, stored: folders.has(id), ...known.get(id), ...entries.get(id) };
      const [found] = await checkKept(store, member, options);
      if (found) members.set(id, found);
      else members.delete(id);
    });
  }
}

/** What leaves a store without a verdict, whatever its runs show. */
async function obstaclesTo(store: Store, closedRuns: number, { require = [], policy }: CheckOptions): Promise<Row[]> {
  // Else a sound run could be laid over a broken store, or a sound store over a broken run, to get a PASS.
  if ((await kindOf(store.files)) === "closed") {
    const detail = `the folder has both a ledger and a run's ${MANIFEST_FILE}, and was checked only as a store`;
    return [notRun("files", "not-evidence", detail)];
  }
  const hasGate = require.length > 0 || RUN_RULES.some((rule) => policy?.[rule]);
  if (closedRuns > 0 || !hasGate) return [];
  return [notRun("runs", "store-empty", "the store holds no closed run, so nothing shows what is required of one")];
}

interface Member extends LedgerEntry {
  id: string;
  /** The store has a folder of this name. */
  stored: boolean;
}

type Finding = Omit<Checked, "id">;

/** `undefined` for a folder that is no run. */
async function checkMember(store: Store, member: Member, options: CheckOptions): Promise<Finding | undefined> {
  const { id, stored, sealed, erased } = member;
  const run = store.run(id);
  const kind = stored ? await run.kind() : undefined;
  const listed = { head: sealed?.head ?? erased?.tombstone.head, ended: sealed?.ended ?? erased?.tombstone.ended };
  const unchecked = (state: Finding["state"], rows: Row[]): Finding => ({ state, ...listed, rows, checked: false });
  if (kind === "erased") {
    // A link to nowhere has the marker's name, but is no marker.
    const rows = await checkErased(run, id);
    if (rows) return unchecked("erased", rows);
  }
  if (erased) {
    const row = erasedRow(erased.tombstone, erased.batch.time, erased.batch.number);
    return unchecked("erased", stored ? [row, await unfinishedRow(store)] : [row]);
  }
  if (kind !== undefined && kind !== "unclosed") return checkClosed(run, member, options);
  if (sealed) return unchecked("deleted", [deletedRow(sealed, kind ? "its manifest" : "it")]);
  if (kind === undefined) return undefined;
  const wanted = options.require?.some((requirement) => requirement !== "artifacts");
  const detail = "the run has no manifest: it is still going or being pushed, or its process was killed";
  const rows = [(wanted ? fail : notRun)("closed", "run-unclosed", detail)];
  return unchecked("unclosed", [
    ...rows,
    ...(await checkRunRules(options.policy ?? {}, run, rows, options.knownNames)),
  ]);
}

async function checkClosed(handle: RunHandle, { id, sealed }: Member, options: CheckOptions): Promise<Finding> {
  const examined = await examineRun(handle, options);
  const { rows, checked, run, ended } = examined;
  if (sealed) rows.push(...checkSealed(id, sealed, examined));
  const proven = isProven(id, examined);
  if (!sealed && !proven) rows.push(notRun("sealed", "run-unsealed", "the run is in no batch yet"));
  rows.push(...(await checkRunRules(options.policy ?? {}, handle, rows, options.knownNames)));
  return { state: sealed || proven ? "sealed" : "unsealed", head: run?.head, ended, rows, checked };
}

/** The rows of one run that a store's report needs. */
function worthKeeping(rows: Row[]): Row[] {
  const unanchored = rows.find(({ code }) => code === "unanchored");
  const kept = rows.filter((row) => {
    if (row.result !== "PASS") return row.code !== "unanchored";
    return row.name === "authorship" || row.name === "originality" || row.name === SOURCED || ruleOf(row);
  });
  // It is said of each record, and is true of all or none.
  return unanchored ? [...kept, { ...unanchored, subject: undefined }] : kept;
}

/** `rows` are those that were kept of all runs. */
function passedRows(rows: Row[], runs: RunAnswers[], { worst_window: worst }: Totals): Row[] {
  const whole = (state: string, how: string): Row[] => {
    const number = runs.filter((run) => run.state === state && run.consistency === "PASS").length;
    return number > 0 ? [pass("runs", `${counted(number, `${state} run`)} ${number === 1 ? "is" : "are"} ${how}`)] : [];
  };
  const passed = rows.filter(({ result }) => result === "PASS");
  // The words of a signature's row may hold the run's own times.
  const alike = groupBy(passed, (row) =>
    row.name === "originality" ? row.name : `${row.name} ${row.detail.split(ruleOf(row) ? "\n" : ";")[0]}`,
  );
  const summed = [...alike.values()].map((group) => {
    const runs = counted(new Set(group.map(({ run }) => run)).size, "run");
    const { name, detail, run } = group[0];
    const widest = group.find((row) => row.run === worst?.run && row.window === worst?.seconds);
    if (widest) return pass(name, `${runs}, of which ${widest.run} has the worst window: ${widest.detail}`);
    return pass(name, ruleOf(group[0]) ? `${runs}: ${detail}` : `${runs}, such as ${run}: ${detail}`);
  });
  return [...whole("sealed", "whole, with the head that the ledger has"), ...whole("unsealed", "whole"), ...summed];
}
