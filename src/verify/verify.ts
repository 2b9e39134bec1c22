import {
  isLocation,
  type Located,
  type LocatedFolder,
  type LoneFile,
  locateOffline,
  ReadError,
  type Reader,
  StoreError,
  unlessReadError,
  ZipError,
} from "../files/index.js";
import { LIMITS } from "../format/index.js";
import { folderAsRun, isPack, isStore, locateEvidence, openFolder, Store } from "../read/index.js";
import { verifyRecord } from "./chain/record.js";
import type { RunReport } from "./chain/run.js";
import { VerifyError } from "./errors.js";
import { verifyStore } from "./ledger/store.js";
import { verifyLoneRun } from "./lone-run.js";
import type { CheckOptions, VerifyOptions } from "./options.js";
import { verifyPack } from "./pack/check.js";
import { hasRule, REQUIREMENTS } from "./policy/policy.js";
import { readPolicy } from "./policy/read.js";
import { fail, notRun, summarize, zipReport } from "./report.js";

/**
 * Checks a record, a run, a store, a pack or a zip; a `Blob` is a zip or one record. It never writes and never
 * connects. What is wrong with the evidence comes back as rows; it throws only for bad arguments. `folderReader` and
 * `memoryReader` make a `Reader`, and `storeReader` of `stagewire/store` makes one for a bucket.
 *
 * Evidence may have been made to mislead. A path or a link that leaves it, a duplicate key, bad UTF-8, and a zip or a
 * tar that two tools could unpack differently are each a FAIL. A pack still verifies after it is unzipped and zipped
 * again: one wrapping folder and files such as `.DS_Store` are ignored, but any other added file fails.
 */
export async function verify(source: string | Reader | Blob, options: VerifyOptions = {}): Promise<RunReport> {
  if (!isLocation(source)) {
    throw new VerifyError(
      "bad-source",
      "verify() takes a path, a Blob or a Reader. For a run's result, give its `dir`.",
    );
  }
  checkRequirements(options.require);
  const read = await withPolicyRead(options);
  const sourceStore = options.sources === undefined ? undefined : await openSources(options.sources);
  return verifyLocated(locateOffline(source), { ...read, sourceStore });
}

async function openSources(location: string | Reader | Blob): Promise<Store> {
  const found = isLocation(location) ? await locateOffline(location).catch(unlessReadError) : undefined;
  const runs = found && "files" in found ? await locateEvidence(found.files) : undefined;
  if (runs && !runs.run) return runs.store;
  throw new VerifyError("bad-source", "`sources` takes the store that holds the ingests: a path, a zip or a Reader.");
}

/** For a caller that finds the files itself, as in a bucket. */
export async function verifyLocated(locating: Promise<Located>, options: CheckOptions): Promise<RunReport> {
  try {
    const found = await locating;
    return unlessPolicyEmpty(
      await ("file" in found ? verifyFile(found, options) : verifyFolder(found, options)),
      options,
    );
  } catch (error) {
    if (error instanceof ZipError) return zipReport(error);
    if (error instanceof StoreError && (error.code === "no-identity" || error.code === "no-keys"))
      return summarize([notRun("files", error.code, error.message)], false);
    if (!(error instanceof ReadError)) throw error;
    const { code, message } = error;
    if (code === "too-large" || code === "unsafe-path" || code === "ambiguous" || code === "undecryptable")
      return summarize([fail("files", code, message)]);
    return summarize([notRun("files", code === "missing" ? "not-evidence" : "unreadable", message)], false);
  }
}

function unlessPolicyEmpty(report: RunReport, { policy, require }: CheckOptions): RunReport {
  // `boundaries` is no rule, but it qualifies a requirement that is given beside the policy.
  if (!policy || hasRule(policy) || (policy.boundaries && require?.includes("complete"))) return report;
  const row = notRun("policy", "policy-empty", "the policy has no rule, so nothing was tested against it");
  return { ...report, ...summarize([...report.rows, row], false) };
}

async function verifyFile({ file, name }: LoneFile, options: CheckOptions): Promise<RunReport> {
  if (file.size > LIMITS.recordBytes) {
    throw new ReadError("too-large", `${name} has ${file.size} bytes; the limit for a record is ${LIMITS.recordBytes}`);
  }
  return verifyRecord(name, new Uint8Array(await file.arrayBuffer()), options);
}

async function verifyFolder(located: LocatedFolder, options: CheckOptions): Promise<RunReport> {
  const place = await openFolder(located);
  const { files } = place;
  if (await isPack(files)) return verifyPack(files, options);
  if (await isStore(files)) return verifyStore(new Store(files), options);
  const report = await verifyLoneRun(await folderAsRun(place), options);
  if (report.summary.result !== "FAIL") return report;
  // A run that is erased while it is read looks damaged.
  const again = await folderAsRun(await openFolder(located));
  return (await again.kind()) === "erased" ? verifyLoneRun(again, options) : report;
}

/** Reads the policy once, however many runs it is tried on. */
export async function withPolicyRead({ policy: given, ...options }: VerifyOptions): Promise<CheckOptions> {
  if (given === undefined) return options;
  const policy = await readPolicy(given);
  return { ...options, policy, require: [...new Set([...(options.require ?? []), ...(policy.require ?? [])])] };
}

/** A misspelt requirement must not pass as no requirement. */
export function checkRequirements(names: readonly string[] = []): void {
  if (!Array.isArray(names)) throw new VerifyError("bad-requirement", '`require` is a list, such as ["complete"].');
  const unknown = names.find((name) => !(REQUIREMENTS as readonly string[]).includes(name));
  if (unknown === undefined) return;
  const message = `${JSON.stringify(unknown)} cannot be required. Choose from: ${REQUIREMENTS.join(", ")}.`;
  throw new VerifyError("bad-requirement", message);
}
