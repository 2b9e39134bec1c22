// A run may learn a secret, or be told to withhold a text, after it has written it. Nobody has its head before it
// closes, so it is then written again: each file cut, and each digest, link and edge made to match.
import {
  digestBytes,
  EDGE_PREFIX,
  isEdge,
  lenientCanonicalText,
  nodeName,
  type Plan,
  RECORDS_FOLDER,
} from "../../format/index.js";
import { recutPlan } from "../call/instrument.js";
import type { Chain, WrittenRecord } from "../chain/chain.js";
import { RunFiles, type WrittenFile } from "../chain/run-files.js";
import type { WithheldData } from "../run/withheld.js";
import { WrittenContents } from "./contents.js";
import { RecordRevision } from "./record.js";

/** Call after the last record and before the manifest. If this throws, the run must stay open. */
export function rewriteIfLate(chain: Chain, files: RunFiles, withheldData: WithheldData): void {
  if ([...withheldData.calls.values()].some((call) => call.whyWithheld())) files.secrets.ageWrittenFiles();
  const suspects = recordsToSearch(files, withheldData);
  if (suspects.length === 0) return;
  const contents = new WrittenContents(files, withheldData);
  function revise({ file, length }: WrittenFile): RecordRevision {
    return new RecordRevision(file, contents.read({ file, bytes: String(length) }).toString(), contents);
  }
  const records = files.written.filter(isRecord);
  const plan = recutPlan(chain.plan, files.secrets);
  const late = suspects.flatMap((record) => {
    const revision = revise(record);
    revision.discard();
    return revision.lateFiles;
  });
  if (lenientCanonicalText(plan) !== lenientCanonicalText(chain.plan)) late.push((records[0] as WrittenFile).file);
  if (late.length === 0) return;

  // `recover` does not know the secret. If the process dies before the new copy is whole, it can only declare it.
  files.note({ late: { files: [...new Set(late)], head: chain.head } });
  files.writer.replace((writer) => {
    const copy = new ChainCopy(new RunFiles(writer), plan);
    chain.restart();
    for (const record of records) chain.advance(copy.add(record.file, revise(record)));
  });
}

function isRecord({ file }: WrittenFile): boolean {
  return file.startsWith(`${RECORDS_FOLDER}/`);
}

/** The records that were written, or whose files were, before this run itself last learned something. */
function recordsToSearch({ written, secrets }: RunFiles, { isPastLimit }: WithheldData): WrittenFile[] {
  const records: WrittenFile[] = [];
  let isStale = false;
  for (const each of written) {
    isStale ||= isPastLimit || each.searched < secrets.lastLearned;
    if (!isStale || !isRecord(each)) continue;
    records.push(each);
    isStale = false;
  }
  return records;
}

type Named = Map<string | undefined, { name: string; digest: string }>;

/** Links revised records into a new chain. */
class ChainCopy {
  readonly #files: RunFiles;
  readonly #plan: Plan;
  readonly #planDigest: string;
  /** By node. Its `outputs` are those that are still stored, by their old names. */
  readonly #written = new Map<string, WrittenRecord & { outputs: Named }>();
  #head: string | null = null;

  constructor(files: RunFiles, plan: Plan) {
    this.#files = files;
    this.#plan = plan;
    this.#planDigest = digestBytes(lenientCanonicalText(plan));
  }

  add(file: string, revision: RecordRevision): Parameters<Chain["advance"]>[0] {
    const { record } = revision;
    revision.storeFiles(this.#files);
    if (record.prev === null) record.stagewire.plan = this.#plan;
    record.prev = this.#head;
    record.instrument.manifest_digest = this.#planDigest;
    this.#relink(revision);
    const bytes = Buffer.from(lenientCanonicalText(record));
    const digest = digestBytes(bytes);
    this.#files.commit(file, bytes);
    this.#written.set(nodeName(record.stage), { digest, length: bytes.length, outputs: stored(revision, "output") });
    this.#head = digest;
    return { file, digest, record };
  }

  #relink(revision: RecordRevision): void {
    const { inputs, stagewire } = revision.record;
    for (const cited of inputs.filter(isEdge)) {
      const { digest, length } = this.#written.get(cited.name.slice(EDGE_PREFIX.length)) as WrittenRecord;
      Object.assign(cited, { digest, bytes: String(length) });
    }
    const kept = stored(revision, "input");
    for (const edge of stagewire.edges ?? []) {
      const [input, output] = [kept.get(edge.input), this.#written.get(edge.from)?.outputs.get(edge.output)];
      // As in a first draft, an edge names its ends only if both are stored and, for equal bytes, still equal.
      const isNamed =
        input &&
        (output || edge.output === undefined) &&
        (edge.basis !== "equal-bytes" || input.digest === output?.digest);
      edge.input = isNamed ? input.name : undefined;
      edge.output = isNamed ? output?.name : undefined;
    }
  }
}

function stored({ entries }: RecordRevision, side: "input" | "output"): Named {
  const kept = entries.filter((each) => each.side === side && !each.withheld);
  return new Map(kept.map(({ oldName, entry: { name, digest } }) => [oldName, { name, digest }]));
}
