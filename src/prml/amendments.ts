// A claim is revised by a new manifest that names the hash of the last (§6).

import { PrmlError } from "../format/index.js";
import { precedes, sha256Hex } from "../util/index.js";
import { loadManifest, type ManifestFile } from "./files.js";

/** Loads a manifest and its amendments, given in any order. Returns them oldest first; the last is in force. */
export async function loadAmendments(files: string | readonly string[]): Promise<[...ManifestFile[], ManifestFile]> {
  const chain = await Promise.all([files].flat().map(loadManifest));
  chain.sort((a, b) => Number(precedes(b.createdAt, a.createdAt)) - Number(precedes(a.createdAt, b.createdAt)));
  const [first, ...later] = chain;
  if (first === undefined) throw new PrmlError("bad-manifest", "Name a manifest.");
  for (const [at, amendment] of later.entries()) assertAmends(amendment, chain[at] as ManifestFile);
  if (later.length > 0 && first.priorHash !== undefined) {
    throw new PrmlError("bad-amendment", `${first.file} amends the manifest ${first.priorHash}. Name that one too.`);
  }
  return chain as [...ManifestFile[], ManifestFile];
}

function assertAmends({ file, claim, createdAt, priorHash }: ManifestFile, before: ManifestFile): void {
  if (claim.id !== before.claim.id) {
    throw new PrmlError("bad-amendment", `${file} has another claim_id than ${before.file}. An amendment keeps it.`);
  }
  if (!precedes(before.createdAt, createdAt) || priorHash === undefined) {
    throw new PrmlError(
      "bad-amendment",
      `${file} does not amend ${before.file}. It needs a later created_at, and a prior_hash.`,
    );
  }
  if (priorHash === before.claim.hash) return;
  const problem = `${file} amends the manifest ${priorHash}, but ${before.file} has the hash ${before.claim.hash}`;
  throw new PrmlError("manifest-changed", `${problem}. It was changed, or an amendment between them is missing.`);
}

/** The SHA-256 of a manifest's canonical form, in hex. Of a manifest with its amendments, that of the whole chain. */
export async function hashManifest(files: string | readonly string[]): Promise<string> {
  return sha256Hex((await loadAmendments(files)).map(({ canonical }) => canonical).join(""));
}
