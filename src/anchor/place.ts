// Where anchors go: a run's folder, or a batch's.

import { addNumbered, type Directory, subdirectory } from "../files/index.js";
import { ANCHOR_FORMAT, ANCHORS_FOLDER, canonicalize, LEDGER_FOLDER } from "../format/index.js";
import { readSideFiles, type Store } from "../read/index.js";
import { type Anchor, checkProof, MAX_PROOF_BYTES, parseAnchor } from "../verify/index.js";
import { AnchorError } from "./errors.js";

export interface AnchorTarget {
  store: Store;
  /** A run's id, or the path of a batch's folder. */
  folder: string;
  /** If given, only anchors of this head are read. */
  head?: string;
}

export type StoredAnchor = Anchor & { file: string };

/** The well-formed anchors of this head. Their proofs are not checked. */
export async function anchorsAt({ store, folder, head }: AnchorTarget): Promise<StoredAnchor[]> {
  return (await readSideFiles(filesOf(store, folder), ANCHORS_FOLDER)).flatMap((file) => {
    const anchor = parseAnchor(file, head ?? String("content" in file && file.content.chain_head));
    return "result" in anchor ? [] : { ...anchor, file: `${folder}/${file.path}` };
  });
}

/** Checks the proof before storing it: anchor files are never replaced, so a bad one would fail the run for good. */
export async function addAnchor({ store, folder }: AnchorTarget, anchor: Anchor): Promise<string> {
  if (anchor.proof.length > MAX_PROOF_BYTES) {
    throw new AnchorError("service-failed", `its proof is larger than the format's ${MAX_PROOF_BYTES} bytes`);
  }
  const verdict = await checkProof(anchor, {});
  if (verdict.result === "FAIL") throw new AnchorError("service-failed", verdict.detail);
  const { chain_head, method, source, asserted_time } = anchor;
  const proof = Buffer.from(anchor.proof).toString("base64");
  const bytes = canonicalize({ format: ANCHOR_FORMAT, chain_head, method, proof, source, asserted_time });
  // The proof of a packed run is not stored, but keeps its number.
  const derived = await store.run(folder).proof();
  return `${folder}/${(await addNumbered(filesOf(store, folder), ANCHORS_FOLDER, bytes, derived?.number)).path}`;
}

function filesOf(store: Store, folder: string): Directory {
  return folder.startsWith(`${LEDGER_FOLDER}/`) ? subdirectory(store.files, folder) : store.run(folder).files;
}
