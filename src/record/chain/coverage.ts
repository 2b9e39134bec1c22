// What a run's records have covered so far.
import { type Boundary, CLOSING_STAGE, type Coverage } from "../../format/index.js";
import { unlessEmpty } from "../../util/index.js";

export function coverageAtStart(declared_stages: string[], optional: string[]): Coverage {
  const optional_stages = unlessEmpty(optional);
  return { boundaries: [], completeness: "incomplete", declared_stages, emitting_stages: [], optional_stages };
}

/** As a record of `stage` states it, with that record's own boundaries in full. */
export function coverageAfter(before: Coverage, stage: string, own: readonly Boundary[]): Coverage {
  const isNew = stage !== CLOSING_STAGE && !before.emitting_stages.includes(stage);
  // Earlier ones are repeated once for each kind and stage, or they would grow with the run.
  const earlier = distinct(before.boundaries, ({ kind, name }) => [kind, name]);
  const boundaries = distinct([...earlier, ...own], ({ kind, name, note }) => [kind, name, note]);
  const emitting = isNew ? [...before.emitting_stages, stage] : before.emitting_stages;
  const declared = before.declared_stages;
  const allEmitted =
    declared.length > 0 && emitting.length === declared.length && emitting.every((name) => declared.includes(name));
  const completeness = allEmitted && boundaries.length === 0 ? "complete" : "incomplete";
  return { ...before, boundaries, completeness, emitting_stages: emitting };
}

function distinct(boundaries: Boundary[], identity: (boundary: Boundary) => string[]): Boundary[] {
  if (boundaries.length < 2) return boundaries;
  const first = new Map<string, Boundary>();
  for (const boundary of boundaries) {
    const key = JSON.stringify(identity(boundary));
    if (!first.has(key)) first.set(key, boundary);
  }
  return [...first.values()];
}
