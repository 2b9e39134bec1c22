// The members of a record and of a manifest, by the version that the file names. Released rules never change.
import { TRUST_CLASSES } from "./record.js";
import { ADDITIONS, ENTRY_ADDITIONS } from "./schema-additions.js";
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

/** `preview`: §1 to §9 alone. `draft`: from 0.1 on. `ours`: with the `stagewire` member. */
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
    ...(rules === "ours" && { stagewire: ADDITIONS(entry("stagewire.input.")) }),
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
  stagewire: optional(object("stagewire.", { version: text, recovered: optional(oneOf("true")) })),
};
const anyManifest = object("", manifestMembers);
const ourManifest = object("", { ...manifestMembers, gaps: optional(ourGaps) });

export const MANIFEST: Shape = (value, unexamined) =>
  (isObject(value) && "stagewire" in value ? ourManifest : anyManifest)(value, unexamined);
