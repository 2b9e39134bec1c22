import { dirname } from "node:path";
import { StagewireError } from "../format/index.js";
import { codeOf, messageOf, processWide } from "../util/index.js";

/**
 * The `code` of a `RecordError`:
 * - `bad-argument`, `bad-name`: an option, a stage's name or a run's id is not valid.
 * - `bad-key`: the `sign` key cannot be read, or is not a private Ed25519 key.
 * - `run-exists`: the store already has a run with this id.
 * - `undeclared`: under `strict`, a label, an instrument, the policy or a stage was not declared.
 * - `unpinned-receipt`: a `rederivable` stage has no instrument.
 * - `write-failed`, `limit-exceeded`: a record could not be written, or would pass a limit.
 */
export type RecordErrorCode =
  | "bad-argument"
  | "bad-key"
  | "bad-name"
  | "run-exists"
  | "undeclared"
  | "unpinned-receipt"
  | "write-failed"
  | "limit-exceeded";

/**
 * The recorder was called wrongly, or could not write a run. Lesser faults are process warnings of the type
 * `StagewireWarning`, with codes such as `bad-tag`, `bad-ticket`, `late-call`, `no-capture`, `onClose-failed`,
 * `push-failed`, `unhandled-rejection`, `unknown-driver`, `withheld-limit`, `write-failed` and `wrong-run`.
 */
export class RecordError extends StagewireError<RecordErrorCode> {}

export const REFUSAL = Symbol.for("stagewire.refusal");

/**
 * Thrown in a stage, it gives the outcome `refused`, with the message as the reason. See also `isRefusal`. Each
 * enclosing stage that it passes through is `refused` too.
 */
export class Refusal extends Error {
  override name = "Refusal";

  static {
    // A brand, since `instanceof` would miss a refusal from another copy of the package.
    Object.defineProperty(Refusal.prototype, REFUSAL, { value: true });
  }
}

export function isObjectOrFunction(value: unknown): value is object {
  return (typeof value === "object" && value !== null) || typeof value === "function";
}

export function misuse(message: string): RecordError {
  return new RecordError("bad-argument", message);
}

export function badArgument(what: string, wanted: string, got: unknown): RecordError {
  return misuse(`${what} must be ${wanted}; got ${describe(got)}.`);
}

function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 80));
  if (Array.isArray(value)) return "an array";
  if (typeof value === "function") return "a function";
  return isObjectOrFunction(value) ? "an object" : String(value);
}

export function warn(code: string, message: string): void {
  process.emitWarning(message, { type: "StagewireWarning", code });
}

export function overLimit(message: string): RecordError {
  return new RecordError("limit-exceeded", message);
}

const FIXES: Record<string, string> = {
  ENOSPC: "The disk is full: free some space",
  EDQUOT: "The disk quota is used up: free some space",
  EACCES: "The folder is not writable: change its permissions, or give another `dir`",
  EPERM: "The folder is not writable: change its permissions, or give another `dir`",
  EROFS: "The file system is read-only: give another `dir`",
  ENOENT: "The run's folder is gone: leave it in place until the run has closed",
  ENOTDIR: "Part of `dir` is a file: give a folder",
  EMFILE: "The process has too many open files: close some, or raise the limit",
  ENFILE: "The system has too many open files: close some, or raise the limit",
};

export function writeFailure(what: string, dir: string, cause: unknown): RecordError {
  const code = cause instanceof RecordError ? cause.code : "write-failed";
  const fix = FIXES[codeOf(cause) ?? ""];
  const why = fix ? `(${codeOf(cause)}). ${fix}` : `(${messageOf(cause)})`;
  return new RecordError(code, `${what} of the run in ${dir} could not be written ${why}.`, { cause });
}

/** A full or read-only disk fails every run in the same way, so each store warns of each system error once. */
export function warnOfWriteFailure(dir: string, error: unknown, consequence = ""): void {
  const code = codeOf(error instanceof RecordError ? error.cause : error) ?? "";
  // A missing folder is the fault of one run, and not of its store.
  if (/^E[A-Z]+$/.test(code) && code !== "ENOENT") {
    const warned = processWide("write-warnings", () => new Set<string>());
    const key = `${code} ${dirname(dir)}`;
    if (warned.has(key)) return;
    warned.add(key);
  }
  warn("write-failed", messageOf(error) + consequence);
}
