import type { ListedRun } from "../../read/index.js";
import { counted } from "../../util/index.js";
import { paint, safeLine, table } from "../terminal.js";

export function runsTable(runs: ListedRun[]): string {
  if (runs.length === 0) return "No runs.";
  const columns: [heading: string, cell: (run: ListedRun) => string][] = [
    ["RUN", ({ id }) => id],
    ["STARTED", ({ started }) => started?.replace(/\.\d+Z$/, "Z") ?? ""],
    ["STATE", ({ state }) => state],
    ["OUTCOME", ({ outcome }) => outcome ?? ""],
    ["STAGES", ({ stages }) => abridged(stages)],
    ["MODELS", ({ models }) => abridged(models)],
    ["TAGS", ({ tags }) => pairsOf(tags).join(" ")],
    ["NOTE", ({ note }) => note ?? ""],
  ];
  const used = columns.filter(([, cell]) => runs.some((run) => cell(run) !== ""));
  const rows = runs.map((run) => used.map(([, cell]) => safeLine(cell(run))));
  return `${table([used.map(([heading]) => paint("bold", heading)), ...rows])}\n\n${counted(runs.length, "run")}`;
}

function abridged(names: string[]): string {
  return names.length > 3 ? `${names[0]} … ${names.at(-1)} (${names.length})` : names.join(", ");
}

const CSV_COLUMNS = [
  "id",
  "state",
  "started",
  "ended",
  "outcome",
  "records",
  "stages",
  "models",
  "head",
  "batch",
  "note",
] satisfies (keyof ListedRun)[];

export function runsCsv(runs: ListedRun[]): unknown[][] {
  const cell = (run: ListedRun, column: keyof ListedRun): string =>
    (column === "tags" ? pairsOf(run.tags) : [run[column] ?? []].flat()).join("; ");
  // A loader that counts the columns of a store without tags must go on working.
  const hasTags = runs.some(({ tags }) => pairsOf(tags).length > 0);
  const columns = [...CSV_COLUMNS, ...(hasTags ? (["tags"] as const) : [])];
  return [columns, ...runs.map((run) => columns.map((column) => cell(run, column)))];
}

function pairsOf(tags: Record<string, string>): string[] {
  return Object.entries(tags).map(([key, value]) => `${key}=${value}`);
}
