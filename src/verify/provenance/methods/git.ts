import { sha1 } from "@noble/hashes/legacy.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { concatBytes, sha256Hex, toUtf8 } from "../../../util/index.js";
import type { Anchor } from "../anchor-file.js";
import { type ProofVerdict, refuted, unproven } from "./verdict.js";

/** The line of a commit's or tag's message that names a head. */
export function gitTrailer(head: string): string {
  return `Stagewire-Head: ${head}`;
}

/** The proof is the git object's content. Its author can give it any date, so the result is at best NOT RUN. */
export function checkGit({ proof, source, chain_head }: Anchor): ProofVerdict {
  const { type, id, ref, remote } = source;
  if ((type !== "commit" && type !== "tag") || typeof id !== "string" || typeof ref !== "string") {
    return refuted("anchor-malformed", "its source must give a git object's type, id and ref");
  }
  const object = concatBytes([toUtf8(`${type} ${proof.length}\0`), proof]);
  if (id !== (id.length === 64 ? sha256Hex(object) : bytesToHex(sha1(object)))) {
    return refuted("anchor-invalid", `its proof is not the git ${type} ${id}`);
  }
  if (!new TextDecoder().decode(proof).split("\n").includes(gitTrailer(chain_head))) {
    return refuted("anchor-other-head", `the git ${type} ${id} does not name this head`);
  }
  const place = typeof remote === "string" ? `${ref} of ${remote}` : ref;
  const limit = `git's dates are self-reported, and that it is published (${place}) cannot be checked offline`;
  return unproven("anchor-no-time", `the git ${type} ${id} names this head, but ${limit}`);
}
