// Gives each record its place: index, link, coverage and the gaps before it. Then the manifest.
import {
  ADDITIONS_VERSION,
  type Additions,
  type Boundary,
  type ChainLink,
  CLOSING_STAGE,
  Completeness,
  type Coverage,
  digestBytes,
  type Gap,
  isBuiltInStage,
  LIMITS,
  lenientCanonicalText,
  MANIFEST_FILE,
  MANIFEST_FORMAT,
  type Manifest,
  nodeName,
  outcomeOf,
  type Plan,
  RECORD_FORMAT,
  RECORDS_FOLDER,
  type RecordedInstrument,
  type StageId,
  type StageRecord,
  stageOfNode,
} from "../../format/index.js";
import { unlessEmpty } from "../../util/index.js";
import { overLimit } from "../errors.js";
import { toPortableName } from "../names.js";
import { EdgeList } from "./edge-list.js";
import type { RunTerms } from "./open-file.js";
import type { RunFiles } from "./run-files.js";

const UNANCHORED = { reason: "a record is written before any anchor exists", state: "unanchored" } as const;
const RECIPES = { config_digest: "R4", manifest_digest: "R4", prev: "R6" } as const;

/** All that a record says of its own stage. */
export interface Draft extends Pick<StageRecord, "time" | "inputs" | "outputs" | "assertions" | "outcome"> {
  instrument: Omit<RecordedInstrument, "manifest_digest">;
  boundaries: Boundary[];
  additions: OwnAdditions;
}

export type OwnAdditions = Omit<Additions, "version" | "recipes">;

export type StageName = Omit<StageId, "index">;

/** A gap that the next record will declare. */
export type PendingGap = Pick<Gap, "code" | "reason"> & { node: string };

export interface WrittenRecord {
  digest: string;
  length: number;
}

export interface ChainEnd {
  head: string;
  complete: boolean;
}

export class Chain {
  readonly #terms: RunTerms;
  readonly #files: RunFiles;
  readonly #plan: () => Plan;
  readonly #links: ChainLink[] = [];
  #edges = new EdgeList();
  readonly #gaps: Gap[] = [];
  #undeclaredGaps: PendingGap[] = [];
  #completeness = new Completeness();
  #coverage: Coverage;
  #planDigest = "";
  /** A run keeps one version, even if a later release recovers it. */
  #version: string = ADDITIONS_VERSION;
  /** As the first record has it. */
  plan: Plan = { stages: [] };
  #manifestBytes = 0;

  constructor(terms: RunTerms, files: RunFiles, plan: () => Plan) {
    this.#terms = terms;
    this.#files = files;
    this.#plan = plan;
    this.#coverage = coverageAtStart(terms.declared_stages, terms.optional_stages);
  }

  get isEmpty(): boolean {
    return this.#links.length === 0;
  }

