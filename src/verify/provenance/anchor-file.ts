import {
  ANCHOR_FORMAT,
  base64Of,
  closedObject,
  describeMisfit,
  digestForm,
  nullable,
  object,
  satisfying,
  text,
} from "../../format/index.js";
import type { SideFile } from "../../read/index.js";
import { fromBase64 } from "../../util/index.js";
import { type ProofFailure, refuted, unproven } from "./methods/verdict.js";
import { parseInstant } from "./time.js";

export const MAX_PROOF_BYTES = 64 * 1024;

export const METHODS = {
  rfc3161: "rfc3161",
  opentimestamps: "opentimestamps",
  rekor: "stagewire-rekor",
  git: "stagewire-git",
} as const;

/** An `anchors/N.json`, with its proof decoded. */
export interface Anchor {
  chain_head: string;
  method: string;
  proof: Uint8Array;
  source: Record<string, unknown>;
  asserted_time: string | null;
}

const ANCHOR = closedObject({
  format: text,
  chain_head: digestForm,
  method: text,
  proof: base64Of(`at most ${MAX_PROOF_BYTES} bytes`, (bytes) => bytes <= MAX_PROOF_BYTES),
  source: object(undefined, {}),
  asserted_time: nullable(satisfying("a time with its zone", (value) => !Number.isNaN(parseInstant(value)))),
});

export function parseAnchor(file: SideFile, head: string): Anchor | ProofFailure {
  if ("problem" in file)
    return file.unreadable ? unproven("unreadable", file.problem) : refuted("anchor-malformed", file.problem);
  const { content } = file;
  if (content.format !== ANCHOR_FORMAT) {
    return unproven("anchor-unsupported", `this verifier does not know ${JSON.stringify(content.format)}`);
  }
  const misfit = ANCHOR(content, new Set());
  if (misfit) return refuted("anchor-malformed", describeMisfit(misfit));
  if (content.chain_head !== head) return refuted("anchor-other-head", `it anchors ${content.chain_head}, not ${head}`);
  return { ...(content as unknown as Anchor), proof: fromBase64(content.proof as string) };
}
