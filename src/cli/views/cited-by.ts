import type { CitedBy } from "../../catalog/index.js";
import { counted } from "../../util/index.js";
import { titledList } from "./sections.js";

const LABELS = { continuation: " (its continuation)", job: " (its job)", replay: " (its replay)", citation: "" };

/** Empty if no run cites it and none is in doubt. */
export function citedByView({ runs, unsearched }: CitedBy, full: boolean): string {
  const lines = runs.map(({ id, as }) => id + LABELS[as]);
  const doubt = `${counted(unsearched.length, "open or unreadable run")} may cite it. \`stagewire ls --cites\` says which.`;
  return [
    ...titledList(`Cited by ${counted(runs.length, "run")}`, lines, full ? Infinity : undefined),
    ...(unsearched.length > 0 ? [doubt] : []),
  ].join("\n");
}
