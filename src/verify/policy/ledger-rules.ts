// A policy's rules on the ledger (`minRetention`, `hold`, `extends`), and on how a pack was sampled (`draw`).

import type { Batch, LedgerEntry } from "../../ledger/index.js";
import type { Draw } from "../../read/index.js";
import { parseDuration, quoted } from "../../util/index.js";
import { parseInstant } from "../provenance/time.js";
import type { Row } from "../report.js";
import { type AuditPolicy, isHeld } from "./policy.js";
import { broken, type Exception, ruleRows, unsettled } from "./verdict.js";

export interface LedgerFacts {
  batches: Batch[];
  entries: ReadonlyMap<string, LedgerEntry>;
  /** Every batch could be read, and is linked to the one before. */
  sound: boolean;
}

export interface LedgerRuleScope {
  /** The only run to judge. */
  only?: string;
  /** The ids of the runs in the store. Absent for a pack, which holds only some of them. */
  stored?: ReadonlySet<string>;
}

export function checkLedgerRules(
  policy: AuditPolicy,
  ledger: LedgerFacts,
  { only, stored }: LedgerRuleScope = {},
): Row[] {
  const { minRetention, hold, extends: head } = policy;
  const entries = [...ledger.entries].filter(([id]) => id === (only ?? id));
  const doubt = ledger.sound ? [] : [unsettled("the ledger does not verify")];
  const rows: Row[] = [];
  if (minRetention) {
    const early = entries.flatMap(([id, entry]) => erasedEarly(id, entry, minRetention));
    const holds = only ? "the run was not erased younger than" : "no run was erased younger than";
    rows.push(...ruleRows("minRetention", [...early, ...doubt], `${holds} ${minRetention}`));
  }
  if (hold) {
    const gone = entries.flatMap(([id, entry]) => lostFromHold(id, entry, stored).filter(() => isHeld(policy, id)));
    const known = new Set([...ledger.entries.keys(), ...(stored ?? [])].map((id) => id.toLowerCase()));
    const unknown = only ? [] : hold.filter((id) => !known.has(id.toLowerCase()));
    const doubts = [...unknown.map((id) => unsettled(`the held run ${quoted(id)} is not known here`)), ...doubt];
    rows.push(
      ...ruleRows("hold", [...gone, ...doubts], only ? "the run was not erased while held" : "no held run was erased"),
    );
  }
  if (head) {
    const batch = ledger.batches.find(({ digest }) => digest === head);
    const absent = batch || !ledger.sound ? doubt : [broken(`no batch of this ledger has the head ${head}`)];
    rows.push(...ruleRows("extends", absent, `the ledger continues from ${head}, which is its batch ${batch?.number}`));
  }
  return rows;
}

function erasedEarly(run: string, { sealed, erased }: LedgerEntry, least: string): Exception[] {
  if (!erased) return [];
  const { tombstone, batch } = erased;
  const isOldEnough = (end = ""): boolean => Date.parse(batch.time) - Date.parse(end) >= parseDuration(least);
  const ended = sealed?.ended ?? tombstone.ended;
  // If the end is not recorded, the time of sealing is the latest that it can be.
  if (isOldEnough(ended ?? sealed?.batch.time)) return [];
  return ended === undefined
    ? [unsettled(`it was erased at ${batch.time}, and the ledger does not say when it ended`, { run })]
    : [broken(`it ended at ${ended} and was erased at ${batch.time}, younger than ${least}`, { run })];
}

function lostFromHold(run: string, { erased }: LedgerEntry, stored: LedgerRuleScope["stored"]): Exception[] {
  if (erased)
    return [broken(`it is held, but was erased at ${erased.batch.time}: ${erased.tombstone.reason}`, { run })];
  return stored?.has(run) === false ? [broken("it is held, but is gone from the store", { run })] : [];
}

/** `draw` is `null` if the pack's runs were hand-picked. `redone`: repeating the draw gave the pack's runs. */
export function checkDrawRule({ draw: wanted }: AuditPolicy, draw: Draw | null, redone: boolean): Row[] {
  if (!wanted) return [];
  if (!draw) return ruleRows("draw", [broken("the pack's runs were chosen, not drawn")], "");
  const iso = (time?: string): string => (time === undefined ? "none" : new Date(parseInstant(time)).toISOString());
  const terms: [term: string, wanted: string | undefined, found: string][] = [
    ["seed", wanted.seed && JSON.stringify(wanted.seed), JSON.stringify(draw.seed)],
    ["count", wanted.count?.toString(), draw.count],
    ["head", wanted.head, draw.ledger_head],
    // Always compared: a period that the auditor did not ask for leaves runs out.
    ["since", iso(wanted.since), iso(draw.since)],
    ["until", iso(wanted.until), iso(draw.until)],
  ];
  const compared = terms.filter(([, value]) => value !== undefined);
  const exceptions = compared.flatMap(([term, value, found]) =>
    value === found ? [] : broken(`the pack's ${term} is ${found}, but the policy's is ${value}`),
  );
  if (!redone) exceptions.push(broken("the pack's runs are not those that its terms draw"));
  return ruleRows(
    "draw",
    exceptions,
    `the pack was drawn by the policy's ${compared.map(([term]) => term).join(", ")}`,
  );
}
