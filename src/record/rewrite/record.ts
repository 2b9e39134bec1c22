// One written record, changed in place to what it would have been had the run known everything from its start.
import {
  type Additions,
  canonicalText,
  type Entry,
  isDriverStage,
  type Json,
  type Kept,
  lenientCanonicalText,
  messagesOf,
  nodeName,
  type StageRecord,
  type Withheld,
} from "../../format/index.js";
import { unlessEmpty } from "../../util/index.js";
import { RESERVED_FACTS } from "../call/facts.js";
import { configJson } from "../call/instrument.js";
import { WITHHELD_MESSAGE, WITHHELD_TEXT } from "../call/outcome.js";
import type { HashedContent, RunFiles } from "../chain/run-files.js";
import type { WrittenContents } from "./contents.js";
import { cutNames, type EntryRevision, findSecrets, findWithheld, revisionsOf, storeRevision } from "./entries.js";
import { recutExchange, withholdExchange } from "./exchanges.js";

type OwnRecord = StageRecord & { stagewire: Additions };

export class RecordRevision {
  readonly record: OwnRecord;
  readonly entries: EntryRevision[];
  /** The files, as they were written, that hold a secret or withheld data. */
  readonly lateFiles: string[];
  readonly #contents: WrittenContents;
  readonly #stem: string;
  readonly #framings = new Map<Kept, HashedContent>();

