// A record's canonical text. On the path of every stage, so its keys are written in order rather than sorted.
import { canonicalText } from "../../format/canonical.js";
import { ADDITIONS_VERSION, RECORD_FORMAT } from "../../format/layout.js";
import type { Additions, Entry, StageRecord } from "../../format/record.js";

export const UNANCHORED = { reason: "a record is written before any anchor exists", state: "unanchored" } as const;

export type OwnAdditions = Omit<Additions, "version" | "config" | "recipes">;

export type RecordMembers = Omit<StageRecord, "format" | "anchor" | "stagewire" | "coverage"> & {
  additions: OwnAdditions;
  /** Canonical text already. */
  config: string;
  coverage: string;
};

const json = JSON.stringify;
const ANCHOR = json(UNANCHORED);
const RECIPES = { config_digest: "R4", manifest_digest: "R4", prev: "R6" };

export function recordText(record: RecordMembers): string {
  const { emission, instrument, outcome, stage, time } = record;
  const instrumentText = json({
    config_digest: instrument.config_digest,
    id: instrument.id,
    kind: instrument.kind,
    manifest_digest: instrument.manifest_digest,
    rederivable: instrument.rederivable,
    rederivable_note: instrument.rederivable_note,
    version: instrument.version,
  });
  return (
    `{"anchor":${ANCHOR},"assertions":${canonicalText(record.assertions)},"coverage":${record.coverage},` +
    `"digest_source":"emitter","emission":{"gaps":${json(inKeyOrder(emission.gaps))},"policy":"${emission.policy}"},` +
    `"format":"${RECORD_FORMAT}","inputs":${json(record.inputs.map(orderedEntry))},"instrument":${instrumentText},` +
    `"outcome":${json(inKeyOrder(outcome))},"outputs":${json(record.outputs.map(orderedEntry))},` +
    `"prev":${json(record.prev)},"run_id":"${record.run_id}",` +
    `"stage":${json({ index: stage.index, instance: stage.instance, name: stage.name })},` +
    `"stagewire":${additionsText(record.additions, record.config)},` +
    `"time":{"ended":"${time.ended}","started":"${time.started}"}}`
  );
}

/** The type makes a new member of `Entry` an error here, rather than something that is dropped. */
function orderedEntry(entry: Entry): Record<keyof Entry, unknown> {
  return {
    bytes: entry.bytes,
    content: inKeyOrder(entry.content),
    cuts: inKeyOrder(entry.cuts),
    digest: entry.digest,
    file: entry.file,
    kept: entry.kept,
    label: entry.label,
    media_type: entry.media_type,
    merkle: inKeyOrder(entry.merkle),
    name: entry.name,
    normalised: entry.normalised,
    original: inKeyOrder(entry.original),
    partial: entry.partial,
    placeholders: entry.placeholders,
    position: entry.position,
    recipe: entry.recipe,
    role: entry.role,
    trust_class: entry.trust_class,
    type: entry.type,
  };
}

function additionsText(additions: OwnAdditions, config: string): string {
  const before = json({ call: additions.call, cites: inKeyOrder(additions.cites) }).slice(1, -1);
  const after: Record<Exclude<keyof Additions, "call" | "cites" | "config">, unknown> = {
    cut_from: additions.cut_from,
    edges: additions.edges?.map(({ basis, from, input, open, output }) => ({ basis, from, input, open, output })),
    error: inKeyOrder(additions.error),
    exchanges: inKeyOrder(additions.exchanges),
    input: additions.input && orderedEntry(additions.input),
    late_secrets: additions.late_secrets,
    not_recorded: inKeyOrder(additions.not_recorded),
    outside_calls: inKeyOrder(additions.outside_calls),
    parent: additions.parent,
    plan: inKeyOrder(additions.plan),
    recipes: RECIPES,
    recovered: additions.recovered,
    replay_of: inKeyOrder(additions.replay_of),
    version: ADDITIONS_VERSION,
    withheld: inKeyOrder(additions.withheld),
  };
  return `{${before && `${before},`}"config":${config},${json(after).slice(1)}`;
}

/** For structures whose keys are all ours: ASCII, and never integer-like. */
export function inKeyOrder(value: unknown): unknown {
  if (typeof value === "string") return value.toWellFormed();
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(inKeyOrder);
  const ordered: Record<string, unknown> = {};
  for (const key of Object.keys(value).sort()) ordered[key] = inKeyOrder((value as Record<string, unknown>)[key]);
  return ordered;
}

export function unlessEmpty<Item>(list: Item[]): Item[] | undefined {
  return list.length > 0 ? list : undefined;
}
