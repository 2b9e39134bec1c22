import { findPersonal } from "../../anchor/index.js";
import { splitRunLocation } from "../../files/index.js";
import { type EraseResult, erase, type KeptRun } from "../../manage/index.js";
import { counted } from "../../util/index.js";
import { defineCommand, JSON_FLAG, listFlag, switchFlag, UsageError, valueFlag } from "../command.js";
import { FILTER_FLAGS, filtersFrom } from "../filter-flags.js";
import { momentsOf } from "../moment.js";
import { printNotice, printResult, withProgress } from "../terminal.js";
import { POLICY_FLAG, policyFrom } from "../trust-flags.js";
import { failedRunLines, ledgerHeadLine, titledList, unsearchedLines } from "../views/sections.js";

const KEYS_NOTICE =
  "The key of each encrypted run was deleted. A copy of the keys, as in a backup, would still open a copy of the run.";
const DOUBT_ADVICE =
  "What you asked to erase may be in those runs. Erase them by name or, if they are open, repeat this once they have closed or been recovered.";

export default defineCommand({
  summary: "Remove runs on purpose, leaving a tombstone for each in the ledger",
  operands: ["RUN..."],
  flags: {
    reason: valueFlag("TEXT", "Why. Required; it stays in the ledger for good"),
    "older-than": listFlag("WHEN", "Take a STORE, and erase its runs that ended before an age such as 1y, or a date"),
    ...FILTER_FLAGS,
    policy: { ...POLICY_FLAG, help: "Keep the runs that this file's hold and minRetention protect" },
    "dry-run": switchFlag("List what would be erased, and change nothing"),
    json: JSON_FLAG,
  },
  notes: [
    "An age is in s, min, h, d, w or y, and a date is UTC unless it has a zone. --older-than goes by the end of a " +
      "run's last record. Erasing an id by name removes every run that has this id.",
    "Erasing by name keeps and lists an unsealed run that cannot be read, a run with the same recorded id and " +
      "another head, and the original of a copy that you named. These give exit code 2, as does a folder in the store " +
      "that has runs of its own.",
    "It is safe to kill and repeat: each erasure by filter or age finishes the earlier ones. An open run on " +
      "another host counts as dead after an hour's silence. A hold that names no run of the store stops the " +
      "command, since it is probably mistyped. On a full disk, it makes room by deleting the catalog, which the " +
      "next seal builds again, and then a few of the chosen runs ahead of their tombstones.",
    "In a bucket it needs s3:ListBucket, GetObject, PutObject, DeleteObject, DeleteObjectVersion, " +
      "ListBucketVersions, ListBucketMultipartUploads and AbortMultipartUpload. To see Object Lock, it also needs " +
      "GetObjectVersion, GetObjectRetention and GetObjectLegalHold. An encrypted run is erased even if a lock " +
      "retains its file, since its key is deleted. A legal hold keeps it.",
    "Exit codes: 0 no matching run is left, or the policy kept runs that were chosen by age alone; 1 a matching " +
      "run was kept; 2 a run could not be searched or dated, or an error stopped the command.",
  ],
  examples: [
    'stagewire erase runs/RUN_ID --reason "erasure request 4711"',
    'stagewire erase runs --tag user=u-17 --reason "erasure request 4712" --dry-run',
    'stagewire erase runs --older-than 1y --policy policy.yaml --reason "retention policy" --dry-run',
  ],
  async run(operands, { reason, "older-than": age, policy: file, "dry-run": dryRun = false, json, ...flags }) {
    if (reason === undefined) throw new UsageError('Say why, with --reason "TEXT". It stays in the ledger for good.');
    const filters = Object.keys(flags).some((name) => name in FILTER_FLAGS) ? filtersFrom(flags) : undefined;
    const [before] = momentsOf("older-than", age);
    const search = before ? { before, filters } : filters && { filters };
    const targets =
      search === undefined ? operands.map(splitRunLocation) : operands.map((store) => ({ store, id: "" }));
    const [store, other] = new Set(targets.map((target) => target.store));
    if (other !== undefined)
      throw new UsageError(
        "Erase from one store at a time: its runs' folders, or itself with --older-than or a filter.",
      );
    const which = search ?? { ids: targets.map(({ id }) => id) };
    const policy = await policyFrom(file);
    // `findPersonal` ignores role addresses such as support@, but in a reason any address is likely to be a person's.
    if (/\S@\S/.test(reason) || findPersonal(reason).length > 0) {
      const advice = "It stays in the ledger for good, and goes to every auditor. Give a ticket's number instead";
      printNotice(`warning: the reason seems to hold personal data. ${advice}.`);
    }
    const result = await withProgress("Erasing runs", (onProgress) =>
      erase(String(store), { ...which, reason, policy, dryRun, onProgress }),
    );
    printResult(result, json, () => eraseView(result, dryRun));
    if (result.undated.length > 0 || result.unsearched?.length) return 2;
    // With --older-than alone, the policy is part of the choice. Otherwise the user asked to erase each kept run.
    const isChosen = ({ cause }: KeptRun): boolean => !before || !!filters || cause === "open" || cause === "locked";
    return result.kept.some(isChosen) ? 1 : 0;
  },
});

function eraseView(
  { erased, encrypted = [], undated, kept, unsearched, citing = [], head }: EraseResult,
  dryRun: boolean,
): string {
  const doubts = undated.length + (unsearched?.length ?? 0);
  return [
    // A dry run is read to decide, so it names every run.
    ...titledList(
      `${dryRun ? "Would erase" : "Erased"} ${counted(erased.length, "run")}`,
      erased,
      dryRun ? Infinity : undefined,
    ),
    ...(encrypted.length > 0 && !dryRun ? [KEYS_NOTICE] : []),
    ...(erased.length + kept.length + doubts === 0 ? ["Nothing to erase."] : []),
    ...titledList(`Kept ${counted(undated.length, "run")} whose age cannot be read`, undated),
    ...failedRunLines(`Kept ${counted(kept.length, "run")} that cannot be erased now`, kept),
    ...unsearchedLines(unsearched),
    ...(doubts > 0 ? [DOUBT_ADVICE] : []),
    ...titledList(
      `${counted(citing.length, "other run")} may hold copies of their data`,
      citing.map(({ id, cites }) => `${id} cites ${cites.join(", ")}`),
    ),
    ...(dryRun ? [] : ledgerHeadLine(head)),
  ].join("\n");
}
