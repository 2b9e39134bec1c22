import { StagewireError } from "../format/index.js";

/**
 * The `code` of a `ReplayError`.
 * - `unverified-run`: the run does not pass `verify`.
 * - `foreign-run`: another tool wrote the run, so it holds no inputs.
 * - `bad-module`: the file is missing, does not load, never listens, or exports nothing to replay.
 * - `bad-ignore`: a field to ignore has no name.
 * - `bad-option`: an option cannot be used, such as a stub for a stage that the run lacks.
 */
export type ReplayErrorCode = "unverified-run" | "foreign-run" | "bad-module" | "bad-ignore" | "bad-option" | "refused";

/** `refused` is what the replayed code sees when it makes a call that the run does not hold. */
export class ReplayError extends StagewireError<ReplayErrorCode> {}
