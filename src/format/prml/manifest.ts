// A PRML manifest: its fields (§2), its hash (§4), its verdict (§5) and its amendments (§6).

import { listed, quoted, sha256Hex } from "../../util/index.js";
import {
  describeMisfit,
  isObject,
  matching,
  misfitPath,
  object,
  oneOf,
  optional,
  type Shape,
  satisfying,
  text,
} from "../shape.js";
import { timestamp } from "../timestamp.js";
import { type PrmlMapping, prmlText } from "./canonical.js";
import type { PrmlDocument } from "./read.js";

const FIRST_FORMAT = "prml/0.1";
const SECOND_FORMAT = "prml/0.2";
const COMPARATORS = [">=", ">", "==", "<=", "<"] as const;
const DEFAULT_TOLERANCE = 1e-9;

/** What a manifest says that an evaluation will show. */
export interface PrmlClaim {
  /** The manifest's `claim_id`, which its amendments keep. */
  id: string;
  /** The manifest's SHA-256, in hex. */
  hash: string;
  metric: string;
  comparator: (typeof COMPARATORS)[number];
  threshold: number;
  /** For the comparator `==`: the values must differ by less than this. */
  tolerance?: number;
  dataset: { id: string; hash: string };
}

export interface PrmlManifest extends Pick<PrmlDocument, "errorAt"> {
  claim: PrmlClaim;
  canonical: string;
  createdAt: string;
  priorHash: string | undefined;
  seed: bigint | null;
  modelVersion: string | null;
}

const isNumber = (value: unknown): boolean =>
  (typeof value === "number" || typeof value === "bigint") && Number.isFinite(Number(value));

function textUpTo(most: number, least = 0): Shape {
  const fits = (value: unknown): boolean =>
    typeof value === "string" && value.length >= least && [...value].length <= most;
  return satisfying(`a string of ${least} to ${most} characters`, fits);
}

export const HEX_HASH = matching("64 lowercase hex digits", /^[0-9a-f]{64}$/);
const nonEmpty = matching("a string that is not empty", /./s);
const openMapping = optional(satisfying("a mapping", isObject));

const FIELDS = object("", {
  version: oneOf(FIRST_FORMAT, SECOND_FORMAT),
  claim_id: matching("a UUIDv7", /^[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/i),
  created_at: timestamp,
  metric: textUpTo(256, 1),
  comparator: satisfying(`one of ${listed(COMPARATORS)}, in quotes`, (value) => COMPARATORS.includes(value as never)),
  threshold: satisfying("a finite number", isNumber),
  dataset: object("dataset.", { id: nonEmpty, hash: HEX_HASH, uri: optional(text) }),
  seed: satisfying(
    "null, or an integer from 0 to 2^64-1",
    (seed) => seed === null || (typeof seed === "bigint" && seed === BigInt.asUintN(64, seed)),
  ),
  producer: object("producer.", { id: nonEmpty, signature: optional(text) }),
  metric_args: openMapping,
  model: openMapping,
  code: openMapping,
  compute_envelope: openMapping,
  prior_hash: optional(matching("64 hex digits", /^[\da-f]{64}$/i)),
  notes: optional(textUpTo(4096)),
});

/** The members that we read, once `FIELDS` has passed them. */
type Fields = PrmlMapping &
  Pick<PrmlClaim, "metric" | "comparator" | "dataset"> & {
    claim_id: string;
    created_at: string;
    seed: bigint | null;
    prior_hash?: string;
    metric_args?: PrmlMapping;
    model?: PrmlMapping;
  };

export function prmlManifestOf({ value, errorAt }: PrmlDocument): PrmlManifest {
  const unknown = new Set<string>();
  const misfit = FIELDS(value, unknown);
  // Unknown names are reported first, since a misspelt name also shows up as a missing one.
  for (const name of unknown) {
    throw errorAt(
      `.${name}`,
      `${quoted(name)} is not a field of PRML. Correct it, or move it under metric_args or notes`,
    );
  }
  if (misfit) throw errorAt(misfitPath(misfit), describeMisfit(misfit));
  const fields = value as Fields;
  const { claim_id: id, metric, comparator, dataset } = fields;
  const tolerance = fields.metric_args?.tolerance ?? DEFAULT_TOLERANCE;
  if (comparator === "==" && !isNumber(tolerance)) {
    throw errorAt(".metric_args.tolerance", "metric_args.tolerance must be a number");
  }
  const canonical = manifestText(fields);
  const version = fields.model?.version;
  return {
    claim: {
      ...{ id, hash: sha256Hex(canonical), metric, comparator, threshold: Number(fields.threshold) },
      ...(comparator === "==" && { tolerance: Number(tolerance) }),
      dataset: { id: dataset.id, hash: dataset.hash },
    },
    canonical,
    createdAt: fields.created_at,
    priorHash: fields.prior_hash?.toLowerCase(),
    seed: fields.seed,
    modelVersion: typeof version === "string" ? version : null,
    errorAt,
  };
}

/** A manifest's canonical text. `threshold` is respelt: as a float in 0.1, and in 0.2 as an integer if it is whole. */
export function manifestText(fields: PrmlMapping): string {
  const number = Number(fields.threshold);
  const asInteger = fields.version === SECOND_FORMAT && Number.isSafeInteger(number);
  return prmlText({ ...fields, threshold: asInteger ? BigInt(number) : number });
}

export function verdictOn(
  { comparator, threshold, tolerance = DEFAULT_TOLERANCE }: PrmlClaim,
  observed: number,
): "pass" | "fail" {
  const holds = {
    ">=": observed >= threshold,
    ">": observed > threshold,
    "==": Math.abs(observed - threshold) < tolerance,
    "<=": observed <= threshold,
    "<": observed < threshold,
  };
  return holds[comparator] ? "pass" : "fail";
}

/** Such as `accuracy >= 0.85`. */
export function claimText({ metric, comparator, threshold, tolerance }: PrmlClaim): string {
  return `${metric} ${comparator} ${threshold}${tolerance === undefined ? "" : ` (within ${tolerance})`}`;
}
