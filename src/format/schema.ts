// The members of a record and of a manifest, by the version that the file names. Released rules never change.
import { CLAIM_RESULTS, OFFSET_UNIT } from "./collections.js";
import { RECIPES } from "./kept.js";
import { isPortableName } from "./layout.js";
import { ROLES, TRUST_CLASSES } from "./record.js";
import {
  anything,
  because,
  decimal,
  digestForm,
  flag,
  isObject,
  listOf,
  matching,
  named,
  nullable,
  object,
  oneOf,
  optional,
  type Shape,
  satisfying,
  text,
} from "./shape.js";
import { timestamp } from "./timestamp.js";

// Version 1 of what stagewire adds to a record, and of the documents behind chunks, sets and claims.

const marker = optional(oneOf("true"));
const maybeList = (prefix: string, members: Record<string, Shape>): Shape => optional(listOf(object(prefix, members)));

const recipe = oneOf(...RECIPES);
const role = oneOf(...ROLES);
const kept = { digest: digestForm, bytes: decimal, recipe, file: text };
const cuts = maybeList("cuts[].", { start: optional(decimal), end: optional(decimal), reason: text });

const ENTRY_ADDITIONS = {
  recipe,
  role: optional(role),
  file: optional(text),
  kept: optional(oneOf("false")),
  label: optional(text),
  position: optional(decimal),
  type: optional(text),
  document: marker,
  normalised: marker,
  original: optional(object("original.", kept)),
  cuts,
  placeholders: optional(decimal),
  partial: optional(text),
  partial_code: optional(text),
  merkle: optional(
    object("merkle.", { root: digestForm, leaves: decimal, odd_leaf: oneOf("promote"), recipe: oneOf("R5") }),
  ),
  content: optional(object("content.", kept)),
};

const message = object("exchanges[].message.", {
  head: text,
  head_form: oneOf("wire", "decoded-fields"),
  head_cuts: cuts,
  body: optional(text),
  no_body: optional(oneOf("empty", "withheld", "not-recorded")),
  decoded: marker,
  framing: optional(object("framing.", { ...kept, cuts })),
  trailers: optional(text),
  trailer_cuts: cuts,
  unsearched: optional(text),
  body_exact: flag,
  inexact: optional(text),
});

const citation = object("cites[].", {
  id: satisfying("a run's id", (id) => typeof id === "string" && isPortableName(id)),
  head: digestForm,
});

const tags = satisfying(
  "an object of strings",
  (found) => isObject(found) && Object.values(found).every((value) => typeof value === "string"),
);

const pin = object("pin.", { id: text, version: text, config_digest: digestForm, rederivable: flag });
const absence = { side: text, name: text, role: optional(role), position: optional(decimal), reason: text };

function additionsShape(entry: Shape): Shape {
  return object("stagewire.", {
    version: text,
    call: optional(decimal),
    parent: optional(text),
    config: anything,
    recipes: object("recipes.", { config_digest: oneOf("R4"), manifest_digest: oneOf("R4"), prev: oneOf("R6") }),
    plan: optional(
      object("plan.", {
        any_stage: marker,
        stages: listOf(object("plan.stages[].", { name: text, optional: marker, pin: optional(pin) })),
      }),
    ),
    input: optional(entry),
    replay_of: optional(citation),
    continues: optional(citation),
    tags: optional(tags),
    replaced_tags: optional(listOf(tags)),
    salt: optional(text),
    edges: maybeList("edges[].", {
      from: text,
      basis: oneOf("same-object", "equal-bytes", "declared"),
      input: optional(text),
      output: optional(text),
      open: marker,
    }),
    cites: optional(listOf(citation)),
    cites_by_id: optional(listOf(text)),
    ticket: optional(oneOf("true")),
    trace_id: optional(text),
    exchanges: maybeList("exchanges[].", {
      transport: text,
      method: text,
      url: text,
      peer: optional(text),
      via: optional(text),
      telemetry: marker,
      started: timestamp,
      ended: optional(timestamp),
      status: optional(decimal),
      state: oneOf("complete", "partial", "failed"),
      reason: optional(text),
      request: message,
      response: optional(message),
    }),
    withheld: maybeList("withheld[].", { ...absence, trust_class: optional(oneOf(...TRUST_CLASSES)) }),
    not_recorded: maybeList("not_recorded[].", absence),
    cut_from: optional(listOf(text)),
    error: optional(object("error.", { name: text, message: text, cause: optional(text) })),
    outside_calls: maybeList("outside_calls[].", {
      method: text,
      origin: text,
      owner: text,
      count: decimal,
      telemetry: marker,
    }),
    late_secrets: optional(listOf(text)),
    promised: marker,
    peer: optional(text),
    recovered: marker,
  });
}

const span = { parent: digestForm, start: decimal, end: decimal, digest: digestForm, widened: marker };
const spanned = { unit: oneOf(OFFSET_UNIT), recipe: oneOf("R3") };

export const CHUNK_LIST = object("chunks.", {
  ...spanned,
  document: optional(object("chunks.document.", { name: text, version: digestForm })),
  chunks: listOf(object("chunks[].", { ...span, sequence: decimal, as_split: optional(digestForm) })),
});

export const SET_LIST = object("set.", {
  items: listOf(object("set.items[].", { digest: digestForm, bytes: decimal, recipe })),
});

