// A query, a command or an MCP call, recorded as a stage inside the one that made it.
import type { DriverCall, DriverRequest, Owner } from "../../capture/index.js";
import { messageOf } from "../../util/index.js";
import type { Definition } from "../api/definition.js";
import type { OpenRun } from "../run/open-run.js";
import { ItemSink } from "../streams/item-sink.js";
import type { CallContents } from "./contents.js";
import { type DraftEntry, withhold } from "./part.js";
import { StageCall } from "./stage-call.js";

const KINDS = { "stagewire.sql": "database", "stagewire.redis": "database", "stagewire.mcp": "tool" } as const;
const TRUST = "externally-sourced";
const MAX_DEFINITIONS = 1000;

/** Kept, since an instrument is hashed once for each definition. */
const definitions = new Map<string, Definition>();

export class RecordedDriverCall implements DriverCall {
  readonly #call: StageCall;
  readonly #parent: StageCall | undefined;
  readonly #plain: DraftEntry[] = [];
  #rest: { part: DraftEntry; sink: ItemSink } | undefined;

  constructor(run: OpenRun, parent: StageCall | undefined, request: DriverRequest, scope: Owner) {
    this.#parent = parent;
    this.#call = new StageCall(run, definitionFor(request), parent, [], scope);
    const { contents } = this.#call;
    contents.peer = request.peer;
    for (let outer = contents.parent; outer; outer = outer.parent) outer.downgrade ??= `it called ${request.stage}`;
    this.#call.onFinish.push((because) => this.#settle(because));
    const trust = parent?.contents.parts.weakestInput ?? TRUST;
    Object.entries(request.args).forEach(([name, value], position) => {
      const part = contents.parts.addInput("argument", name, value, { trust });
      part.position = String(position);
      if (request.plain?.includes(name)) this.#plain.push(part);
    });
  }

  reached(peer: string): void {
    this.#call.contents.peer = peer;
  }

  item(value: unknown): void {
    const { contents, run, isDone } = this.#call;
    if (isDone) return;
    if (this.#rest === undefined) {
      const part = contents.parts.add("output", "items", "rest", { trust: TRUST });
      this.#rest = { part, sink: new ItemSink(run, part) };
    }
    const { part, sink } = this.#rest;
    part.withheld ??= whyWithheld(contents.parent);
    if (part.partial || part.withheld) return;
    try {
      sink.add(value);
    } catch (error) {
      part.partial = `recording stopped: ${messageOf(error)}`;
      this.#call.fault(part.partial);
    }
  }

  finish(result: unknown): void {
    this.#end(result, () => this.#call.returned());
  }

  fail(error: unknown, reply?: unknown): void {
    this.#end(reply, () => this.#call.threw(error));
  }

  giveUp(reason: string): void {
    if (!this.#call.isDone) this.#call.contents.addBoundary("socket", reason);
    this.finish(undefined);
  }

  #end(result: unknown, write: () => void): void {
    const call = this.#call;
    if (call.isDone) return;
    try {
      if (result !== undefined) call.contents.parts.addOutput("result", "result", result, { trust: TRUST });
      write();
    } catch (error) {
      if (!call.failure) call.fault(`a driver's call could not be recorded: ${messageOf(error)}`);
    }
    // A throw here would break the driver. Under `fail-closed`, the stage that made the call fails instead.
    if (this.#parent) this.#parent.failure ??= call.failure;
  }

  #settle(because: string): void {
    const { contents } = this.#call;
    const reason = whyWithheld(contents.parent);
    if (reason) for (const part of contents.parts.all) if (!this.#plain.includes(part)) withhold(part, reason);
    if (this.#rest === undefined) return;
    const { part, sink } = this.#rest;
    this.#rest = undefined;
    if (!contents.parts.all.some(({ role }) => role === "result")) part.partial ??= `more was due when ${because}`;
    try {
      if (part.problem || part.withheld) sink.discard();
      else sink.finish();
    } catch (error) {
      part.problem = messageOf(error);
    }
  }
}

/** Rows are what a result is made from, so `wire: { withhold: false }` does not keep them where that is withheld. */
function whyWithheld(stage: CallContents | undefined): string | undefined {
  if (stage?.bodiesWithheld) return "the enclosing stage withholds its bodies";
  for (let outer = stage; outer; outer = outer.parent)
    if (outer.definition.output.withhold) return "the enclosing stage's result is withheld";
  return undefined;
}

function definitionFor({ stage, instrument: { id, version } }: DriverRequest): Definition {
  const key = `${stage} ${version} ${id}`;
  const known = definitions.get(key);
  if (known) return known;
  const definition: Definition = {
    name: stage,
    fn: () => {},
    inputs: [],
    output: { trust: TRUST },
    wire: { snapshots: [] },
    rederivable: false,
    instrument: { id, version, kind: KINDS[stage] },
  };
  if (definitions.size < MAX_DEFINITIONS) definitions.set(key, definition);
  return definition;
}
