import type { EraseResult, PushResult, RecoverAllResult, RecoverResult, SealResult } from "../../manage/index.js";
import { counted } from "../../util/index.js";
import { paint, safeLine } from "../terminal.js";
import { titled, unsearchedLines } from "./sections.js";

export function sealView({ batches, head, restored, unclosed, broken }: SealResult): string {
  return [
    ...batches.map(({ number, runs }) => `Sealed ${counted(runs, "run")} in batch ${number}.`),
    ...(batches.length === 0 ? ["Nothing to seal."] : []),
    ...(restored > 0 ? [`Wrote ${counted(restored, "missing proof")} of runs sealed earlier.`] : []),
    ...titled(`Left out ${counted(unclosed.length, "unclosed run")}`, unclosed),
    ...problems(`${counted(broken.length, "run")} could not be sealed in full`, broken),
    ...headLine(head),
  ].join("\n");
}

export function eraseView(
  { erased, undated, kept, unsearched, citing = [], head }: EraseResult,
  dryRun: boolean,
): string {
  return [
    // A dry run is read to decide, so it names every run.
    ...titled(
      `${dryRun ? "Would erase" : "Erased"} ${counted(erased.length, "run")}`,
      erased,
      dryRun ? Infinity : undefined,
    ),
    ...(erased.length + kept.length === 0 ? ["Nothing to erase."] : []),
    ...titled(`Kept ${counted(undated.length, "run")} whose age cannot be read`, undated),
    ...problems(`Kept ${counted(kept.length, "run")} that cannot be erased now`, kept),
    ...unsearchedLines(unsearched),
    ...titled(
      `${counted(citing.length, "other run")} may hold copies of their data`,
      citing.map(({ id, cites }) => `${id} cites ${cites.join(", ")}`),
    ),
    ...(dryRun ? [] : headLine(head)),
  ].join("\n");
}

export function pushView({ pushed, present, unclosed, erased, failed, removed, kept = [] }: PushResult): string {
  return [
    `Pushed ${counted(pushed.length, "run")}${present > 0 ? `; ${counted(present, "was", "were")} already there` : ""}.`,
    ...(removed ? [`Removed ${counted(removed.length, "local run")}.`] : []),
    ...titled(`Kept ${counted(kept.length, "local run")} that the local ledger seals`, kept),
    ...titled(`Left out ${counted(unclosed.length, "unclosed run")}`, unclosed),
    ...titled(`Left out ${counted(erased.length, "erased run")}`, erased),
    ...problems(`${counted(failed.length, "run")} could not be pushed`, failed),
  ].join("\n");
}

export function recoverView({ dir, state, records, gaps }: RecoverResult): string {
  if (state === "closed") return `${safeLine(dir)} is closed already. Nothing was changed.`;
  return [
    ...gaps.map((node) => `gap: ${safeLine(node)}`),
    `Recovered ${safeLine(dir)}: ${counted(records, "record")}, ${counted(gaps.length, "gap")}, marked incomplete.`,
  ].join("\n");
}

export function recoverAllView({ recovered, left }: RecoverAllResult): string {
  const live = left.flatMap(({ id, code }) => (code === "run-is-live" ? id : []));
  const others = left.filter(({ code }) => code !== "run-is-live");
  return [
    ...titled(
      `Recovered ${counted(recovered.length, "run")}, marked incomplete`,
      recovered.map(({ dir }) => dir),
    ),
    ...(recovered.length === 0 ? ["Nothing to recover."] : []),
    ...titled(`Left ${counted(live.length, "run")} whose process is alive`, live),
    ...problems(`${counted(others.length, "run")} could not be recovered`, others),
  ].join("\n");
}

function problems(title: string, runs: { id: string; reason: string }[]): string[] {
  return titled(
    paint("red", title),
    runs.map(({ id, reason }) => `${id}: ${reason}`),
  );
}

function headLine(head: string | null): string[] {
  return head === null ? [] : [`Ledger head: ${head}`];
}
