import { mapBounded } from "../files/index.js";
import { type ListedModelCall, listedModelCalls, locateRun, readRun } from "../read/index.js";
import { verifyBeforeUse } from "../verify/index.js";
import { AuditError } from "./errors.js";

/** The calls to models that a run's stored bytes show, in chain order. Refuses a run that fails or was erased. */
export async function listModelCalls(location: string): Promise<ListedModelCall[]> {
  const handle = await locateRun(location);
  const checked = await verifyBeforeUse(handle);
  if ("row" in checked && (checked.row.result === "FAIL" || checked.row.code === "run-erased")) {
    throw new AuditError(
      "not-verified",
      `${location} does not verify (${checked.reason}). \`stagewire verify\` says more.`,
    );
  }
  const run = await readRun(handle.files);
  return (await mapBounded(run.records, (stored) => listedModelCalls(run, stored))).flat();
}
