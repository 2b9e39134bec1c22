// Stages that a replay does not call. Each returns its recorded result instead.
import { ReadableStream } from "node:stream/web";
import { types } from "node:util";
import { partsOf, type RecordedCall, ReplayError, stageCallsOf } from "../diff/index.js";
import { type Boundary, CLOSING_STAGE, type Entry, isDriverStage, outcomeOf } from "../format/index.js";
import { inStartingOrder, isServed, readValue, type StoredRecord, type StoredRun } from "../read/index.js";
import { current, type Definition, digestOf, Refusal } from "../record/index.js";
import { commaSeparated, listed, quoted } from "../util/index.js";
import { type Reviver, whyUnusable } from "./recorded-values.js";
import type { ReplayRow } from "./report.js";

interface Stub {
  call: RecordedCall;
  /** Its result or, for a stream, its items. */
  entry?: Entry;
  value?: unknown;
}

export class Stubs {
  /** The run as a replay with these stubs should repeat it: without all that the stubbed calls did inside. */
  readonly expected: StoredRun;
  /** The nodes that are stubbed. */
  readonly nodes: ReadonlySet<string>;
  /** Why the replay cannot start. */
  readonly obstacles: ReplayRow[] = [];
  readonly #names: readonly string[];
  /** By stage and instrument, the boundaries for which it is stubbed unasked. */
  readonly #boundaries: Map<string, Boundary[]>;
  readonly #unused: Stub[];

  private constructor(run: StoredRun, names: readonly string[]) {
    const calls = inStartingOrder(stageCallsOf(run));
    this.#boundaries = boundariesOf(run);
    this.#names = names;
    const [nodes, inside] = [new Set<string>(), new Set<string | undefined>()];
    for (const { node, record } of calls) {
      const parent = record.stagewire?.parent;
      if (inside.has(parent) || nodes.has(parent ?? "")) inside.add(node);
      else if (this.#isStubbed(record.stage.name, record.instrument.id)) nodes.add(node);
    }
    const records = run.records.filter(({ node }) => !inside.has(node));
    this.expected = {
      ...run,
      records: records.map((stored) => (nodes.has(stored.node) ? withoutExchanges(stored) : stored)),
    };
    this.nodes = nodes;
    this.#unused = calls.filter(({ node }) => nodes.has(node)).map((call) => ({ call }));
  }

  /** `lists` holds stage names or instrument ids. An id lets the user stub a single tool. */
  static async read(run: StoredRun, lists: readonly string[] = []): Promise<Stubs> {
    const stubs = new Stubs(run, commaSeparated(lists));
    const served = stubs.expected.records.find(({ record }) => isServed(record));
    const [crossed] = served ? ownBoundaries(served) : [];
    if (crossed) {
      const detail = `${crossed.note}. Move that work into a stage, which a replay then stubs`;
      stubs.obstacles.push({
        result: "NOT-RUN",
        name: "boundary",
        subject: served?.node,
        code: "not-recorded",
        detail,
      });
    }
    for (const stub of stubs.#unused) await stubs.#load(stub);
    return stubs;
  }

  #isStubbed(name: string, id: string): boolean {
    return this.#names.includes(name) || this.#names.includes(id) || this.#boundaries.has(`${name} ${id}`);
  }

  async #load(stub: Stub): Promise<void> {
    const { call } = stub;
    const parts = [...partsOf(call, "output").values()];
    const part =
      parts.find(({ name, role }) => name === "items" && role === "items") ??
      parts.find(({ role }) => role === "result");
    stub.entry = part?.entry;
    stub.value = stub.entry && (await readValue(call.run, call, stub.entry));
    // A partial stream will do, since the replay reads only as far as the run did. So will a value with a cut secret.
    const flaw = stub.entry && whyUnusable({ ...stub.entry, partial: undefined, cuts: undefined }, stub.value);
    const lack = part?.lacking ?? flaw;
    if (!lack) return;
    const detail = `its result ${lack.reason}`;
    this.obstacles.push({ result: "NOT-RUN", name: "stub", subject: call.node, code: lack.code, detail });
  }

  /** Whether a recorded call of this stage has not been used yet. */
  hasResultFor({ name, instrument }: Definition): boolean {
    return this.#unusedOf(name, instrument?.id ?? name).length > 0;
  }

