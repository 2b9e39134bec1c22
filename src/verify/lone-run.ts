// A run that is checked by itself, though its store may lie around it.

import { batchFolder } from "../format/index.js";
import type { AnyRun, Store } from "../read/index.js";
import { answersOf, type Checked } from "./answers.js";
import { type ExaminedRun, examineRun, type RunReport } from "./chain/run.js";
import { unlessSourced } from "./chain/sourced.js";
import { erasedId } from "./ledger/erased.js";
import { checkSealed, deletedRow, isProven } from "./ledger/sealed.js";
import type { CheckOptions } from "./options.js";
import { checkLedgerRules } from "./policy/ledger-rules.js";
import { type AuditPolicy, LEDGER_RULES } from "./policy/policy.js";
import { checkRunRules, unsettledRules } from "./policy/run-rules.js";
import { allSettled } from "./policy/verdict.js";
import { notRun, type Row, summarize } from "./report.js";

export async function verifyLoneRun(handle: AnyRun, options: CheckOptions): Promise<RunReport> {
  const { files: reader, store } = handle;
  const examined = await examineRun(handle, options);
  const { run, ended, checked } = examined;
  const id = run?.id ?? (await erasedId(reader));
  const rows = [...examined.rows, ...(await checkInLedger(handle, examined))];
  if (run?.closed) rows.push(...unlessSourced(rows, options));
  if (options.policy) {
    rows.push(...(await checkRunRules(options.policy, handle, rows, options.knownNames)));
    rows.push(...(await checkOtherRules(options.policy, { id, erased: !run }, store)));
  }
  const state = stateOf(examined);
  return {
    ...summarize(rows, checked && allSettled(rows)),
    ...(run && { run }),
    ...(id !== undefined && { runs: [answersOf({ id, state, head: run?.head, ended, rows, checked })] }),
  };
}

function stateOf({ run, rows }: ExaminedRun): Checked["state"] {
  if (!run) return "erased";
  if (!run.closed) return "unclosed";
  return rows.some(({ name }) => name === "inclusion") ? "sealed" : "unsealed";
}

/** Whoever rewrites a sealed run drops its proof too, so the ledger is asked what it sealed under this name. */
async function checkInLedger({ id, store }: AnyRun, examined: ExaminedRun): Promise<Row[]> {
  if (!store || !examined.run || isProven(id, examined)) return [];
  if ((await store.files.list(batchFolder(1)).catch(() => undefined)) === undefined) return [];
  const sealed = await store.ledger.sealing(id);
  if (sealed) return examined.run.closed ? checkSealed(id, sealed, examined) : [deletedRow(sealed, "its manifest")];
  if (!examined.checked || stateOf(examined) !== "unsealed") return [];
  if (examined.rows.some(({ result }) => result === "FAIL")) return [];
  const detail = "no batch was found that seals the run. To check the ledger itself, verify the store";
  return [notRun("sealed", "run-unsealed", detail)];
}

async function checkOtherRules(
  policy: AuditPolicy,
  { id, erased }: { id?: string; erased: boolean },
  store?: Store,
): Promise<Row[]> {
  const undrawn = unsettledRules(policy, ["draw"], "one run is no pack, so it has no draw");
  if (!LEDGER_RULES.some((rule) => policy[rule])) return undrawn;
  const why = "no ledger lies beside the run";
  if (id === undefined) return [...unsettledRules(policy, LEDGER_RULES, "nothing names the run"), ...undrawn];
  if (store && (await store.ledger.exists())) {
    const { batches, entries, faults } = await store.ledger.scan();
    const ledger = { batches, entries, sound: faults.length === 0 };
    return [...checkLedgerRules(policy, ledger, { only: id }), ...undrawn];
  }
  if (erased) return [...unsettledRules(policy, LEDGER_RULES, why), ...undrawn];
  // The run is here, so it was not erased.
  const kept = checkLedgerRules(
    { ...policy, extends: undefined },
    { batches: [], entries: new Map(), sound: true },
    { only: id },
  );
  return [...kept, ...unsettledRules(policy, ["extends"], why), ...undrawn];
}
