// One pass over a run's records. Only what later records can cite stays in memory.

import type { Reader } from "../../files/index.js";
import {
  ARTIFACTS_FOLDER,
  type Completeness,
  digestBytes,
  LIMITS,
  MANIFEST_FILE,
  parseEvidence,
} from "../../format/index.js";
import type { Store } from "../../read/index.js";
import { counted, precedes } from "../../util/index.js";
import type { VerifyOptions } from "../options.js";
import { AdditionsCheck } from "./additions.js";
import { ArtifactCheck } from "./artifacts.js";
import { Citations } from "./citations.js";
import { CoverageCheck, checkOwnCoverage } from "./coverage.js";
import { DRIFT_BYTES, explainDrift } from "./drift.js";
import type { Envelopes } from "./envelope.js";
import type { ChainCheck, ExaminedRecord, Findings } from "./findings.js";
import { GraphCheck } from "./graph.js";
import { LinkCheck } from "./links.js";
import { type Listing, namesIn } from "./listing.js";
import { checkManifestEntry, manifestCheck } from "./manifest.js";
import { sourcesCheck } from "./sources.js";

interface WalkContext extends Listing {
  reader: Reader;
  store: Store | undefined;
  options: VerifyOptions;
  envelopes: Envelopes;
  findings: Findings;
}

interface WalkResult {
  id: string | undefined;
  latestTime: string | undefined;
  /** Absent if a record could not be examined. */
  completeness: Completeness | undefined;
}

export async function walkChain(walk: WalkContext): Promise<WalkResult> {
  const { manifest, files, envelopes, findings } = walk;
  const links = new LinkCheck(manifest?.run_id, findings);
  const coverage = new CoverageCheck(manifest !== undefined && manifest.edges === undefined, findings);
  const additions = new AdditionsCheck(findings);
  const citations = new Citations(findings);
  const artifacts = await openArtifacts(walk);
  // These checks need every record. After one that cannot be examined they stop, or they would repeat its failure.
  const whole: ChainCheck[] = [coverage, new GraphCheck(manifest, findings), sourcesCheck(findings)];
  if (manifest) whole.push(manifestCheck(manifest, findings));

  let id = manifest?.run_id;
  let latestTime: string | undefined;
  let previous: string | null | undefined = null;
  let unexamined = 0;
  for (let i = 0; i < files.length; i++) {
    const { digest, examined } = await readRecord(walk, i);
    if (examined) {
      const { run_id, time } = examined.record;
      id ??= run_id;
      if (latestTime === undefined || precedes(latestTime, time.ended)) latestTime = time.ended;
      links.add(examined, previous, i + 1);
      checkOwnCoverage(examined, findings);
      additions.add(examined);
      citations.add(examined);
      if (unexamined === 0) for (const check of whole) check.add(examined);
      await artifacts.add(examined);
    } else unexamined++;
    previous = digest;
    walk.options.onProgress?.(i + 1, files.length);
  }

  if (manifest && previous && previous !== manifest.chain_head) {
    findings.fail("head", "wrong-head", `chain_head is not ${previous}, the last record's digest`, MANIFEST_FILE);
  }
  await artifacts.finish();
  if (manifest) await artifacts.reportUnlisted();
  await citations.finish(walk.store);
  additions.finish();
  if (unexamined > 0) {
    const detail = `${counted(unexamined, "record")} could not be examined, so links, coverage and closure are unchecked`;
    findings.cannotCheck("chain", "not-examined", detail);
  } else if (files.length > 0) {
    links.checkHoles(manifest?.gaps);
    findings.passUnlessFailed("links", `${counted(files.length, "record")}, each naming the digest of the one before`);
    for (const check of whole) check.finish();
    if (manifest) {
      findings.passUnlessFailed("manifest", "it lists each record's digest and says nothing that they deny");
      findings.passUnlessFailed("head", `the last record's digest is ${manifest.chain_head}`);
    }
  }
  envelopes.finish();
  return { id, latestTime, completeness: unexamined === 0 ? coverage.completeness : undefined };
}

async function openArtifacts({ reader, manifest, files, options, findings }: WalkContext): Promise<ArtifactCheck> {
  const names = await namesIn(reader, ARTIFACTS_FOLDER, findings);
  const manifestKeepsNone = manifest?.outputs_kept === "none";
  const required = options.require?.includes("artifacts") === true;
  const folders = names && new Set(names);
  return new ArtifactCheck({ reader, folders, recordFiles: files, manifestKeepsNone, required }, findings);
}

async function readRecord(walk: WalkContext, i: number): Promise<{ digest?: string; examined?: ExaminedRecord }> {
  const { reader, manifest, files, envelopes, findings } = walk;
  const file = files[i] as string;
  let bytes: Uint8Array;
  try {
    bytes = await reader.read(file, LIMITS.recordBytes);
  } catch (error) {
    findings.unread("manifest", error, file);
    return {};
  }
  if (!manifest && i === files.length - 1 && parseEvidence(bytes).value === undefined) {
    const detail = "the last file is not a whole record; its writer may have died in it";
    findings.notRun("envelope", "unclosed", detail, file);
    return {};
  }
  let digest = digestBytes(bytes);
  const link = manifest?.chain[i];
  if (link && link.digest !== digest) {
    const drift = bytes.length <= DRIFT_BYTES ? explainDrift(bytes, link.digest) : undefined;
    const detail = drift?.detail ?? `its digest is ${digest}, but the manifest lists ${link.digest}`;
    findings.fail("manifest", drift?.code ?? "record-changed", detail, file);
    if (drift) {
      // Go on with the restored bytes, so that the cause is reported once. The checks that it affects must not pass.
      findings.denyPass("canonical", "links", "edges", "head");
      [bytes, digest] = [drift.original, link.digest];
    }
  }
  const examined = envelopes.examine(file, bytes, digest);
  if (link && examined && !examined.preview) checkManifestEntry(link, examined, findings);
  return { digest, examined };
}
