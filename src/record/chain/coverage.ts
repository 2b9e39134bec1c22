import { CLOSING_STAGE } from "../../format/layout.js";
import type { Boundary } from "../../format/record.js";

/** What a run's records have covered so far. Immutable, so a record that fails to be written leaves no trace in it. */
export class Coverage {
  readonly complete: boolean;
  readonly text: string;
  readonly #declared: readonly string[];
  readonly #optional: readonly string[];
  readonly #emitting: ReadonlySet<string>;
  readonly #boundaries: readonly Boundary[];

  constructor(
    declared: readonly string[],
    optional: readonly string[],
    emitting: ReadonlySet<string> = new Set(),
    boundaries: readonly Boundary[] = [],
  ) {
    this.#declared = declared;
    this.#optional = optional;
    this.#emitting = emitting;
    this.#boundaries = boundaries;
    this.complete =
      declared.length > 0 &&
      boundaries.length === 0 &&
      emitting.size === declared.length &&
      declared.every((name) => emitting.has(name));
    this.text = JSON.stringify({
      boundaries: boundaries.map(({ kind, name, note }) => ({ kind, name, note })),
      completeness: this.complete ? "complete" : "incomplete",
      declared_stages: declared,
      emitting_stages: [...emitting],
      optional_stages: optional.length > 0 ? optional : undefined,
    });
  }

  /** As a record of `stage` states it, with that record's own boundaries in full. */
  with(stage: string, boundaries: readonly Boundary[]): Coverage {
    const emitted = stage === CLOSING_STAGE || this.#emitting.has(stage);
    if (emitted && boundaries.length === 0) return this;
    const emitting = emitted ? this.#emitting : new Set(this.#emitting).add(stage);
    const all =
      boundaries.length === 0
        ? this.#boundaries
        : distinct([...this.#boundaries, ...boundaries], ({ kind, name, note }) => [kind, name, note]);
    return new Coverage(this.#declared, this.#optional, emitting, all);
  }

  /** As later records repeat it: one boundary for each kind and stage, or they would grow with the run. */
  carried(): Coverage {
    if (this.#boundaries.length < 2) return this;
    const first = distinct(this.#boundaries, ({ kind, name }) => [kind, name]);
    if (first.length === this.#boundaries.length) return this;
    return new Coverage(this.#declared, this.#optional, this.#emitting, first);
  }
}

function distinct(boundaries: readonly Boundary[], identity: (boundary: Boundary) => string[]): Boundary[] {
  const seen = new Set<string>();
  return boundaries.filter((boundary) => seen.size < seen.add(JSON.stringify(identity(boundary))).size);
}
