// `stagewire/read`: runs as an application sees them.

import type { Reader } from "../files/index.js";
import { CLOSING_STAGE, type Outcome, outcomeOf, type Trust } from "../format/index.js";
import { locateRun } from "./locate.js";
import { type ListedModelCall, listedModelCalls } from "./model-call/read.js";
import { decodedConfig, tagsOf, trustOf } from "./records.js";
import { isComplete, kindOf, RunError, readRun, type StoredRecord, type StoredRun } from "./run.js";
import type { AnyRun } from "./store.js";
import { readArguments, readInput, readNamed, readOutput, readResult } from "./values.js";

/** A run whose records chain to its head. Each value is checked against its digest when it is read. */
export interface Run {
  /** The run's id, unique in its store. */
  id: string;
  /** The digest of its last record; `null` until it has closed. */
  head: string | null;
  /** Whether the run has ended and has its manifest. */
  closed: boolean;
  /** As `verify --require complete` means it: a skipped optional stage is forgiven. */
  complete: boolean;
  /** Whose run it is: what `tags` and `current().tag()` said. */
  tags: Record<string, string>;
  /** One for each stage call, in the order in which they ended. */
  stages: RecordedStage[];
  /** The run's `input`. */
  input(): Promise<unknown>;
  /** What the run's function returned. Runs of 0.2.0 and before did not keep it, and give `undefined`. */
  output(): Promise<unknown>;
}

/** One call of a stage. A value that was withheld or not recorded is given as a `Placeholder`. */
export interface RecordedStage {
  /** Unique in the run: `tool`, then `tool#2`. */
  node: string;
  /** The name that was given to `stage()`. */
  name: string;
  /** The node that it was called inside. */
  parent: string | undefined;
  /** `ok` if it returned, `refused` if it threw a refusal, and `error` for any other failure. */
  outcome: Outcome["class"];
  /** What did the work. */
  instrument: {
    /** Its name, such as a model's or a library's. */
    id: string;
    /** What sort of thing it is. */
    kind: string;
    /** The version that the code declared. */
    version: string;
    /** Its settings, which another writer's record does not hold. */
    config: unknown;
  };
  /** The trust classes that occur in it, weakest first. */
  trust: {
    /** Among its inputs. */
    inputs: Trust[];
    /** Among its outputs. */
    outputs: Trust[];
  };
  /** The other runs that it cites. */
  cites: {
    /** The cited run's id. */
    id: string;
    /** Its head, or `null` if it is cited by id alone. */
    head: string | null;
  }[];
  /** What it was called with. A value that was not kept is a `Placeholder`. */
  args(): Promise<unknown[]>;
  /** What it returned, or of a stream the items that were read. `undefined` if it threw. */
  result(): Promise<unknown>;
  /** One more value, by its name: what `current().input()` recorded, or `request.body`. `undefined` if there is none. */
  input(name: string): Promise<unknown>;
  /** The same for `current().output()`, or `response.body`. */
  output(name: string): Promise<unknown>;
  /** The calls to models among its HTTP exchanges. */
  modelCalls(): Promise<ListedModelCall[]>;
}

/**
 * Opens a run in a folder, in a zip (`audit.zip/runs/ID`), at `s3://…` or behind a `Reader`.
 * Throws a `RunError` if it was erased, or if its records are not the chain that its manifest lists.
 */
export async function openRun(location: string | Blob | Reader): Promise<Run> {
  return runAt(await locateRun(location));
}

/** Reads a run's chain, even a broken one, and gives the id that it recorded. Throws if the run was erased. */
export async function readRunAt({ id, files: reader }: AnyRun): Promise<StoredRun & { id: string }> {
  if ((await kindOf(reader)) === "erased") {
    throw new RunError("erased-run", "This run was erased. `stagewire verify` says when and why.");
  }
  const run = await readRun(reader);
  // Anyone can rename a folder.
  return { ...run, id: run.records[0]?.record.run_id ?? id };
}

export async function runAt(handle: AnyRun): Promise<Run> {
  const run = await readRunAt(handle);
  const { id, manifest, records, problems } = run;
  if (problems.length > 0) {
    throw new RunError("altered-run", `The run ${id} was altered: ${problems[0]}. \`stagewire verify\` says more.`);
  }
  return {
    id,
    head: manifest?.chain_head ?? null,
    closed: manifest !== undefined,
    complete: isComplete(run),
    tags: tagsOf(records),
    stages: records.filter(({ record }) => record.stage.name !== CLOSING_STAGE).map((stored) => stageOf(run, stored)),
    input: () => readInput(run),
    output: () => readOutput(run),
  };
}

function stageOf(run: StoredRun, stored: StoredRecord): RecordedStage {
  const { record } = stored;
  const { stage, stagewire, instrument } = record;
  return {
    node: stored.node,
    name: stage.name,
    parent: stagewire?.parent,
    outcome: outcomeOf(record).class,
    instrument: {
      id: instrument.id,
      kind: instrument.kind,
      version: instrument.version,
      config: stagewire && decodedConfig(stagewire, "whole"),
    },
    trust: { inputs: trustOf(record, "input"), outputs: trustOf(record, "output") },
    cites: [...(stagewire?.cites ?? []), ...(stagewire?.cites_by_id ?? []).map((id) => ({ id, head: null }))],
    args: () => readArguments(run, stored),
    result: () => readResult(run, stored),
    input: (name) => readNamed(run, stored, "input", name),
    output: (name) => readNamed(run, stored, "output", name),
    modelCalls: () => listedModelCalls(run, stored),
  };
}
