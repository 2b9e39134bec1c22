// One input or output of a call, from when it is seen until it is an entry of the record.

import {
  type Cut,
  digestBytes,
  type Entry,
  type NotRecorded,
  type PartialCode,
  type Recipe,
  type Role,
  type Trust,
  type Withheld,
} from "../../format/index.js";
import { asBuffer, type Secrets } from "../../redact/index.js";
import { messageOf, unlessEmpty } from "../../util/index.js";
import { exemption, type HashedContent, lengthOf, type RunFiles } from "../chain/run-files.js";
import type { ValueLink, ValueOrigin } from "../run/lineage.js";
import type { WithheldData } from "../run/withheld.js";
import type { Encoding } from "../value/encoder.js";
import { recut, type Snapshot, snapshot } from "../value/snapshot.js";

export type EntrySide = "input" | "output";

export type StoredContent = HashedContent & { recipe: Recipe; mediaType: string; cuts: Cut[]; placeholders?: number };

export interface DraftEntry {
  side: EntrySide;
  name: string;
  label: string | undefined;
  role: Role;
  trust: Trust;
  /** What its label says. `false` overrides every other reason. */
  withhold: boolean | undefined;
  position?: string;
  /** Why it is withheld. */
  withheld?: string;
  /** Why it could not be recorded. */
  problem?: string;
  partial?: string;
  partialCode?: PartialCode;
  /** Bytes that can still be cut until the record is written. */
  snapshot?: Snapshot;
  /** Bytes that are final. */
  stored?: StoredContent;
  /** Makes the bytes when the record is written, from `parents` as they are then. */
  compose?: () => Snapshot;
  parents?: DraftEntry[];
  /** Set for the chunk list of a named document. */
  document?: "true";
  /** Text that runs across the items of a stream. */
  joinedTexts?: Uint8Array[];
  /** Set for a file that is recorded by its digest alone. */
  digestOnly?: boolean;
  set?: { merkle: Entry["merkle"]; content: HashedContent };
  links?: ValueLink[];
  source?: ValueOrigin;
}

export function withhold(part: DraftEntry, reason: string): void {
  if (part.withhold !== false) part.withheld ??= reason;
}

/** Gives the part a snapshot of `value`, or a `problem` if there can be none. What a label withholds is learned here. */
export function takeSnapshot(part: DraftEntry, value: unknown, run: SnapshotContext, name?: string): void {
  try {
    part.snapshot = snapshot(value, run.encoding, name);
    part.problem = undefined;
    if (part.withhold) run.withheldData.add(part.snapshot, value);
  } catch (error) {
    part.snapshot = undefined;
    part.problem = messageOf(error);
    if (part.withhold) run.withheldData.isPastLimit = true;
  }
}

export interface SnapshotContext {
  encoding: Encoding;
  withheldData: WithheldData;
}

/** Applies what has been learned since the part was seen: new secrets, and new withheld data. */
export function finalizePart(part: DraftEntry, secrets: Secrets, withheldData: WithheldData): void {
  if (part.parents?.some((parent) => parent.withheld)) part.withheld ??= "it points into withheld text";
  if (part.parents?.some((parent) => parent.problem)) part.problem ??= "the text that it points into was not recorded";
  if (part.compose && !part.withheld && !part.problem) part.snapshot = part.compose();
  if (part.snapshot) part.snapshot = recut(part.snapshot, secrets);
  if (holdsWithheld(part, withheldData)) withhold(part, withheldData.reason);
}

export function holdsWithheld(
  { snapshot, joinedTexts = [] }: Pick<DraftEntry, "snapshot" | "joinedTexts">,
  withheldData: WithheldData,
): boolean {
  if (withheldData.isEmpty) return false;
  return (
    joinedTexts.some((text) => withheldData.find(text).length > 0) || Boolean(snapshot && withheldData.covers(snapshot))
  );
}

export function discardPart({ stored, set }: DraftEntry): void {
  for (const content of [stored, set?.content]) if (content && "spool" in content) content.spool.discard();
}

interface Destination {
  files: RunFiles;
  stem: string;
  /** Whether to keep a text as it was before normalising, which a rederivable stage needs to be run again. */
  keepsOriginals: boolean;
}

export function storePart(part: DraftEntry, { files, stem, keepsOriginals }: Destination): Entry {
  const { snapshot, set } = part;
  const content = (snapshot ?? part.stored) as StoredContent;
  const original = keepsOriginals ? snapshot?.original : undefined;
  if (part.withhold === false) files.exemptions.add(exemption(stem, part.side, part.name));
  let file: string | undefined;
  if (!part.digestOnly)
    file =
      part.side === "output" ? files.addArtifact(stem, part.name, content) : files.keep(content, content.recipe).file;
  return {
    name: part.name,
    label: part.label,
    role: part.role,
    position: part.position,
    trust_class: part.trust,
    digest: content.digest,
    bytes: String(lengthOf(content)),
    media_type: content.mediaType,
    recipe: content.recipe,
    file,
    document: part.document,
    kept: part.digestOnly ? "false" : undefined,
    cuts: unlessEmpty(content.cuts),
    partial: part.partial,
    partial_code: part.partialCode,
    type: snapshot?.type,
    placeholders: content.placeholders ? String(content.placeholders) : undefined,
    normalised: snapshot?.original && "true",
    original: original && files.keep({ bytes: original, digest: digestBytes(original) }, "R1"),
    merkle: set?.merkle,
    content: set && files.keep(set.content, "R1"),
  };
}

export function asWithheld({ side, name, role, position, trust, withheld = "" }: DraftEntry): Withheld {
  return { side, name, role, position, trust_class: trust, reason: withheld };
}

export function asNotRecorded({ side, name, role, position, problem = "" }: DraftEntry): NotRecorded {
  return { side, name, role, position, reason: problem };
}

export const PROXY_NOTE = "an output holds a Proxy, which cannot be read without running its code";

/** Whether an output's data lies behind a Proxy. A Proxy among the inputs is more likely a client. */
export function losesProxy({ side, snapshot, withheld }: DraftEntry): boolean {
  if (side !== "output" || withheld || !snapshot?.placeholders) return false;
  return asBuffer(snapshot.bytes).includes('{"$placeholder":"proxy"}');
}
