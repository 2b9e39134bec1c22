// A stage record and a manifest as they are stored. Members marked "ours" are stagewire's extensions to the
// specification, and are absent from runs of other implementations.
import type { Json } from "./canonical.js";
import type { Exchange } from "./http.js";
import type { BooleanText, Cut, Decimal, Kept, Recipe } from "./kept.js";

/** Weakest first. */
export const TRUST_CLASSES = ["externally-sourced", "model-generated", "operator-authored"] as const;
/** Where a value came from: the operator, a model or the outside world. */
export type Trust = (typeof TRUST_CLASSES)[number];
/** What a failed write does: `fail-closed` fails the call, and `fail-open` leaves a declared gap. */
export type Policy = "fail-closed" | "fail-open";

/** The record of one stage call, as it is stored. */
export interface StageRecord {
  format: string;
  run_id: string;
  stage: StageId;
  prev: string | null;
  /** A run reads the system's clock once, as it starts, and counts on from there with a monotonic clock. */
  time: { started: string; ended: string };
  instrument: RecordedInstrument;
  inputs: Entry[];
  outputs: Entry[];
  assertions: Assertions;
  outcome: Outcome;
  coverage: Coverage;
  /** `gaps` has those since the record before. Later records repeat a gap as a boundary. */
  emission: { policy: Policy; gaps: Gap[] };
  anchor: AnchorState;
  digest_source?: string;
  stagewire?: Additions;
}

export interface StageId {
  index: Decimal;
  name: string;
  instance?: Decimal;
}

export interface RecordedInstrument {
  id: string;
  kind: string;
  /** For a stage that names no instrument, `source-sha256:` and the digest of its function's source. */
  version: string;
  config_digest: string;
  manifest_digest: string;
  rederivable: BooleanText;
  /** Why `rederivable` is false. */
  rederivable_note?: string;
}

export interface Assertions {
  constants?: Record<string, string>;
  /** What the caller did not declare, such as `policy`, `instrument`, `stage`, `input:NAME` or `output:NAME`. */
  undeclared?: string[];
  /** From a served request's `traceparent`, or else from the active OpenTelemetry span. */
  trace_id?: string;
  [fact: string]: Json | undefined;
}

/**
 * Texts are shortened to 8,192 characters. An error has the status `never-ended` if its call was still open when the
 * run closed. The closing record has that status too if the run was recovered, or if such a call has no record.
 */
export type Outcome =
  | { class: "ok" }
  | { class: "refused"; reason: string }
  | { class: "error"; status: string; body: string; origin: string };

export interface Coverage {
  declared_stages: string[];
  emitting_stages: string[];
  optional_stages?: string[];
  /** Each is named after the stage that it arose in. Later records repeat one for each kind and stage. */
  boundaries: Boundary[];
  completeness: "complete" | "incomplete";
  outputs_kept?: string;
}

export interface Boundary {
  kind: string;
  name: string;
  note: string;
}

/** Why a stage call has no whole record. A later release may add codes, and a gap with an unknown code is still a gap. */
export const GAP_CODES = {
  "never-ended": "The call, or the run's function, was still open when the run closed or the process died.",
  "write-failed": "The call's record could not be written.",
  "capture-failed": "Some traffic, or part of a stream, could not be captured.",
  "late-failure": "The call failed after its record had been written.",
  "bad-argument": "`tag()` or `secret()` was given something that it could not use.",
  "wrong-run": "A call or a request ran in another run's async context. Both runs declare the gap.",
};
export type GapCode = keyof typeof GAP_CODES;

export interface Gap {
  /** The index of the record that declares it. */
  index: Decimal;
  stage: string;
  reason: string;
  /** Ours: the call that has no whole record, or `stagewire.close` for a gap of the run as a whole. */
  node?: string;
  /** Ours, after release 0.2.0: a `GapCode`, or one that a later release added. Programs go by this, not by `reason`. */
  code?: string;
}

interface AnchorState {
  state: "anchored" | "unanchored";
  reason: string;
}

/**
 * - `argument`, `result`: of the call. A call that returns `undefined` has no result.
 * - `items`: what the application pulled from a stream: an R4 list, or R1 for a stream of bytes.
 * - `value`, `file`, `chunks`, `set`, `claims`: from the methods of `current()`.
 * - `parent`: a text that chunks or claims point into, where no other entry of the record has those bytes.
 * - `request`, `response`: HTTP bodies.
 * - `edge`: an earlier record.
 */
export const ROLES = [
  "argument",
  "result",
  "items",
  "value",
  "file",
  "chunks",
  "set",
  "claims",
  "parent",
  "request",
  "response",
  "edge",
] as const;
export type Role = (typeof ROLES)[number];

export type PartialCode = "reader-stopped" | "stream-failed";

export type BytesType = "Buffer" | "Uint8Array" | "ArrayBuffer";

/** An input or an output. The optional members are ours. */
export interface Entry {
  name: string;
  digest: string;
  bytes: Decimal;
  media_type: string;
  trust_class: Trust;
  recipe?: Recipe;
  role?: Role;
  /** In a run of ours, absent only for an edge and where `kept` is "false". */
  file?: string;
  /** Marks a file whose digest was recorded, but whose bytes the caller chose not to keep. */
  kept?: "false";
  /** The caller's name for it, where `name` had to differ. */
  label?: string;
  /** An argument's position in the call, from "0". */
  position?: Decimal;
  /** The JavaScript type that raw bytes had in the application. */
  type?: BytesType;
  /** Marks the chunk list of one document. The name is in the list, so that a record can be shared without it. */
  document?: "true";
  /** Line endings or a byte-order mark were normalised (R2). A rederivable stage then also keeps the `original`. */
  normalised?: "true";
  original?: Kept;
  cuts?: Cut[];
  /** How many parts of the value are placeholders. */
  placeholders?: Decimal;
  /** Why these are not all of the bytes. */
  partial?: string;
  /** Set if a partial stream lost nothing that the application saw: it stopped reading, or the stream failed. */
  partial_code?: PartialCode;
  /** For a set: the Merkle root of its items' digests. `content` then holds the items' bytes, joined. */
  merkle?: { root: string; leaves: Decimal; odd_leaf: "promote"; recipe: "R5" };
  content?: Kept;
}

