// A run while it records: its stage calls, and what happens between them.

import { type Crossing, context, type LiveExchange, type Owner, startCapture } from "../../capture/index.js";
import { createRun, removeUnfinishedRun, type Spool } from "../../files/index.js";
import { CLOSING_STAGE, continuationId, type GapCode, type Tags } from "../../format/index.js";
import { Secrets } from "../../redact/index.js";
import { type Clock, codeOf, messageOf, monotonicClock } from "../../util/index.js";
import type { Settings } from "../api/settings.js";
import { Failures, type Thrown } from "../call/outcome.js";
import type { DraftEntry } from "../call/part.js";
import { Chain, type ChainEnd, type Draft, type StageName, type WrittenRecord } from "../chain/chain.js";
import { addLinks, type RunLinks } from "../chain/links.js";
import { headerLine } from "../chain/open-file.js";
import { RunFiles } from "../chain/run-files.js";
import { misuse, RecordError, warn, warnOfWriteFailure, writeFailure } from "../errors.js";
import { rewriteIfLate } from "../rewrite/rewrite.js";
import type { Encoding } from "../value/encoder.js";
import { types } from "../value/kinds.js";
import { EncoderCache } from "../value/memo.js";
import { closingRecordOf } from "./closing-record.js";
import { addContinues, type Handover } from "./handover.js";
import { type CallNode, Lineage } from "./lineage.js";
import { OpenCalls } from "./open-calls.js";
import { OutsideCalls } from "./outside-calls.js";
import { replaySource } from "./replay-source.js";
import { addRunInput, takeRunInput } from "./run-input.js";
import { RunOutput } from "./run-output.js";
import { RunTexts } from "./run-texts.js";
import { linkActiveSpan } from "./span.js";
import { checkTags, RunTags } from "./tags.js";
import { formatTicket } from "./ticket.js";
import { WithheldData } from "./withheld.js";

export class OpenRun implements Owner {
  readonly keepsBodies = false;
  readonly settings: Settings;
  readonly keep: Owner["keep"];
  readonly secrets: Secrets;
  readonly encoding: Encoding;
  readonly files: RunFiles;
  /** The sockets, children and workers that were used outside any open stage call. */
  readonly crossings = new Set<Crossing>();
  readonly calls = new OpenCalls(() => this.onChange?.());
  readonly outsideCalls = new OutsideCalls(() => this.onChange?.());
  readonly lineage = new Lineage();
  readonly texts: RunTexts = new RunTexts(this);
  readonly withheldData = new WithheldData(() => this.secrets.ageWrittenFiles());
  readonly failures: Failures;
  readonly now: Clock;
  listening = true;
  /** Whether it stays open until the next `setImmediate`, for work that follows at once. */
  lingers = false;
  /** By its clock, until when later work opens a continuation. Set once its function is over. */
  deadline: number | undefined;
  /** Set once it has closed. */
  handover: Handover | undefined;
  /** What the run's function threw. */
  thrown: Thrown;
  /** The first fault in recording. */
  error: Error | undefined;
  /** Called whenever the run may have become idle. */
  onChange: (() => void) | undefined;
  /** Set if it is the run of `stagewire/register`. Called when the request's handler begins a run of its own. */
  giveWay: (() => void) | undefined;
  /** Whether it has given way. Then closing it removes what it has written. */
  isDiscarded = false;
  /** Called before a ticket is made, to set tags that were waiting for something. */
  onTicket: (() => void) | undefined;
  readonly #chain: Chain;
  readonly #tags = new RunTags((text, name) => this.withheldData.cutText(this.secrets.cutTag(text, name)));
  readonly #replayedId = replaySource()?.runId;
  readonly #replayOf = replaySource()?.source;
  #input: DraftEntry | undefined;
  #output: RunOutput | undefined;
  #lastWritten: CallNode | undefined;
  readonly #continued: Handover | undefined;
  readonly #links: RunLinks;
  #writtenTags: Tags = {};
  readonly #warned = new Set<string>();