  #unusedOf(name: string, id: string): Stub[] {
    return this.#unused.filter(({ call: { record } }) => record.stage.name === name && record.instrument.id === id);
  }

  /** What to call in place of a stage's function, if it is stubbed. */
  replacing({ name, instrument, fn }: Definition, args: unknown[], reviver: Reviver): (() => unknown) | undefined {
    const id = instrument?.id ?? name;
    if (!this.#isStubbed(name, id)) return undefined;
    const own = this.#unusedOf(name, id);
    // Concurrent calls may start in another order, so prefer the recorded call with the same arguments.
    const digests = String(args.map(digestOf));
    const stub = own.find(({ call }) => String(argumentDigests(call)) === digests) ?? own[0];
    if (stub) this.#unused.splice(this.#unused.indexOf(stub), 1);
    const give = (): unknown => {
      // A replay that is kept must not claim to have seen what its source did not.
      for (const { kind, note } of this.#boundaries.get(`${name} ${id}`) ?? []) current().boundary(kind, note);
      if (stub === undefined)
        throw new ReplayError("refused", `The run holds no further result of the stubbed stage ${quoted(name)}.`);
      return resultOf(stub, reviver, types.isGeneratorFunction(fn) ? types.isAsyncFunction(fn) : undefined);
    };
    const isAsync = types.isAsyncFunction(fn) && !types.isGeneratorFunction(fn);
    return isAsync || stub?.call.record.stagewire?.promised ? async () => give() : give;
  }
}

/** A record repeats the boundaries of earlier ones. Some kinds are the recorder's own, and no stub helps with them. */
function ownBoundaries({ record }: StoredRecord): Boundary[] {
  if (record.stage.name === CLOSING_STAGE) return [];
  return record.coverage.boundaries.filter(
    ({ kind, name }) => name === record.stage.name && !RECORDER_KINDS.includes(kind),
  );
}

const RECORDER_KINDS = ["connection-closed", "not-recorded", "gap"];

function boundariesOf({ records }: StoredRun): Map<string, Boundary[]> {
  const found = new Map<string, Boundary[]>();
  const seen = new Set<string>();
  for (const stored of records.filter(({ record }) => !isServed(record) && !isDriverStage(record.stage.name))) {
    const { stage, instrument, stagewire } = stored.record;
    const own = ownBoundaries(stored);
    const keys = own.map(({ kind, note }) => `${stage.name} ${kind} ${note}`);
    // Tools share a stage, so a boundary that is not new may be another tool's. One with HTTP calls is not stubbed for it.
    if (keys.some((key) => !seen.has(key) || !stagewire?.exchanges)) found.set(`${stage.name} ${instrument.id}`, own);
    for (const key of keys) seen.add(key);
  }
  return found;
}

export function checkStubNames(records: StoredRecord[], lists: readonly string[] = []): void {
  const names = commaSeparated(lists);
  const known = new Set(records.flatMap(({ record }) => [...record.coverage.declared_stages, record.stage.name]));
  known.delete(CLOSING_STAGE);
  const unknown = names.find(
    (name) => !known.has(name) && !records.some(({ record }) => record.instrument.id === name),
  );
  if (unknown === undefined) return;
  const message = `The run has no stage ${quoted(unknown)} to stub. Its stages: ${listed(known, 30)}.`;
  throw new ReplayError("bad-option", message);
}

/** The record as a stub would leave it: with its arguments and result, but no exchanges, citations or other inputs. */
function withoutExchanges(stored: StoredRecord): StoredRecord {
  const { record } = stored;
  const inputs = record.inputs.filter(({ role }) => role === "argument" || role === "edge");
  const stagewire = record.stagewire && { ...record.stagewire, exchanges: undefined, cites: undefined };
  return { ...stored, record: { ...record, inputs, stagewire } };
}

function argumentDigests({ record }: RecordedCall): string[] {
  return record.inputs.filter(({ role }) => role === "argument").map(({ digest }) => digest);
}

function errorOf({ record }: RecordedCall): Error | undefined {
  const outcome = outcomeOf(record);
  if (outcome.class === "ok") return undefined;
  if (outcome.class === "refused") return new Refusal(outcome.reason);
  const { name = "Error", message = outcome.body, cause } = record.stagewire?.error ?? {};
  const status = /^\d{3}$/.test(outcome.status)
    ? { status: Number(outcome.status) }
    : outcome.status !== name && { code: outcome.status };
  return Object.assign(new Error(message, cause === undefined ? {} : { cause }), { name }, status);
}

/** `asyncGenerator` is `undefined` unless the stage is a generator function. Other streams come back as web streams. */
function resultOf({ call, entry, value }: Stub, reviver: Reviver, asyncGenerator: boolean | undefined): unknown {
  const error = errorOf(call);
  if (entry?.role !== "items") {
    if (error) throw error;
    return reviver.revive(value);
  }
  function* items(): Generator<unknown> {
    yield* value instanceof Uint8Array ? [Buffer.from(value)] : (reviver.revive(value) as unknown[]);
    if (error) throw error;
  }
  async function* later(): AsyncGenerator<unknown> {
    yield* items();
  }
  if (asyncGenerator === undefined) return ReadableStream.from(items());
  return asyncGenerator ? later() : items();
}