export const CLAIM_LIST = object("claims.", {
  ...spanned,
  claims: listOf(
    object("claims[].", {
      text,
      result: oneOf(...CLAIM_RESULTS),
      span: optional(object("claims[].span.", span)),
      reason: optional(text),
    }),
  ),
  totals: object("claims.totals.", Object.fromEntries(CLAIM_RESULTS.map((result) => [result, decimal]))),
  derivation: text,
});

/** Which schema applies. `preview`: version 0.0-preview. `draft`: 0.1 and later. `ours`: `draft` with our additions. */
export type Rules = "preview" | "draft" | "ours";

const anchor = because(
  "anchor-undeclared",
  object("anchor.", { state: oneOf("anchored", "unanchored"), reason: optional(nullable(text)) }),
);

const outcomeWith = (members: Record<string, Shape>): Shape =>
  object("outcome.", { class: oneOf("ok", "refused", "error"), note: remark, detail: remark, ...members });
const remark = optional(anything);
const explanation = because("outcome-unexplained", text);
const OUTCOMES = new Map<unknown, Shape>([
  ["refused", outcomeWith({ reason: because("outcome-unexplained", named) })],
  ["error", outcomeWith({ status: explanation, body: explanation, origin: explanation })],
]);
const plainOutcome = outcomeWith({});
const outcome: Shape = (value, unexamined) =>
  ((isObject(value) && OUTCOMES.get(value.class)) || plainOutcome)(value, unexamined);

const gapMembers = { index: decimal, stage: text, reason: text, node: optional(text) };
const gaps = listOf(object("gaps[].", gapMembers));
/** Another writer's `code` may mean anything, so only ours has a rule. */
const ourGaps = listOf(object("gaps[].", { ...gapMembers, code: optional(named) }));
const boundaries = listOf(object("boundaries[].", { kind: text, name: text, note: optional(nullable(text)) }));
const outputsKept = optional(oneOf("all", "none"));
const position = matching('a decimal string from "1"', /^[1-9]\d{0,15}$/);

function recordShape(rules: Rules): Shape {
  const fromDraft = (shape: Shape, before: Shape): Shape => (rules === "preview" ? before : shape);
  const pinned = (shape: Shape): Shape => because("instrument-unpinned", shape);
  const digest = fromDraft(digestForm, named);
  const entry = (prefix: string): Shape =>
    object(prefix, {
      name: text,
      digest,
      bytes: fromDraft(decimal, text),
      media_type: text,
      trust_class: because("bad-trust-class", oneOf(...TRUST_CLASSES)),
      ...(rules === "ours" && ENTRY_ADDITIONS),
    });
  return object("", {
    format: text,
    run_id: named,
    stage: object("stage.", { index: fromDraft(position, text), name: named, instance: optional(named) }),
    prev: nullable(digest),
    time: object("time.", { started: timestamp, ended: timestamp }),
    instrument: pinned(
      object("instrument.", {
        id: named,
        kind: text,
        version: named,
        config_digest: digest,
        manifest_digest: digest,
        rederivable: because("bad-member", fromDraft(flag, anything)),
        rederivable_note: optional(text),
      }),
    ),
    inputs: listOf(entry("inputs[].")),
    outputs: listOf(entry("outputs[].")),
    assertions: satisfying("an object", isObject),
    outcome,
    coverage: object("coverage.", {
      declared_stages: listOf(text),
      emitting_stages: listOf(text),
      optional_stages: optional(listOf(text)),
      boundaries: fromDraft(boundaries, listOf(anything)),
      completeness: oneOf("complete", "incomplete"),
      outputs_kept: outputsKept,
    }),
    emission: object("emission.", {
      policy: oneOf("fail-closed", "fail-open"),
      gaps: rules === "ours" ? ourGaps : gaps,
    }),
    anchor,
    digest_source: optional(text),
    ...(rules === "ours" && { stagewire: additionsShape(entry("stagewire.input.")) }),
  });
}

export const RECORD: Record<Rules, Shape> = {
  preview: recordShape("preview"),
  draft: recordShape("draft"),
  ours: recordShape("ours"),
};

const links = listOf(
  object("chain[].", { index: text, stage: text, instance: optional(text), file: text, digest: digestForm }),
);
const someLinks = satisfying("a list of at least one record", (value) => Array.isArray(value) && value.length > 0);

const manifestMembers: Record<string, Shape> = {
  format: text,
  run_id: named,
  run_id_source: optional(text),
  note: optional(text),
  chain: (value, unexamined) => someLinks(value, unexamined) ?? links(value, unexamined),
  chain_head: digestForm,
  anchor,
  edges: optional(listOf(object("edges[].", { from: text, to: text }))),
  declared_edges: optional(listOf(object("declared_edges[].", { from: text, to: text, repeats: optional(flag) }))),
  gaps: optional(gaps),
  boundaries: optional(boundaries),
  outputs_kept: outputsKept,
  stagewire: optional(
    object("stagewire.", { version: text, recovered: marker, output: optional(oneOf("last-result")) }),
  ),
};
const anyManifest = object("", manifestMembers);
const ourManifest = object("", { ...manifestMembers, gaps: optional(ourGaps) });

export const MANIFEST: Shape = (value, unexamined) =>
  (isObject(value) && "stagewire" in value ? ourManifest : anyManifest)(value, unexamined);
