// Replays a whole suite, and keeps only a line for each run and one example for each cause.

import type { Change } from "../diff/index.js";
import type { OnProgress } from "../files/index.js";
import { stageOfNode } from "../format/index.js";
import { type Report, type Result, summarize } from "../verify/index.js";
import type { ReplayCode } from "./codes.js";
import { Findings, type ReplayFinding } from "./findings.js";
import type { CheckReport, ReplayRow } from "./report.js";
import type { StoreSuite } from "./suite.js";

export interface RunVerdict {
  id: string;
  result: Result;
  seconds: number;
  /** Its place in `findings`, unless it passed. */
  finding?: number;
  /** If a request was really sent: the old and the new of its last output that differs. Empty if all are as before. */
  outputs?: Change[];
}

export interface StoreReport {
  runs: RunVerdict[];
  findings: ReplayFinding[];
  /** What was stubbed or left out as noise, and in how many runs. */
  notes: { note: string; count: number }[];
  /** Counts runs. */
  summary: Report["summary"];
}

const MAX_NOTES = 100;

/** A place in a list depends on the run's data, but a Redis command's arguments have no other name. */
const placeOf = (path: string): string => (path.startsWith("command[") ? path : path.replace(/\[[^\]]*\]/g, "[]"));

function outputChanges(rows: ReplayRow[]): Change[] | undefined {
  const outputs = rows.filter(({ name }) => name === "outputs");
  if (outputs.length > 0 && outputs.every(({ result }) => result === "PASS")) return [];
  const differing = outputs.filter(({ code }) => code === "output-differs");
  const changes = (differing.find(({ subject }) => subject === "request") ?? differing.at(-1))?.changes;
  return changes?.length ? changes : undefined;
}

export async function replayAll(suite: StoreSuite, onProgress: OnProgress): Promise<StoreReport> {
  const findings = new Findings();
  const notes = new Map<string, number>();
  const verdicts: (Omit<RunVerdict, "finding"> & { finding?: ReplayFinding })[] = [];
  for (const id of suite.ids) {
    const began = performance.now();
    const { rows, summary } = await suite.replay(id);
    const { result } = summary;
    const finding = result === "PASS" ? undefined : findings.add(id, result, rows);
    const outputs = rows.some(({ sent }) => sent) ? outputChanges(rows) : undefined;
    verdicts.push({ id, result, seconds: Math.round(performance.now() - began) / 1000, finding, outputs });
    const noted = rows.flatMap(({ code, name, subject = name, noise = [] }) => [
      ...(code === "stubbed" ? [`stubbed: ${stageOfNode(subject)}`] : []),
      ...(code === "child-started" ? [`a child that the module started was running: ${subject}`] : []),
      ...noise.map((path) => `left out as noise: ${placeOf(path)} in ${stageOfNode(subject)}`),
    ]);
    for (const note of new Set(noted))
      if (notes.has(note) || notes.size < MAX_NOTES) notes.set(note, (notes.get(note) ?? 0) + 1);
    onProgress(verdicts.length, suite.ids.length);
  }
  if (suite.moduleError && verdicts.every(({ result }) => result === "NOT-RUN")) throw suite.moduleError;
  const listed = findings.list();
  const runs = verdicts.map(({ finding, ...run }) => ({ ...run, finding: finding && listed.indexOf(finding) }));
  const { summary } = summarize(
    runs,
    runs.every(({ result }) => result === "PASS"),
  );
  return { runs, findings: listed, notes: [...notes].map(([note, count]) => ({ note, count })), summary };
}

/** The report on one run, as that of a store which holds no other. */
export function reportOfOne({ run: { id }, rows, summary }: CheckReport<ReplayCode>, seconds: number): StoreReport {
  const { result } = summary;
  const findings = result === "PASS" ? [] : [new Findings().add(id, result, rows)];
  const runs = [{ id, result, seconds, finding: result === "PASS" ? undefined : 0 }];
  return { runs, findings, notes: [], summary: summarize(runs, result === "PASS").summary };
}
