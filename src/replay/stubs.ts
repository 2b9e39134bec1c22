// Stages that a replay does not call. Each returns its recorded result instead.
import { ReadableStream } from "node:stream/web";
import { types } from "node:util";
import { partsOf, type RecordedCall, ReplayError, stageCallsOf } from "../diff/index.js";
import { CLOSING_STAGE, type Entry, outcomeOf } from "../format/index.js";
import { inStartingOrder, readValue, type StoredRecord, type StoredRun } from "../read/index.js";
import { type Definition, digestOf, Refusal } from "../record/index.js";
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
  readonly #unused: Stub[];

  private constructor(run: StoredRun, names: readonly string[]) {
    const calls = inStartingOrder(stageCallsOf(run));
    const [nodes, inside] = [new Set<string>(), new Set<string | undefined>()];
    for (const { node, record } of calls) {
      const parent = record.stagewire?.parent;
      if (inside.has(parent) || nodes.has(parent ?? "")) inside.add(node);
      else if (names.includes(record.stage.name) || names.includes(record.instrument.id)) nodes.add(node);
    }
    const records = run.records.filter(({ node }) => !inside.has(node));
    this.expected = {
      ...run,
      records: records.map((stored) => (nodes.has(stored.node) ? withoutExchanges(stored) : stored)),
    };
    this.nodes = nodes;
    this.#names = names;
    this.#unused = calls.filter(({ node }) => nodes.has(node)).map((call) => ({ call }));
  }

  /** `lists` holds stage names or instrument ids. An id lets the user stub a single tool. */
  static async read(run: StoredRun, lists: readonly string[] = [], series = [run]): Promise<Stubs> {
    const names = commaSeparated(lists);
    checkNames(
      series.flatMap(({ records }) => records),
      names,
    );
    const stubs = new Stubs(run, names);
    for (const stub of stubs.#unused) await stubs.#load(stub);
    return stubs;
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
    if (!this.#names.includes(name) && !this.#names.includes(id)) return undefined;
    const own = this.#unusedOf(name, id);
    // Concurrent calls may start in another order, so prefer the recorded call with the same arguments.
    const digests = String(args.map(digestOf));
    const stub = own.find(({ call }) => String(argumentDigests(call)) === digests) ?? own[0];
    if (stub) this.#unused.splice(this.#unused.indexOf(stub), 1);
    const give = (): unknown => {
      if (stub === undefined)
        throw new ReplayError("refused", `The run holds no further result of the stubbed stage ${quoted(name)}.`);
      return resultOf(stub, reviver, types.isGeneratorFunction(fn) ? types.isAsyncFunction(fn) : undefined);
    };
    const isAsync = types.isAsyncFunction(fn) && !types.isGeneratorFunction(fn);
    return isAsync || stub?.call.record.stagewire?.promised ? async () => give() : give;
  }
}

function checkNames(records: StoredRecord[], names: string[]): void {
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
