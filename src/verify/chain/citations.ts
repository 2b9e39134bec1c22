// A run may cite another by id and head. Where the store holds that run, its records must chain to that head.

import { type Reader, unlessReadError } from "../../files/index.js";
import {
  type Citation,
  digestBytes,
  isObject,
  LIMITS,
  MANIFEST_FILE,
  parseEvidence,
  parseManifest,
} from "../../format/index.js";
import type { Store } from "../../read/index.js";
import { checkErased } from "../ledger/erased.js";
import { pass } from "../report.js";
import type { ExaminedRecord, Findings } from "./findings.js";

export class Citations {
  private readonly cited = new Map<string, Citation & { file: string; as: string }>();

  constructor(private readonly findings: Findings) {}

  add({ ours, file }: ExaminedRecord): void {
    const note = ({ id, head }: Citation, as: string): unknown => this.cited.set(id + head, { id, head, file, as });
    if (ours?.replay_of) note(ours.replay_of, "the replayed run");
    for (const citation of ours?.cites ?? []) note(citation, "the cited run");
    for (const id of ours?.cites_by_id ?? []) {
      const detail = `the run ${id} is cited with no head, so nothing binds its content`;
      this.findings.notRun("citations", "citation-without-head", detail, file);
    }
  }

  async finish(store: Store | undefined): Promise<void> {
    const { findings } = this;
    for (const { id, head, file, as } of this.cited.values()) {
      const run = store?.run(id);
      const manifest = await run?.files.read(MANIFEST_FILE, LIMITS.manifestBytes).catch(unlessReadError);
      if (!run || !manifest) {
        const erased = run && (await checkErased(run, id))?.every((row) => row.result !== "FAIL");
        const fate = erased ? "was erased" : "is not at hand";
        findings.notRun(
          "citations",
          "citation-not-held",
          `${as} ${id} ${fate}, so its head ${head} is unchecked`,
          file,
        );
        continue;
      }
      const problem = await chainProblem(run.files, manifest, { id, head });
      if (problem) findings.fail("citations", "citation-mismatch", `${as} ${id} is in the store, but ${problem}`, file);
      else findings.rows.push(pass("citations", `${as} ${id} is in the store, and its records chain to ${head}`, file));
    }
  }
}

/** Checks only the cited run's records. Its artifacts are not read, because many runs may cite one large run. */
async function chainProblem(
  run: Reader,
  manifestBytes: Uint8Array,
  { id, head }: Citation,
): Promise<string | undefined> {
  const manifest = parseManifest(manifestBytes).value;
  if (!manifest) return "its manifest is not valid";
  if (manifest.chain_head !== head) return `its head is ${manifest.chain_head}, not ${head}`;
  let wanted: unknown = head;
  for (const { file } of manifest.chain.toReversed()) {
    const bytes = await run.read(file, LIMITS.recordBytes).catch(unlessReadError);
    const record = bytes && digestBytes(bytes) === wanted ? parseEvidence(bytes).value : undefined;
    if (!isObject(record) || record.run_id !== id) return `${file} is not the record that the cited head covers`;
    wanted = record.prev;
  }
  return wanted === null ? undefined : "its first records are missing";
}
