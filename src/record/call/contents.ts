// All that has been seen of one stage call, from which its record is drafted.

import type { Crossing } from "../../capture/index.js";
import { type Boundary, type Citation, isDriverStage, type NotRecorded, nodeName } from "../../format/index.js";
import type { Definition } from "../api/definition.js";
import type { StageName } from "../chain/chain.js";
import { RecordError } from "../errors.js";
import type { CallNode, ValueLink } from "../run/lineage.js";
import type { OpenRun } from "../run/open-run.js";
import { linkActiveSpan } from "../run/span.js";
import type { Facts } from "./facts.js";
import { instrumentOf, type PinnedInstrument } from "./instrument.js";
import type { Thrown } from "./outcome.js";
import { CallEntries } from "./parts.js";
import type { SpanLists } from "./spans.js";

export class CallContents {
  readonly run: OpenRun;
  readonly definition: Definition;
  readonly parent: CallContents | undefined;
  readonly node: CallNode = { name: "" };
  readonly stage: StageName;
  readonly order: number;
  started: number;
  traceId: string | undefined;
  readonly instrument: PinnedInstrument;
  readonly parts: CallEntries;
  readonly undeclared: string[] = [];
  readonly boundaries: Boundary[] = [];
  /** The sockets, children and workers that it was noticed to use. */
  readonly crossings = new Set<Crossing>();
  readonly notRecorded: NotRecorded[] = [];
  readonly cites: Citation[] = [];
  readonly citesById: string[] = [];
  readonly declaredLinks: ValueLink[] = [];
  facts: Facts | undefined;
  spans: SpanLists | undefined;
  /** Why a stage that was declared rederivable is not a receipt this time. */
  downgrade: string | undefined;
  /** Whether the function returned a promise without being declared `async`. */
  promised = false;
  thrown: Thrown;
  /** Whom a driver's call went to. */
  peer: string | undefined;

  /** Under `strict` this throws, before the stage's function has run or the run has counted the call. */
  constructor(run: OpenRun, definition: Definition, parent: CallContents | undefined, args: readonly unknown[]) {
    this.run = run;
    this.traceId = linkActiveSpan(run.settings.id);
    this.started = run.now();
    this.definition = definition;
    this.parent = parent;
    this.parts = new CallEntries(run, this.node, (what) => this.#undeclared(what));
    if (!run.settings.declares(definition.name) && !isDriverStage(definition.name)) this.#undeclared("stage");
    if (!definition.instrument) this.#undeclared("instrument");
    if (run.settings.strict && !definition.output.trust) this.#undeclared("output");
    args.forEach((value, i) => {
      this.parts.addInput("argument", `arg${i}`, value, definition.inputs[i] ?? {}).position = String(i);
    });
    this.instrument = instrumentOf(definition, run.secrets);
    run.texts.saw(this.instrument.config.bytes);
    const given = this.parts.all.flatMap(({ snapshot }) => (snapshot ? [snapshot.bytes] : []));
    run.texts.check(given, `a call of ${JSON.stringify(definition.name)}`);
    const { order, instance } = run.calls.count(definition.name, this.node, parent !== undefined);
    this.order = order;
    this.stage = { name: definition.name, instance };
    this.node.name = nodeName(this.stage);
  }

  /** Why the stage's HTTP bodies are withheld, if they are. */
  get bodiesWithheld(): string | undefined {
    const { wire, output } = this.definition;
    if (wire.withhold !== undefined) return wire.withhold ? "the stage withholds its bodies" : undefined;
    if (output.withhold) return "the stage's result is withheld";
    if (this.parts.hasWithheldInput || this.declaredLinks.some(({ source }) => source.withheld)) {
      return "an input of the stage is withheld";
    }
    return this.parent?.bodiesWithheld && "the enclosing stage withholds its bodies";
  }

  /** A call to an origin outside `wire.snapshots` makes this stage, and those around it, not rederivable. */
  reached(origin: string): void {
    if (this.definition.wire.snapshots.includes(origin)) return;
    this.downgrade ??= `it reached ${origin}, which is not among its snapshots`;
    this.parent?.reached(origin);
  }

  /** A stage that crossed a boundary is not rederivable, and nor are those around it. */
  crossedBoundary(kind: string): void {
    this.downgrade ??= `it crossed a boundary of the kind ${JSON.stringify(kind)}`;
    this.parent?.crossedBoundary(kind);
  }

  addBoundary(kind: string, note: string): void {
    this.boundaries.push({ kind, name: this.definition.name, note });
  }

  #undeclared(what: string): void {
    if (this.run.settings.strict) throw undeclaredError(this.definition.name, what);
    this.undeclared.push(what);
  }
}

const FIXES: Record<string, string> = {
  stage: "is not among the run's `stages` or `optional`. List it there",
  instrument: "names no instrument. Give it instrument: { id, version }",
  output: "has no trust class for its result. Give it `output`",
};

function undeclaredError(stage: string, what: string): RecordError {
  const problem = FIXES[what] ?? `has no trust class for its ${what.replace(":", " ")}. Give it a label`;
  return new RecordError("undeclared", `The run is strict, and the stage ${JSON.stringify(stage)} ${problem}.`);
}
