import { type Completeness, ledgerTime, MANIFEST_FILE } from "../../format/index.js";
import type { AnyRun } from "../../read/index.js";
import { checkErased } from "../ledger/erased.js";
import type { CheckOptions, VerifyOptions } from "../options.js";
import { checkProvenance } from "../provenance/check.js";
import type { Report } from "../report.js";
import { Envelopes } from "./envelope.js";
import { Findings } from "./findings.js";
import { type Listing, listRecords } from "./listing.js";
import { checkSourced } from "./sourced.js";
import { walkChain } from "./walk.js";

/** The report of `verify`. For a single run, it also says which run that is. */
export interface RunReport extends Report {
  /** Absent if no file gives the run's id. A run that skipped only optional stages is still `complete`. */
  run?: { id: string; head: string | null; closed: boolean; complete: boolean };
}

export interface ExaminedRun extends Pick<RunReport, "rows" | "run"> {
  /** False if something essential could not be checked. */
  checked: boolean;
  /** The latest time in the run's records, in the ledger's time format. */
  ended?: string;
}

/** Runs every check except a policy's rules. */
export async function examineRun(handle: AnyRun, options: CheckOptions): Promise<ExaminedRun> {
  const { files: reader, store } = handle;
  const erased = await checkErased(handle);
  if (erased) return { rows: erased, checked: false };
  const findings = new Findings();
  const envelopes = new Envelopes(findings);
  const listing = await listRecords(reader, envelopes, findings);
  if (!listing) return { rows: findings.rows, checked: false };

  const { manifest, files } = listing;
  const { id, latestTime, completeness } = await walkChain({ ...listing, reader, store, options, envelopes, findings });
  const complete = checkCompleteness(listing, completeness, options, findings);
  const head = manifest?.chain_head ?? null;
  const provenance = head
    ? await checkProvenance({ sideFiles: handle, id, head, latestTime, records: files, store }, options)
    : [];
  if (!manifest) reportUnclosed(files, options, findings);
  else if (id !== undefined && options.require?.includes("sourced"))
    findings.rows.push(...(await checkSourced(handle, id, options)));

  const run = id === undefined ? undefined : { id, head, closed: manifest !== undefined, complete };
  return { rows: findings.rows.concat(provenance), checked: findings.checked, run, ended: ledgerTime(latestTime) };
}

function checkCompleteness(
  { manifest }: Listing,
  completeness: Completeness | undefined,
  options: CheckOptions,
  findings: Findings,
): boolean {
  if (!manifest || !completeness) return false;
  const required = options.require?.includes("complete") === true;
  const shortfalls = completeness.shortfalls(manifest, options.policy?.boundaries);
  if (completeness.recovered) {
    findings.notRun("recovery", "recovered", "the run was closed after its process died; what ran last is not known");
  }
  if (shortfalls.length === 0)
    findings.passUnlessFailed("completeness", "every stage that the run requires has a record");
  else findings.absent(required, "completeness", "incomplete", `the run is incomplete: ${shortfalls.join("; ")}`);
  return shortfalls.length === 0;
}

function reportUnclosed(files: string[], { require = [] }: VerifyOptions, findings: Findings): void {
  const detail = `the run is unclosed: it has no ${MANIFEST_FILE}. If its process is dead, \`stagewire recover\` closes it`;
  findings.cannotCheck("manifest", "unclosed", detail);
  for (const requirement of require) {
    if (requirement !== "artifacts") findings.fail("manifest", "unclosed", `an unclosed run cannot be ${requirement}`);
  }
  for (const file of files) findings.notRun("originality", "unclosed", "an unclosed run has no head to anchor", file);
}