  /** Throws if the folder cannot be made. */
  constructor(settings: Settings, input: unknown, now = monotonicClock(), continued?: Handover) {
    this.#continued = continued;
    this.deadline = continued?.deadline;
    this.now = now;
    const { id, dir, policy, declared, optional } = settings;
    const terms = { run_id: id, policy, declared_stages: declared, optional_stages: optional };
    this.settings = settings;
    this.keep = settings.keep;
    this.failures = new Failures((text) => this.cutText(text), settings.isRefusal);
    this.secrets = new Secrets(settings.secrets).learnEnvironment();
    this.encoding = { secrets: this.secrets, hook: settings.encode, memo: new EncoderCache(this.secrets) };
    const inherited = this.#tags.set({ ...replaySource()?.tags, ...settings.ticket?.tags });
    const own = this.#tags.set(settings.tags);
    const tags = { ...own, ...inherited };
    this.#links = { cites: settings.ticket?.id, trace: linkActiveSpan(id) };
    // The input comes first, since the tags that the journal begins with may hold some of it that is withheld.
    if (input !== undefined) this.#input = takeRunInput(this, input);
    const writer = createRun(dir, headerLine(terms, this.#tags.stored(tags), this.#links), settings);
    if (writer === undefined) {
      this.withheldData.clear();
      throw new RecordError(
        "run-exists",
        `${dir} exists already, and a run never writes into another's folder. Give this run another id, or none.`,
      );
    }
    this.files = new RunFiles(writer, this.secrets);
    // The header has one value for each tag, and the run must be found by both.
    if (Object.keys(own).some((name) => Object.hasOwn(inherited, name)))
      this.files.note({ tags: this.#tags.stored(own) });
    this.#chain = new Chain(terms, this.files, () => settings.plan(this.secrets));
    this.secrets.onLearned = () => this.#chain.isEmpty || this.files.noteIfUnsearched(this.#chain.head);
    if (this.#input?.snapshot) this.texts.takeInput(this.#input.snapshot);
    context().witnesses.add(this.outsideCalls.witness);
    for (const reason of startCapture()) this.fault(reason);
  }

  /** The id that the code sees. In a replay, it is that of the run which is replayed. */
  get shownId(): string {
    if (this.#replayedId === undefined) return this.settings.id;
    return this.#continued ? continuationId(this.#replayedId, this.#continued.count + 1) : this.#replayedId;
  }

  get isIdle(): boolean {
    return this.calls.areIdle && !this.outsideCalls.awaitsBody;
  }

  /** A record that cannot be written becomes a gap. Returns the error for the caller, under `fail-closed`. */
  write(node: CallNode, stage: StageName, draft: (stem: string) => Draft): Error | undefined {
    try {
      node.record = this.#append(stage, draft);
      this.#lastWritten = node;
      return undefined;
    } catch (cause) {
      const error = writeFailure(`The record of ${JSON.stringify(node.name)}`, this.settings.dir, cause);
      // A system error's message holds this machine's paths, which are no part of the evidence.
      const reason = cause instanceof RecordError ? cause.message : (codeOf(cause) ?? messageOf(cause));
      this.addGap("write-failed", `its record could not be written: ${reason}`, node.name);
      const isFirst = this.error === undefined;
      this.error ??= error;
      if (this.settings.policy === "fail-closed") return error;
      if (isFirst) warnOfWriteFailure(this.settings.dir, error);
      return undefined;
    }
  }

  #append(stage: StageName, makeDraft: (stem: string) => Draft): WrittenRecord {
    let tags: Tags | undefined;
    const written = this.#chain.append(stage, (stem) => {
      const draft = makeDraft(stem);
      if (this.#chain.isEmpty) draft.additions.replay_of = this.#replayOf;
      if (this.#chain.isEmpty) addLinks(this.#links, draft.additions);
      if (this.#input) addRunInput(this, this.#input, draft);
      this.#tags.addTo(draft.additions);
      if (this.#chain.isEmpty && this.#continued) addContinues(this.#continued, draft.additions);
      tags = draft.additions.tags;
      return draft;
    });
    if (tags) this.#writtenTags = { ...this.#writtenTags, ...tags };
    this.#input = undefined;
    this.#tags.markWritten();
    return written;
  }

  /** Takes what the run's function returned, before its caller can change it. */
  returned(value: unknown): void {
    if (this.listening && value !== undefined) this.#output = new RunOutput(this, value);
  }

  tag(tags: unknown): void {
    this.#accept("tag", "tags were not recorded", () => {
      const changed = this.#tags.set(checkTags("The argument of tag()", tags));
      // If the process dies now, what the run has written must still be found by its tags.
      if (Object.keys(changed).length > 0) this.files.note({ tags: this.#tags.stored(changed) });
    });
  }

  ticket(): string {
    this.onTicket?.();
    // A closed run has let its secrets go, so only the tags that it handed over are known to hold none.
    const tags = this.listening ? { ...this.#continued?.tags, ...this.#tags.latest } : this.handover?.tags;
    return formatTicket({ id: this.shownId, tags: tags ?? {} });
  }

  secret(given: unknown): void {
    this.#accept("secret", "a secret was not cut", () => {
      const secret = ["string", "number", "bigint"].includes(typeof given) ? String(given).trim() : (given ?? "");
      // No message here may quote the value.
      if (typeof secret !== "string" && !types.isRegExp(secret))
        throw misuse("The argument of secret() must be a string or a RegExp.");
      if (secret !== "") this.secrets.add(secret);
    });
  }

  /** Does the work of a method of `current()`. An error becomes a gap, and under `fail-closed` is thrown as well. */
  #accept(method: string, loss: string, work: () => void): void {
    try {
      if (this.listening) work();
      else this.warnOfLateUse(`current().${method}() was called after its run had closed`);
    } catch (error) {
      this.addGap("bad-argument", `${loss}: ${messageOf(error)}`);
      if (this.settings.policy === "fail-closed") throw error;
    }
  }

  /** Cuts secrets and withheld data from a text for a record. `name` is its field's, and `holder` its list's or map's. */
  cutText(text: string, name?: string, holder?: string): string {
    return this.withheldData.cutText(this.secrets.cutText(text, name, holder));
  }

  /** Declares that the call `node` has no whole record. Without a `node`, the gap belongs to the run as a whole. */
  addGap(code: GapCode, why: string, node: string = CLOSING_STAGE): void {
    if (!this.listening) return;
    const reason = this.withheldData.cutTracked(this.secrets.cutText(why));
    this.#chain.addGap({ node, code, reason });
    this.files.note({ gap: node, code, reason });
  }

  warnOnce(code: string, message: string): void {
    if (!this.#warned.has(code)) warn(code, message);
    this.#warned.add(code);
  }

  warnOfLateUse(what: string): void {
    this.warnOnce(
      "late-call",
      `${what}, so it is not in run ${this.settings.id}. Await the work, or use current().hold().`,
    );
  }

  adopt(exchange: LiveExchange): void {
    this.outsideCalls.add(exchange);
  }

  openSpool(): Spool {
    return this.files.writer.openSpool();
  }

  fault(reason: string): void {
    this.addGap("capture-failed", reason);
  }

  /** Ends what is still open, and writes the closing record and the manifest. Throws if it cannot. */
  close(because: string): ChainEnd | undefined {
    this.onChange = this.onTicket = undefined;
    try {
      this.calls.abandonAll(because);
      this.listening = false;
      if (this.isDiscarded) return void removeUnfinishedRun(this.settings.dir);
      const isLastResult = this.#lastWritten === this.calls.lastBegun && this.#output?.isResultOf(this.#lastWritten);
      this.#appendClosingRecord(isLastResult ? undefined : this.#output);
      // A continuation that has withheld everything from its start has nothing more to withhold.
      const withheld = this.#continued?.withheldAny ? new WithheldData() : this.withheldData;
      rewriteIfLate(this.#chain, this.files, withheld);
      const end = this.#chain.close(isLastResult ? { output: "last-result" } : {});
      this.handover = this.#handoverAt(end.head, withheld);
      return end;
    } catch (cause) {
      this.files.note({ abandoned: true });
      throw writeFailure("The end", this.settings.dir, cause);
    } finally {
      this.listening = false;
      context().witnesses.delete(this.outsideCalls.witness);
      this.#output = undefined;
      this.lineage.clear();
      this.texts.clear();
      this.withheldData.clear();
      this.secrets.clear();
      this.encoding.memo?.clear();
    }
  }

  #handoverAt(head: string, withheld: WithheldData): Handover {
    const citation = { id: this.settings.id, head };
    return {
      citation,
      first: this.#continued?.first ?? citation,
      count: this.#continued ? this.#continued.count + 1 : 0,
      deadline: this.deadline ?? 0,
      // A secret may have been learned since a tag was written.
      tags: Object.fromEntries(
        Object.entries(this.#writtenTags).map(([name, value]) => [
          name,
          withheld.cutText(this.secrets.cutText(value, name)),
        ]),
      ),
      secrets: this.secrets.own,
      withheldAny: !this.withheldData.isEmpty,
    };
  }

  /** Adds the closing record, if the run has no record at all or has seen something that no record holds yet. */
  #appendClosingRecord(output: RunOutput | undefined): void {
    if (this.withheldData.isPastLimit && !this.#continued?.withheldAny) {
      warn(
        "withheld-limit",
        `Run ${this.settings.id} withheld more than can be tracked, so all of its content was withheld.`,
      );
    }
    const isBehind = this.#chain.isEmpty || this.#chain.hasUndeclaredGaps || this.#tags.hasUnwritten;
    const draft = closingRecordOf(this, output, isBehind);
    if (draft) this.#append({ name: CLOSING_STAGE }, draft);
  }
}
