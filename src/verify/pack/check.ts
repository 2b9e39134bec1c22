import { type Reader, readOnly, withoutLitter } from "../../files/index.js";
import type { LedgerEntry } from "../../ledger/index.js";
import {
  CITED_FOLDER,
  citedRun,
  GUIDE_FILE,
  ownRun,
  PACK_FILE,
  type PackMember,
  type PackStatement,
  REPORT_FILE,
  RUNS_FOLDER,
  readStatement,
  runIn,
  Store,
} from "../../read/index.js";
import { answersOf, type Checked, totalsOf } from "../answers.js";
import { examineRun } from "../chain/run.js";
import { unlessSourced } from "../chain/sourced.js";
import { examineLedger } from "../ledger/check.js";
import { erasedRow } from "../ledger/erased.js";
import { checkEnd } from "../ledger/sealed.js";
import type { CheckOptions } from "../options.js";
import { KnownNames } from "../policy/known-names.js";
import { checkDrawRule, checkLedgerRules } from "../policy/ledger-rules.js";
import { RUN_RULES } from "../policy/policy.js";
import { checkRunRules, unsettledRules } from "../policy/run-rules.js";
import { allSettled } from "../policy/verdict.js";
import { fail, notRun, type Report, type Row, summarize } from "../report.js";
import { checkSelection } from "./selection.js";
import { checkSums } from "./sums.js";

export async function verifyPack(reader: Reader, options: CheckOptions = {}): Promise<Report> {
  const pack = withoutLitter(reader);
  const read = await readStatement(pack);
  if ("refusal" in read) {
    const { code, detail } = read.refusal;
    return summarize([(code === "pack-malformed" ? fail : notRun)("pack", code, detail, PACK_FILE)], false);
  }
  const { statement } = read;
  const { policy = {} } = options;
  const knownNames = new KnownNames(statement.runs.map(({ id }) => ownRun(pack, statement, id)));
  const quiet = { ...options, knownNames, onProgress: undefined };
  const store = new Store(readOnly(pack, "The pack"), { pack: statement });
  const ledger = await examineLedger(store, quiet);
  const selection = checkSelection(statement, ledger.entries);
  const ofPack = [
    ...selection,
    ...(await checkSums(pack, options)),
    ...(await checkContents(pack, statement, ledger.entries)),
    ...ledger.rows,
    ...checkDrawRule(policy, statement.draw, selection[0]?.result === "PASS"),
  ];

  // A cited run is of another pipeline as a rule, so the rules on stages and calls are not for it.
  const require = options.require?.filter((requirement) => requirement !== "artifacts" && requirement !== "sourced");
  const ofCited = { ...quiet, require, policy: { boundaries: policy.boundaries } };
  const inPack = [
    ...statement.runs.map((run) => ({ run, reader: ownRun(pack, statement, run.id), options: quiet })),
    ...statement.cited.map((run) => ({ run, reader: citedRun(pack, run.id), options: ofCited })),
  ];
  const members: Checked[] = [];
  for (const each of inPack) {
    const isElsewhere = each.options === ofCited && statement.elsewhere?.includes(each.run.id);
    const member = await checkRun(each, ledger.entries.get(each.run.id), isElsewhere ? undefined : store);
    members.push(each.options === ofCited ? { ...member, state: "cited" } : member);
    options.onProgress?.(members.length, inPack.length);
  }
  for (const row of checkLedgerRules(policy, ledger))
    (members.find(({ id }) => id === row.run)?.rows ?? ofPack).push(row);

  const rows = [...ofPack, ...members.flatMap(({ id, rows }) => rows.map((row) => ({ ...row, run: id })))];
  rows.push(...unlessSourced(rows, options));
  // An erasure is accounted for, but a pack of nothing else has shown nothing.
  const own = members.filter(({ state }) => state !== "cited" && state !== "erased");
  const checked = own.length > 0 && own.every((member) => member.checked) && allSettled(rows);
  const runs = members.map(answersOf);
  return { ...summarize(rows, checked), totals: totalsOf(runs), runs };
}

/** Nothing may ride along that looks like a part of the sample. */
async function checkContents(
  pack: Reader,
  statement: PackStatement,
  ledger: ReadonlyMap<string, LedgerEntry>,
): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [folder, runs] of [
    [RUNS_FOLDER, statement.runs],
    [CITED_FOLDER, statement.cited],
  ] as const) {
    const expected = new Set(runs.flatMap(({ id }) => (ledger.get(id)?.erased ? [] : id)));
    for (const { name } of (await pack.list(folder)) ?? []) {
      const detail = `${folder}/${name} is not a run that ${PACK_FILE} lists, or is one that was erased`;
      if (!expected.has(name)) rows.push(fail("contents", "pack-run-unexpected", detail, `${folder}/${name}`));
    }
  }
  if (statement.content === "left-out") {
    const detail = "the pack holds records and proofs only, so no prompt, document or answer was checked";
    rows.push(notRun("contents", "pack-no-content", detail));
  }
  if ((await pack.list(""))?.some(({ name }) => name === REPORT_FILE)) {
    const detail = `what ${REPORT_FILE} and ${GUIDE_FILE} say is their maker's word. \`stagewire report\` makes your own page from the pack`;
    rows.push(notRun("report", "pack-report-unchecked", detail, REPORT_FILE));
  }
  return rows;
}

async function checkRun(
  { run: { id, head: stated }, reader, options }: { run: PackMember; reader: Reader; options: CheckOptions },
  { sealed, erased }: LedgerEntry = {},
  store: Store | undefined,
): Promise<Checked> {
  const { policy = {} } = options;
  const absent = (state: "erased" | "deleted", row: Row): Checked => {
    // Else erasing a drawn run would be a way to pass a rule that it broke.
    const rows = [row, ...unsettledRules(policy, RUN_RULES, "the run is not here")];
    return { id, state, head: stated, ended: sealed?.ended, rows, checked: false };
  };
  if (erased) {
    const { tombstone, batch } = erased;
    const { detail } = erasedRow(tombstone, batch.time, batch.number);
    const row = options.require?.includes("artifacts") ? fail : notRun;
    return absent("erased", row("contents", "pack-run-erased", detail));
  }
  if (!(await reader.list(""))?.length) {
    const detail = `run ${id} belongs in the pack but is not there, and the ledger does not say that it was erased`;
    return absent("deleted", fail("contents", "pack-run-missing", detail));
  }
  const { rows, checked, run, ended } = await examineRun(runIn(reader, store), options);
  const head = run?.head ?? null;
  const wanted = sealed && sealed.head !== head ? sealed.head : stated;
  if (head !== wanted) {
    const detail = `run ${id} should have the head ${wanted ?? "of an unclosed run"}, but has ${head ?? "none"}`;
    rows.unshift(fail("contents", "pack-run-replaced", detail));
  } else if (sealed && checked) rows.push(...checkEnd(sealed, ended));
  rows.push(...(await checkRunRules(policy, runIn(reader, store), rows, options.knownNames)));
  return { id, state: sealed ? "sealed" : head ? "unsealed" : "unclosed", head, ended, rows, checked };
}
