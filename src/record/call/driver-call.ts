// A query, a command or an MCP call, recorded as a stage inside the one that made it.

import type { DriverCall, DriverRequest, Owner } from "../../capture/index.js";
import { messageOf } from "../../util/index.js";
import type { Definition } from "../api/definition.js";
import type { OpenRun } from "../run/open-run.js";
import type { CallTerms } from "../run/withheld.js";
import { ItemSink } from "../streams/item-sink.js";
import { recut } from "../value/snapshot.js";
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
  /** The stage that made the call. In a continuation it is no parent, and still decides what is withheld. */
  readonly #caller: CallContents | undefined;
  readonly #plain: DraftEntry[] = [];
  #arguments = 0;
  #rest: { part: DraftEntry; sink: ItemSink } | undefined;

  constructor(run: OpenRun, parent: StageCall | undefined, request: DriverRequest, scope: Owner) {
    this.#parent = parent;
    this.#caller = (scope as { call?: StageCall }).call?.contents;
    run.secrets.hasDriverCalls = true;
    this.#call = new StageCall(run, definitionFor(request), parent, [], scope);
    const { contents } = this.#call;
    contents.peer = request.peer;
    for (let outer = contents.parent; outer; outer = outer.parent) outer.downgrade ??= `it called ${request.stage}`;
    this.#call.onFinish.push((because) => this.#settle(because));
    for (const [name, value] of Object.entries(request.args)) {
      const part = this.#addArgument(name, value);
      if (request.plain?.includes(name)) this.#plain.push(part);
    }
  }

  argument(name: string, value: unknown): void {
    if (!this.#call.isDone) this.#addArgument(name, value);
  }

  #addArgument(name: string, value: unknown): DraftEntry {
    const trust = this.#parent?.contents.parts.weakestInput ?? TRUST;
    const part = this.#call.contents.parts.addInput("argument", name, value, { trust });
    part.position = String(this.#arguments++);
    return part;
  }

  reached(peer: string): void {
    this.#call.contents.peer = peer;
  }

  secret(text: string, name?: string): void {
    const { run, isDone } = this.#call;
    if (isDone) return;
    if (name === undefined) run.secrets.add(text);
    else run.secrets.findInField(text, name);
  }

  item(value: unknown): void {
    const { contents, run, isDone } = this.#call;
    if (isDone) return;
    if (this.#rest === undefined) {
      const part = contents.parts.add("output", "items", "rest", { trust: TRUST });
      this.#rest = { part, sink: new ItemSink(run, part) };
    }
    const { part, sink } = this.#rest;
    part.withheld ??= whyWithheld(this.#caller);
    if (part.partial || part.withheld) return;
    try {
      if (run.secrets.passwords?.findValues(Buffer.from(JSON.stringify(value))).length)
        withhold(part, "it holds a password that the run was given");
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
    // A server's error may quote a parameter.
    const { run } = this.#call;
    this.#end(reply, () => run.secrets.withPasswords(() => this.#call.threw(error)));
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
    const reason = whyWithheld(this.#caller);
    if (reason) for (const part of contents.parts.all) if (!this.#plain.includes(part)) withhold(part, reason);
    const [caller, plain] = [this.#caller, this.#plain.splice(0)];
    if (!reason && caller) contents.run.withheldData.calls.set(contents.node.name, lateTerms(caller, plain));
    const { passwords } = contents.run.secrets;
    for (const part of contents.parts.all)
      if (passwords && part.snapshot && !plain.includes(part)) part.snapshot = recut(part.snapshot, passwords);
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

function lateTerms(caller: CallContents, plain: readonly DraftEntry[]): CallTerms {
  return { plain: plain.map(({ name }) => name), whyWithheld: whyWithheld.bind(undefined, caller) };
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
