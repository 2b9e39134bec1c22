// Where a value came from: the outputs of a run so far, by identity and by digest.
import type { Edge, Trust } from "../../format/index.js";
import type { WrittenRecord } from "../chain/chain.js";
import { childObjects } from "../value/kinds.js";

/** Shorter values are too often equal by coincidence to count as an edge. */
const MIN_EQUAL_BYTES = 32;

/** A call, as later records cite it. It holds none of the call's values. */
export interface CallNode {
  name: string;
  record?: WrittenRecord;
  /** The `contentKey` of its result. */
  result?: string;
}

/** Equal for equal values. The digest alone is the same for `true` and `"true"`. */
export function contentKey(taken: { recipe: string; digest: string } | undefined): string | undefined {
  return taken && taken.recipe + taken.digest;
}

export interface ValueOrigin {
  node: CallNode;
  output: string;
  trust: Trust;
  digest: string;
  withheld: boolean;
}

export interface ValueLink {
  source: ValueOrigin;
  basis: Edge["basis"];
}

export class Lineage {
  readonly #byObject = new WeakMap<object, ValueOrigin>();
  readonly #byDigest = new Map<string, ValueOrigin>();

  /** Where two outputs hold the same thing, the later is the nearer source. */
  add(source: ValueOrigin, value?: unknown): void {
    this.#byDigest.set(source.digest, source);
    if (typeof value !== "object" || value === null) return;
    this.#byObject.set(value, source);
    for (const child of childObjects(value)) this.#byObject.set(child, source);
  }

  /** The earlier outputs that an input is, holds or equals. `bytes` is absent where they do not stand for the whole value. */
  trace(value: unknown, bytes?: { digest: string; length: number }): ValueLink[] {
    const same = this.#sameObject(value);
    if (same.length > 0) return same.map((source) => ({ source, basis: "same-object" }));
    const source = bytes && bytes.length >= MIN_EQUAL_BYTES ? this.#byDigest.get(bytes.digest) : undefined;
    return source ? [{ source, basis: "equal-bytes" }] : [];
  }

  /** For `from()`, where the caller vouches for the edge, so that even a short value will do. */
  find(value: unknown, digest: () => string): ValueLink[] {
    const same = this.#sameObject(value);
    const sources = same.length > 0 ? same : [this.#byDigest.get(digest()) ?? []].flat();
    return sources.map((source) => ({ source, basis: "declared" }));
  }

  hasOutput(value: object): boolean {
    return this.#byObject.has(value);
  }

  clear(): void {
    this.#byDigest.clear();
  }

  #sameObject(value: unknown): ValueOrigin[] {
    if (typeof value !== "object" || value === null) return [];
    const whole = this.#byObject.get(value);
    if (whole) return [whole];
    return [...new Set(childObjects(value).flatMap((child) => this.#byObject.get(child) ?? []))];
  }
}