  /** The digest of the last record. */
  get head(): string {
    return (this.#links.at(-1) as ChainLink).digest;
  }

  get hasUndeclaredGaps(): boolean {
    return this.#undeclaredGaps.length > 0;
  }

  addGap(gap: PendingGap): void {
    this.#undeclaredGaps.push(gap);
  }

  /** `draft` gets the record's file name without its suffix, and stores its files under that. If this throws, nothing has changed. */
  append(stage: StageName, draft: (stem: string) => Draft): WrittenRecord {
    try {
      return this.#write(stage, draft);
    } catch (error) {
      this.#files.rollBack();
      throw error;
    }
  }

  #write({ name, instance }: StageName, makeDraft: (stem: string) => Draft): WrittenRecord {
    if (name !== CLOSING_STAGE) this.#checkRoom();
    const index = String(this.#links.length + 1);
    const stem = `${index.padStart(2, "0")}-${toPortableName(name)}`;
    const draft = makeDraft(stem);
    if (this.isEmpty) this.#open(draft, stem);
    const gaps = this.#undeclaredGaps.map(
      ({ code, node, reason }): Gap => ({ code, index, node, reason, stage: stageOfNode(node) }),
    );
    const coverage = coverageAfter(this.#coverage, name, [...draft.boundaries, ...gaps.map(gapBoundary)]);
    const record: StageRecord = {
      anchor: UNANCHORED,
      assertions: draft.assertions,
      coverage,
      digest_source: "emitter",
      emission: { gaps, policy: this.#terms.policy },
      format: RECORD_FORMAT,
      inputs: draft.inputs,
      instrument: Object.assign(draft.instrument, { manifest_digest: this.#planDigest }),
      outcome: draft.outcome,
      outputs: draft.outputs,
      prev: this.#links.at(-1)?.digest ?? null,
      run_id: this.#terms.run_id,
      stage: { index, instance, name },
      stagewire: Object.assign(draft.additions, { recipes: RECIPES, version: this.#version }),
      time: draft.time,
    };
    record.outcome = outcomeOf(record);
    const bytes = Buffer.from(lenientCanonicalText(record));
    if (bytes.length > LIMITS.recordBytes) {
      throw overLimit(`a record holds at most ${LIMITS.recordBytes} bytes; move large facts and settings into outputs`);
    }
    const [file, digest] = [`${RECORDS_FOLDER}/${stem}.json`, digestBytes(bytes)];
    this.#files.commit(file, bytes);
    this.advance({ file, digest, record });
    return { digest, length: bytes.length };
  }

  #checkRoom(): void {
    // Room is left for the closing record, and for the gaps that refused calls become.
    if (this.#links.length >= LIMITS.recordsInRun - 1 || this.#manifestBytes > LIMITS.manifestBytes * 0.75) {
      throw overLimit(`the run is full (at most ${LIMITS.recordsInRun} records); split the work over several runs`);
    }
  }

  #open(first: Draft, stem: string): void {
    first.additions.salt = Buffer.from(crypto.getRandomValues(new Uint8Array(16))).toString("hex");
    this.plan = this.#plan();
    first.additions.plan = this.plan;
    this.#planDigest = digestBytes(lenientCanonicalText(first.additions.plan));
    // Verifiers assume that a run with no artifacts folder keeps no outputs, so the first record always gets one.
    this.#files.addArtifactFolder(stem);
  }

  /** Moves the chain past a record that is on disk: one just written, or one that `recover` found. */
  advance({ file, digest, record }: { file: string; digest: string; record: StageRecord }): void {
    const { index, instance, name: stage } = record.stage;
    const to = nodeName(record.stage);
    this.#links.push({ digest, file, index, instance, stage });
    this.#manifestBytes += 150 + file.length + Buffer.byteLength(to);
    for (const { name, role } of record.inputs) {
      if (role !== "edge") continue;
      this.#edges.add(name, to);
      this.#manifestBytes += 12 + Buffer.byteLength(name + to);
    }
    for (const gap of record.emission.gaps) this.#gaps.push(gap);
    this.#undeclaredGaps = [];
    this.#coverage = record.coverage;
    this.#completeness.add({ record, ours: record.stagewire, preview: false });
    this.#planDigest = record.instrument.manifest_digest;
    this.#version = record.stagewire?.version ?? this.#version;
  }

  /** Forgets the records, so that `advance` can be given those that replace them. */
  restart(): void {
    this.#links.length = this.#gaps.length = this.#manifestBytes = 0;
    this.#edges = new EdgeList();
  }

  close(marks: Omit<NonNullable<Manifest["stagewire"]>, "version"> = {}): ChainEnd {
    const { head } = this;
    const manifest = {
      anchor: UNANCHORED,
      chain: this.#links,
      chain_head: head,
      edges: [],
      format: MANIFEST_FORMAT,
      gaps: unlessEmpty(this.#gaps),
      outputs_kept: "all",
      run_id: this.#terms.run_id,
      stagewire: { ...marks, version: this.#version },
    };
    this.#files.commit(MANIFEST_FILE, this.#edges.placedIn(manifest));
    this.#links.length = 0;
    this.#edges = new EdgeList();
    const complete = this.#completeness.shortfalls(manifest).length === 0;
    this.#completeness = new Completeness();
    return { head, complete };
  }
}

function gapBoundary({ stage }: Gap): Boundary {
  return { kind: "gap", name: stage, note: "a call of this stage has no whole record" };
}

function coverageAtStart(declared_stages: string[], optional: string[]): Coverage {
  const optional_stages = unlessEmpty(optional);
  return { boundaries: [], completeness: "incomplete", declared_stages, emitting_stages: [], optional_stages };
}

/** The coverage for the next record, which is of `stage` and has the boundaries `own`. */
function coverageAfter(before: Coverage, stage: string, own: readonly Boundary[]): Coverage {
  const isNew = !isBuiltInStage(stage) && !before.emitting_stages.includes(stage);
  // Earlier boundaries are repeated only once for each kind and stage, or the list would grow with the run.
  const earlier = distinct(before.boundaries, ({ kind, name }) => [kind, name]);
  const boundaries = distinct([...earlier, ...own], ({ kind, name, note }) => [kind, name, note]);
  const emitting = isNew ? [...before.emitting_stages, stage] : before.emitting_stages;
  const declared = before.declared_stages;
  const allEmitted =
    declared.length > 0 && emitting.length === declared.length && emitting.every((name) => declared.includes(name));
  const completeness = allEmitted && boundaries.length === 0 ? "complete" : "incomplete";
  return { ...before, boundaries, completeness, emitting_stages: emitting };
}

function distinct(boundaries: Boundary[], identity: (boundary: Boundary) => string[]): Boundary[] {
  if (boundaries.length < 2) return boundaries;
  const first = new Map<string, Boundary>();
  for (const boundary of boundaries) {
    const key = JSON.stringify(identity(boundary));
    if (!first.has(key)) first.set(key, boundary);
  }
  return [...first.values()];
}