/** The `stagewire` member. A list that would be empty is left out. */
export interface Additions {
  version: string;
  /**
   * The call's number in order of starting, from "1"; the chain is in order of finishing. A closing record has none.
   */
  call?: Decimal;
  /** The node that this call was made inside. It may come later in the chain, or be a gap. */
  parent?: string;
  /** The instrument's settings in the value encoding. `config_digest` is the digest of this. */
  config: Json;
  recipes: { config_digest: "R4"; manifest_digest: "R4"; prev: "R6" };
  /** First record only. Each record's `manifest_digest` is the digest of this. */
  plan?: Plan;
  /** First record only: the run's `input`, unless it had none or it is withheld. */
  input?: Entry;
  /** First record only. */
  replay_of?: Citation;
  /** First record only. The run holds late work of that one: the first run, or its previous continuation. */
  continues?: Citation;
  /** The run's tags that were set, or changed, since the record before. */
  tags?: Tags;
  /** Values that tags had since the record before, and that were replaced before this one. */
  replaced_tags?: Tags[];
  /** First record only: 128 random bits in hex, so that an erased run's content cannot be guessed from its head. */
  salt?: string;
  /** The function returned a promise without being declared async, so a replay's stub must return a promise too. */
  promised?: "true";
  /** Whom a driver's call went to, such as `postgres://db:5432`. */
  peer?: string;
  edges?: Edge[];
  cites?: Citation[];
  /** Other runs that it cites with no head, so that nothing binds their content. */
  cites_by_id?: string[];
  /** First record only: the run began with a ticket, whose run is the first of `cites_by_id`. */
  ticket?: "true";
  /** First record only: the trace of the OpenTelemetry span in which the run began. */
  trace_id?: string;
  /** The HTTP calls that the stage made. */
  exchanges?: Exchange[];
  /** The values that have no entry because the operator withheld them. */
  withheld?: Withheld[];
  /** The values that have no entry for another reason. */
  not_recorded?: NotRecorded[];
  /** Members of this record, other than entries and exchanges, from which a secret was cut. */
  cut_from?: string[];
  /** What the stage threw or, in the closing record, what the run's function threw. */
  error?: { name: string; message: string; cause?: string };
  /** Closing record only: HTTP calls in the run but in no stage, or whose stage is unknown. */
  outside_calls?: OutsideCall[];
  /** Closing record only: files that hold a secret which was learned after they were written. */
  late_secrets?: string[];
  /** Closing record only: `stagewire recover` wrote it. */
  recovered?: "true";
}

export type Tags = Record<string, string>;

export interface Plan {
  /** Any other stage may run too, as under `stagewire/register`. */
  any_stage?: "true";
  stages: PlannedStage[];
}

export interface PlannedStage {
  name: string;
  optional?: "true";
  /** Absent for a stage that the run named by a string. */
  pin?: { id: string; version: string; config_digest: string; rederivable: BooleanText };
}

export interface Edge {
  from: string;
  basis: "same-object" | "equal-bytes" | "declared";
  /** This record's input and that record's output. With `equal-bytes` their digests are equal. */
  input?: string;
  output?: string;
  /** `from` had no record yet, so no `receipt:` input cites it. It comes later in the chain, or is a gap. */
  open?: "true";
}

/** A reference to another run, by its id and its chain head. */
export interface Citation {
  id: string;
  head: string;
}

export interface Withheld {
  side: "input" | "output" | "run-input" | "error";
  name: string;
  role?: Role;
  position?: Decimal;
  trust_class?: Trust;
  reason: string;
}

export interface NotRecorded {
  side: "input" | "output" | "run-input" | "wire" | "assertion" | "edge";
  name: string;
  role?: Role;
  position?: Decimal;
  reason: string;
}

export interface OutsideCall {
  method: string;
  origin: string;
  owner: "no-stage" | "unknown";
  count: Decimal;
  /** The calls carried a tracer's batches, and cost no completeness. */
  telemetry?: "true";
}

/** A closed run's `MANIFEST.json`, which lists its records in order and gives its head. */
export interface Manifest {
  format: string;
  run_id: string;
  chain: ChainLink[];
  chain_head: string;
  anchor: AnchorState;
  edges?: { from: string; to: string }[];
  gaps?: Gap[];
  outputs_kept?: string;
  stagewire?: {
    version: string;
    recovered?: "true";
    /**
     * The run's function returned the result of its last stage call, so the closing record does not repeat it.
     * No digest covers this, so it serves for showing a run and never for passing one.
     */
    output?: "last-result";
  };
}

/** A manifest, with the members that only other implementations write. */
export interface AnyManifest extends Manifest {
  boundaries?: Boundary[];
  declared_edges?: { from: string; to: string; repeats?: string }[];
}

export interface ChainLink {
  index: Decimal;
  stage: string;
  instance?: Decimal;
  file: string;
  digest: string;
}

/** Whether an entry is a list that the format defines, in plain JSON, and not an encoded value of the application. */
export function isCollection({ role }: Entry): boolean {
  return role === "chunks" || role === "set" || role === "claims";
}
