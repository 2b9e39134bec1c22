// Checks a Sigstore bundle: a Rekor log holds the subject's digest, and the log or an RFC 3161 token gives the time.
import { equalBytes, messageOf, sha256Hex } from "../../../util/index.js";
import type { Roots } from "../roots.js";
import { type Certificate, tsaCertificates } from "./certificates.js";
import { isLogKey } from "./log-secret.js";
import { checkLogEntry, UnsupportedAlgorithm } from "./rekor-log.js";
import { checkTimeStamp } from "./rfc3161.js";
import {
  isWithinWindow,
  parseBundle,
  type RekorEntry,
  type RekorLog,
  type SigstoreRoot,
  sigstoreRoots,
} from "./sigstore.js";
import { combineVerdicts, type ProofVerdict, refuted, unproven } from "./verdict.js";

export { sigstoreRoots } from "./sigstore.js";

export async function checkRekor(proof: Uint8Array, subject: Uint8Array, roots: Roots): Promise<ProofVerdict> {
  let entry: RekorEntry;
  try {
    entry = parseBundle(proof);
  } catch (error) {
    return refuted("anchor-malformed", `the Sigstore bundle cannot be used: ${messageOf(error)}`);
  }
  if (entry.digest !== sha256Hex(subject)) return refuted("anchor-other-head", "the Rekor entry is of something else");
  const isItsLog = ({ id }: RekorLog): boolean => equalBytes(id, entry.logId);
  const root = sigstoreRoots(roots.sigstoreRoots).find(({ logs }) => logs.some(isItsLog));
  const log = root?.logs.find(isItsLog);
  const name = log?.url ?? JSON.stringify(entry.proof.checkpoint.split("\n", 1)[0]);
  const place = `entry ${entry.index} of the Rekor log ${name}`;
  if (!root || !log) return unproven("anchor-untrusted", `it claims ${place}, which no --sigstore-root lists`);
  const time = await checkTime(entry, subject, root, roots);
  if (time.result === "FAIL") return time;
  if (time.result === "PASS" && !isWithinWindow(log.validFor, time.existedBy)) {
    return unproven("anchor-untrusted", `${place} is dated outside the time in which that log's key is trusted`);
  }
  try {
    await checkLogEntry(entry, subject, log);
  } catch (error) {
    if (error instanceof UnsupportedAlgorithm) return unproven("anchor-unsupported", `for ${place}, ${error.message}`);
    return refuted("anchor-invalid", `${place} does not check: ${messageOf(error)}`);
  }
  const fault = entry.key ? undefined : (await import("./fulcio.js")).checkFulcioBundle(entry.json, subject, root.json);
  if (fault) return { ...fault, detail: `${place} does not check: ${fault.detail}` };
  return time.result === "PASS"
    ? { ...time, witness: `${place}, dated by ${time.witness}` }
    : { ...time, detail: `it is ${place}, but ${time.detail}` };
}

async function checkTime(
  entry: RekorEntry,
  subject: Uint8Array,
  root: SigstoreRoot,
  roots: Roots,
): Promise<ProofVerdict> {
  const { key, signature, promise } = entry;
  const given = tsaCertificates(roots.tsaRoots);
  const trustedAt = (time: number): Certificate[] =>
    root.authorities
      .flatMap(({ certificates, validFor }) => (isWithinWindow(validFor, time) ? certificates : []))
      .concat(given);
  const keyIsFixed = key === undefined || (await isLogKey(key, subject));
  const tokens = keyIsFixed ? entry.tokens : [];
  const verdicts = await Promise.all(tokens.map((token) => checkTimeStamp(token, signature, trustedAt)));
  if (promise) verdicts.push({ result: "PASS", existedBy: Number(promise.time) * 1000, witness: "the log" });
  const undated = unproven("anchor-no-time", "the log signs no time, and no token binds one to the head");
  return combineVerdicts(verdicts) ?? undated;
}
