// The inputs and outputs of one call: their names, labels and lineage.
import { EDGE_PREFIX, type Role, type Trust } from "../../format/index.js";
import { WEAKEST, weakestTrust } from "../api/labels.js";
import type { LabelOptions } from "../api/options.js";
import { toPortableName, UniqueNames } from "../names.js";
import type { CallNode, ValueOrigin } from "../run/lineage.js";
import type { OpenRun } from "../run/open-run.js";
import type { Snapshot } from "../value/snapshot.js";
import { type DraftEntry, discardPart, type EntrySide, takeSnapshot, withhold } from "./part.js";
import { SpooledSnapshots } from "./spooled-snapshots.js";

/** What a call keeps in memory of its finished bodies, files, sets and documents. The rest waits for the record on disk. */
const MAX_HELD_BYTES = 8 * 2 ** 20;

export class CallEntries {
  readonly all: DraftEntry[] = [];
  readonly #run: OpenRun;
  readonly #node: CallNode;
  readonly #undeclared: (what: string) => void;
  readonly #inputClasses = new Set<Trust>();
  readonly #byDigest = new Map<string, DraftEntry>();
  readonly #textArguments: { text: string; part: DraftEntry }[] = [];
  #hadWithheldInput = false;
  #heldBytes = 0;
  #spooled: SpooledSnapshots | undefined;
  readonly #names = { input: new UniqueNames(), output: new UniqueNames() };

  constructor(run: OpenRun, node: CallNode, undeclared: (what: string) => void) {
    this.#run = run;
    this.#node = node;
    this.#undeclared = undeclared;
  }

