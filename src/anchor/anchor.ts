// R8: publishing a run's head, or the newest batch of a store.

import type { SealedRun } from "../format/index.js";
import type { Batch } from "../ledger/index.js";
import { locateEvidence, type Store } from "../read/index.js";
import { codeOf, messageOf } from "../util/index.js";
import { checkErased, checkProof } from "../verify/index.js";
import { AnchorError } from "./errors.js";
import { type AnchorTarget, addAnchor, anchorsAt, type StoredAnchor } from "./place.js";
import { type Review, type ReviewOptions, reviewRuns } from "./review/review.js";
import { acceptedNames } from "./review/scanner.js";
import { namedServices, type ServiceOptions } from "./services/named.js";
import type { Service } from "./services/service.js";
import { verifiedHead } from "./verified.js";

/** Where `anchor` publishes the head. Name at least one service: there is no default. */
export interface AnchorOptions extends ServiceOptions, Pick<ReviewOptions, "accept" | "onProgress"> {
  /** Calls each service even if the head already has an anchor of that kind, as for a second time-stamp authority. */
  again?: boolean;
}

/** The head that `anchor` published, and how each service answered. */
export interface AnchorResult {
  /** The run's chain head, or the batch's digest. */
  head: string;
  run?: string;
  batch?: number;
  /** Absent if there was nothing to publish. */
  review?: Review;
  /** Sealed runs that no longer verify, which `accept: ["unverified"]` let through. */
  unverified?: { id: string; reason: string }[];
  anchors: AnchorOutcome[];
}

/** One service's answer: the file that holds its proof, or why there is none. */
export type AnchorOutcome = { method: string; service: string } & (
  | { status: "added" | "present" /** From the store's root. */; file: string }
  | { status: "failed"; error: string }
);

/** Review found something that `accept` does not name. Nothing was sent. */
export class FindingsError extends AnchorError {
  readonly review: Review;

  constructor(review: Review) {
    super(
      "review-findings",
      "Not anchored: review has findings. Remove their runs with `stagewire erase`, or accept each with --accept ID.",
    );
    this.review = review;
  }
}

/**
 * Verifies and reviews what `location` commits to, then publishes its digest with each named service. One service's
 * failure is an outcome, and does not stop the others. Repeating a call sends only what is still missing.
 */
export async function anchor(location: string, options: AnchorOptions): Promise<AnchorResult> {
  const services = await namedServices(options);
  const { store, run } = await locateEvidence(location);
  const id = run?.id;
  const batches = id === undefined ? await store.ledger.batches() : [];
  const place =
    id === undefined ? newestBatch(store, batches) : { store, folder: id, head: await verifiedHead(store, id) };
  const present = options.again ? [] : await soundAnchors(place);
  const wanted = services.filter((service) => !madeBy(service, present));
  const result: AnchorResult = { head: place.head, run: id, batch: batches.at(-1)?.number, anchors: [] };
  if (wanted.length > 0) {
    const fresh = await batchesNewTo(wanted, store, batches);
    const sealed = fresh.flatMap(({ runs }) => runs);
    const unverified = await unverifiedAmong(store, sealed);
    if (unverified[0] && !acceptedNames(options.accept).has("unverified")) {
      const advice = "To anchor the ledger all the same, which keeps the proof of that, add --accept unverified.";
      throw new AnchorError("not-verified", `${unverified[0].reason} ${advice}`);
    }
    if (unverified.length > 0) result.unverified = unverified;
    result.review = await reviewRuns(store, id === undefined ? sealed.map((run) => run.id) : [id], fresh, options);
    if (result.review.findings.some(({ accepted }) => !accepted)) throw new FindingsError(result.review);
  }
  for (const service of services) {
    const file = madeBy(service, present)?.file;
    const outcome = file ? { status: "present" as const, file } : await publish(service, place);
    result.anchors.push({ method: service.method, service: service.name, ...outcome });
  }
  return result;
}

/** Each batch names the one before it, so the newest commits to them all. */
function newestBatch(store: Store, batches: Batch[]): Required<AnchorTarget> {
  const batch = batches.at(-1);
  if (batch) return { store, folder: batch.folder, head: batch.digest };
  throw new AnchorError(
    "nothing-to-anchor",
    `${store.location} is no run and has no batch. Run \`stagewire seal\` on it.`,
  );
}

async function soundAnchors(place: AnchorTarget): Promise<StoredAnchor[]> {
  const anchors = await anchorsAt(place);
  const verdicts = await Promise.all(anchors.map((anchor) => checkProof(anchor, {})));
  return anchors.filter((_, at) => verdicts[at]?.result !== "FAIL");
}

function madeBy(service: Service, anchors: StoredAnchor[]): StoredAnchor | undefined {
  return anchors.findLast((anchor) => anchor.method === service.method && service.issued(anchor));
}

/** The batches after the last one that all of `services` have seen. */
async function batchesNewTo(services: Service[], store: Store, batches: Batch[]): Promise<Batch[]> {
  let unseen = services;
  let from = batches.length;
  for (const { folder, digest } of batches.toReversed()) {
    const anchors = await anchorsAt({ store, folder, head: digest });
    unseen = unseen.filter((service) => !madeBy(service, anchors));
    if (unseen.length === 0) break;
    from--;
  }
  return batches.slice(from);
}

async function unverifiedAmong(store: Store, runs: SealedRun[]): Promise<{ id: string; reason: string }[]> {
  store.ledger.assumeExists();
  const unverified: { id: string; reason: string }[] = [];
  for (const { id, head } of runs) {
    const erasure = await checkErased(store.run(id), id);
    if (erasure?.every(({ result }) => result !== "FAIL")) continue;
    try {
      await verifiedHead(store, id, head);
    } catch (error) {
      if (!(error instanceof AnchorError)) throw error;
      unverified.push({ id, reason: error.message });
    }
  }
  return unverified;
}

type Published = { status: "added"; file: string } | { status: "failed"; error: string };

async function publish(service: Service, place: Required<AnchorTarget>): Promise<Published> {
  try {
    const answer = await service.submit(place.head);
    return {
      status: "added",
      file: await addAnchor(place, { chain_head: place.head, method: service.method, ...answer }),
    };
  } catch (error) {
    if (codeOf(error) !== "service-failed") throw error;
    return { status: "failed", error: messageOf(error) };
  }
}