  constructor(file: string, text: string, contents: WrittenContents) {
    this.#contents = contents;
    this.#stem = file.slice(file.indexOf("/") + 1, -".json".length);
    this.record = JSON.parse(text);
    this.entries = revisionsOf(this.record, (side, name) => contents.isExempt(this.#stem, side, name));
    const exchanges = this.record.stagewire.exchanges ?? [];

    findWithheld(this.entries, contents);
    if (!contents.withheldData.isEmpty && !contents.isExempt(this.#stem, "wire")) {
      const isInput = ({ side, entry, withheld }: EntryRevision): boolean =>
        withheld !== undefined && side === "input" && entry.role !== "request";
      const reason = this.entries.some(isInput) ? "an input of the stage is withheld" : undefined;
      for (const exchange of exchanges) withholdExchange(exchange, this.entries, contents.withheldData, reason);
    }
    if (isDriverStage(this.record.stage.name)) this.#reviseDriverCall();
    else findSecrets(this.entries, contents);
    for (const exchange of exchanges)
      for (const [kept, content] of recutExchange(exchange, this.entries, contents)) this.#framings.set(kept, content);
    this.#cutTexts();
    const isRecordLate = lenientCanonicalText(this.record) !== text;
    this.#declareWithheld();

    const late = this.entries.filter(({ withheld, content, beside }) => withheld ?? content ?? beside);
    this.lateFiles = [...late.map(({ entry }) => entry.file), ...(isRecordLate ? [file] : [])];
  }

  #reviseDriverCall(): void {
    const contents = this.#contents;
    const terms = contents.withheldData.calls.get(nodeName(this.record.stage));
    const plain = this.entries.filter(({ side, oldName }) => side === "input" && terms?.plain.includes(oldName));
    const data = this.entries.filter((entry) => !plain.includes(entry));
    for (const entry of data) entry.withheld ??= terms?.whyWithheld();
    findSecrets(plain, contents);
    contents.secrets.withPasswords(() => findSecrets(data, contents));
  }

  /** Adds the record's files to the new copy of the run. */
  storeFiles(to: RunFiles): void {
    if (this.record.prev === null) to.addArtifactFolder(this.#stem);
    for (const entry of this.entries) if (!entry.withheld) storeRevision(entry, this.#stem, this.#contents, to);
    for (const { framing } of (this.record.stagewire.exchanges ?? []).flatMap(messagesOf)) {
      if (framing === undefined) continue;
      Object.assign(framing, to.keep(this.#framings.get(framing) ?? this.#contents.unchanged(framing), framing.recipe));
    }
  }

  /** Frees the spools of a revision that will not be stored. */
  discard(): void {
    for (const each of this.entries.flatMap(({ content, beside }) => [content, beside]))
      if (each && "spool" in each) each.spool.discard();
  }

  /** Cuts each member that holds the application's text. The rest is structure, which a short secret must not spoil. */
  #cutTexts(): void {
    const { secrets, withheldData } = this.#contents;
    const { assertions, outcome, coverage, emission, instrument, stagewire: own } = this.record;
    const ownWords = (text: string): string => withheldData.cutTracked(secrets.cutKnown(text));
    const userText = (text: string): string => withheldData.cutText(secrets.cutKnown(text));
    function cutMembers(member: string, holder: object | undefined, names: string[], cut = userText): void {
      for (const name of names) {
        const value = holder && Reflect.get(holder, name);
        if (value === undefined) continue;
        const cleaned = cutJson(value, cut);
        if (JSON.stringify(cleaned) === JSON.stringify(value)) continue;
        Reflect.set(holder as object, name, cleaned);
        if (member) own.cut_from = [...new Set([...(own.cut_from ?? []), member])];
      }
    }

    const { value_encoding, ...constants } = assertions.constants ?? {};
    const facts = Object.entries(assertions).filter(([name]) => !RESERVED_FACTS.includes(name));
    const free = { facts: Object.fromEntries(facts), constants };
    cutMembers("assertions", free, ["facts", "constants"]);
    for (const [name] of facts) delete assertions[name];
    Object.assign(assertions, free.facts, { constants: { ...free.constants, value_encoding } });
    cutMembers("", assertions, ["undeclared"], (what) => what.replace(/(?<=:).+/, ownWords));

    if (!own.withheld?.some(({ side }) => side === "error")) {
      cutMembers("outcome", outcome, ["reason", "body"], own.error ? userText : ownWords);
      cutMembers("outcome", own.error, ["message", "cause"]);
    }
    cutMembers("outcome", outcome, own.error ? ["status"] : [], ownWords);
    cutMembers("outcome", own.error, ["name"], ownWords);
    cutMembers("tags", own, ["tags", "replaced_tags"], (text) => this.#contents.cutTag(text));
    cutMembers("", own, ["peer"], ownWords);
    cutMembers("cites_by_id", own, ["cites_by_id"]);
    cutMembers("", instrument, ["rederivable_note"], ownWords);
    for (const boundary of coverage.boundaries) cutMembers("coverage", boundary, ["note"], ownWords);
    for (const gap of emission.gaps) cutMembers("", gap, ["reason"], ownWords);
    for (const each of own.not_recorded ?? []) cutMembers("not_recorded", each, ["name", "reason"], ownWords);
    for (const each of own.withheld ?? []) cutMembers("", each, each.side === "error" ? [] : ["name"], ownWords);
    for (const call of own.outside_calls ?? []) cutMembers("", call, ["origin"], ownWords);
    for (const { entry } of this.entries) cutMembers("", entry, ["partial"], ownWords);
    cutNames(this.entries, ownWords);

    const stored = { recipe: "R4", digest: instrument.config_digest } as const;
    const config = this.#contents.recutValue(stored, Buffer.from(canonicalText(own.config)));
    if (config.digest === instrument.config_digest) return;
    instrument.config_digest = config.digest;
    Object.assign(own, { config: configJson(config), cut_from: [...new Set([...(own.cut_from ?? []), "config"])] });
  }

  #declareWithheld(): void {
    const { record } = this;
    const { outcome, stagewire: own } = record;
    const gone = this.entries.filter(({ withheld }) => withheld);
    if (gone.length === 0) return;
    const entries = new Set<Entry | undefined>(gone.map(({ entry }) => entry));
    record.inputs = record.inputs.filter((entry) => !entries.has(entry));
    record.outputs = record.outputs.filter((entry) => !entries.has(entry));
    if (entries.has(own.input)) own.input = undefined;
    if (gone.some(({ entry }) => entry.role === "claims")) delete record.assertions.claim_totals;

    const declared = gone.map(({ side, entry: { name, role, position, trust_class }, withheld = "" }): Withheld => {
      return { side, name, role, position, trust_class, reason: withheld };
    });
    if (own.error && !own.withheld?.some(({ side }) => side === "error")) {
      own.error = { name: own.error.name, message: WITHHELD_TEXT };
      Object.assign(outcome, outcome.class === "refused" ? { reason: WITHHELD_TEXT } : { body: WITHHELD_TEXT });
      declared.push(WITHHELD_MESSAGE);
    }
    own.withheld = unlessEmpty([...(own.withheld ?? []), ...declared]);
  }
}

function cutJson(value: Json, cut: (text: string) => string): Json {
  if (typeof value === "string") return cut(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => cutJson(item, cut));
  return Object.fromEntries(Object.entries(value).map(([name, held]) => [cut(name), cutJson(held as Json, cut)]));
}
