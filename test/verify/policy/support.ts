import { onTestFinished, vi } from "vitest";
import { run } from "../../../src/entry/record.js";
import { type Report, verify } from "../../../src/entry/verify.js";
import { tempDir } from "../../support/project.js";

/** A closed run's folder. Its stages are all optional. */
export async function recorded(stages, fn, options = {}) {
  const made = await run({ dir: tempDir(), stages, optional: stages, ...options }, fn);
  await made.closed;
  return made.dir;
}

export const ruleRows = ({ rows }: Report) => rows.filter(({ name }) => name.startsWith("policy."));

/** The whole's result, and the words of the policy's rows. */
export async function judged(source, policy, options = {}) {
  const report = await verify(source, { policy, ...options });
  return `${report.summary.result}: ${ruleRows(report)
    .map(({ run, detail }) => (run ? `${run}: ${detail}` : detail))
    .join(" | ")}`;
}

/** Stops the clock at `time` until the test ends. */
export function setClock(time: string | number) {
  if (!vi.isFakeTimers()) {
    vi.useFakeTimers({ toFake: ["Date", "performance"] });
    onTestFinished(() => void vi.useRealTimers());
  }
  vi.setSystemTime(new Date(time));
}