  get weakestInput(): Trust {
    return weakestTrust([...this.#inputClasses]);
  }

  get hasWithheldInput(): boolean {
    return this.#hadWithheldInput || this.all.some(({ side, withheld }) => side === "input" && withheld);
  }

  /** Whether this many more finished bytes may stay in memory. If so, they are counted. */
  mayHold(bytes: number): boolean {
    if (this.#heldBytes + bytes > MAX_HELD_BYTES) return false;
    this.#heldBytes += bytes;
    return true;
  }

  /** The snapshot, with its bytes on disk if the call holds enough already. Withheld data never goes there. */
  spoolIfFull(taken: Snapshot): Snapshot {
    if (this.mayHold(taken.bytes.length + (taken.original?.length ?? 0))) return taken;
    if (this.#run.withheldData.covers(taken)) return taken;
    this.#spooled ??= new SpooledSnapshots(() => this.#run.openSpool());
    return this.#spooled.add(taken);
  }

  /** Drops the bytes, once the record is written. */
  release(): void {
    this.#hadWithheldInput = this.hasWithheldInput;
    // A stream's items have no bytes until it has ended.
    for (const { role, snapshot } of this.all) if (role === "items" && snapshot) this.#run.texts.saw(snapshot.bytes);
    this.all.splice(0).forEach(discardPart);
    this.#spooled?.discard();
    this.#byDigest.clear();
    this.#textArguments.length = 0;
  }

  /** The argument that is this text, which saves searching and hashing it again. */
  argumentWith(text: string): DraftEntry | undefined {
    return this.#textArguments.find((argument) => argument.text === text)?.part;
  }

  /** The input or named output with those bytes. The result is left out, as a release may replace it. */
  holding(digest: string): DraftEntry | undefined {
    return this.#byDigest.get(digest);
  }

  /** Adds a text that chunks or claims point into. It is a piece of some input, so it is withheld if any input is. */
  addParent(text: string, number: number): DraftEntry {
    const part = this.addInput("parent", `parent-${number}`, text, {}, this.weakestInput);
    if (!this.#run.withheldData.isEmpty && this.hasWithheldInput) withhold(part, "it may be part of a withheld input");
    if (part.snapshot && !part.withheld) part.snapshot = this.spoolIfFull(part.snapshot);
    return part;
  }

  /** Adds a part that has no bytes yet. */
  add(side: EntrySide, role: Role, givenName: string, label: LabelOptions): DraftEntry {
    const part = this.#named(side, role, givenName, label);
    if (label.trust === undefined) this.#undeclared(`${side}:${part.name}`);
    return this.#list(part);
  }

  /** An unlabelled input takes the trust class of the output that it equals, or else `fallback`, or else is undeclared. */
  addInput(role: Role, name: string, value: unknown, label: LabelOptions, fallback?: Trust): DraftEntry {
    const part = this.#named("input", role, name, label);
    this.#take(part, value, label.name ?? name);
    const taken = part.snapshot;
    if (taken && role === "argument" && typeof value === "string") this.#textArguments.push({ text: value, part });
    // Equal bytes prove nothing where placeholders or cuts may hide a difference.
    const whole = taken && !taken.placeholders && taken.cuts.length === 0 ? taken : undefined;
    part.links = this.#run.lineage.trace(value, whole && { digest: whole.digest, length: whole.bytes.length });
    if (part.links.some(({ source }) => source.withheld)) withhold(part, "it comes from a withheld output");
    if (part.withheld && taken) this.#run.withheldData.addWhole(taken);
    if (label.trust === undefined) {
      const trust = part.links.find(({ source }) => source.digest === whole?.digest)?.source.trust ?? fallback;
      if (trust === undefined) this.#undeclared(`input:${part.name}`);
      else part.trust = trust;
    }
    return this.#list(part);
  }

  addOutput(role: Role, name: string, value: unknown, label: LabelOptions): DraftEntry {
    const part = this.add("output", role, name, label);
    this.fillOutput(part, value, label.name ?? name);
    if (part.snapshot && role !== "result") this.#byDigest.set(part.snapshot.digest, part);
    return part;
  }

  fillOutput(part: DraftEntry, value: unknown, name?: string): void {
    this.#take(part, value, name);
    this.offer(part, value);
  }

  /** Lets later calls find that `value` came from this output. */
  offer(part: DraftEntry, value: unknown): void {
    const { name: output, trust, withheld } = part;
    part.source = { node: this.#node, output, trust, digest: part.snapshot?.digest ?? "", withheld: Boolean(withheld) };
    this.#run.lineage.add(part.source, value);
  }

  /** Brings an output's source in line with what the record finally lists. */
  update(part: DraftEntry, source: ValueOrigin): void {
    const digest = part.problem ? "" : ((part.snapshot ?? part.stored)?.digest ?? "");
    source.withheld = Boolean(part.withheld);
    if (digest === source.digest) return;
    source.digest = digest;
    this.#run.lineage.add(source);
  }

  #list(part: DraftEntry): DraftEntry {
    this.all.push(part);
    if (part.side === "input") this.#inputClasses.add(part.trust);
    if (part.snapshot) this.#byDigest.set(part.snapshot.digest, part);
    return part;
  }

  #named(side: EntrySide, role: Role, defaultName: string, label: LabelOptions): DraftEntry {
    const isOurs = role === "argument" || role === "result" || role === "request" || role === "response";
    const given = label.name === undefined && isOurs ? defaultName : this.#run.cutText(label.name ?? defaultName);
    const fit = side === "output" || given.startsWith(EDGE_PREFIX) ? toPortableName(given) : given;
    const name = this.#names[side].take(fit);
    return {
      side,
      role,
      name,
      label: name === given ? undefined : given,
      trust: label.trust ?? WEAKEST,
      withhold: label.withhold,
      withheld: label.withhold ? "its label withholds it" : undefined,
    };
  }

  #take(part: DraftEntry, value: unknown, name: string | undefined): void {
    const { withheldData } = this.#run;
    takeSnapshot(part, value, this.#run, name);
    if (part.snapshot && part.role !== "argument") this.#run.texts.saw(part.snapshot.bytes);
    if (part.snapshot === undefined || withheldData.isEmpty) return;
    if (withheldData.covers(part.snapshot) || withheldData.holdsObjectOf(value)) withhold(part, withheldData.reason);
  }
}
