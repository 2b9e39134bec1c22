// A store's report lists every exception, but sums up what passed.
import { counted, groupBy } from "../../util/index.js";
import { ruleOf } from "../policy/verdict.js";
import { pass, type Row, type RunAnswers, type Totals } from "../report.js";

/** The rows of one run that a store's report needs. */
export function worthKeeping(rows: Row[]): Row[] {
  const unanchored = rows.find(({ code }) => code === "unanchored");
  const kept = rows.filter((row) => {
    if (row.result !== "PASS") return row.code !== "unanchored";
    return row.name === "authorship" || row.name === "originality" || ruleOf(row);
  });
  // It is said of each record, and is true of all or none.
  return unanchored ? [...kept, { ...unanchored, subject: undefined }] : kept;
}

/** `rows` are those that were kept of all runs. */
export function passedRows(rows: Row[], runs: RunAnswers[], { worst_window: worst }: Totals): Row[] {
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
