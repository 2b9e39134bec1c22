// Reads a run as the places in which text was seen, in the order of seeing.
import { unlessOutage } from "../../files/index.js";
import { type Exchange, fieldValue, type Message, parseHead, type Trust } from "../../format/index.js";
import {
  bodyEntry,
  decodedConfig,
  isServed,
  namedInstrument,
  type ParsedCall,
  parseJson,
  parseReply,
  readCall,
  type StoredRecord,
  type StoredRun,
} from "../../read/index.js";
import { quoted } from "../../util/index.js";
import { RunReading } from "../reading.js";
import {
  classOfArgument,
  classOfFetched,
  classOfNamed,
  classOfRunInput,
  helperDefault,
  isMcpCall,
  isResult,
  isRow,
  OUTSIDE,
  OWN,
  type TextClass,
  type TextOrigin,
} from "./classes.js";
import { type Held, type ListedValue, readBody, textOfValue, valuesOn } from "./held.js";
import { type Leaf, leavesOf, leavesOfBody, leavesOfStream, leavesOfUrl } from "./leaves.js";
import { compareMoments, type Lifetime, lifetimesOf, type Moment } from "./order.js";
import { answerLeaves, promptLeaves, promptOfOtherApi } from "./prompt.js";

export interface Place extends Held {
  /** What a text has if it is first seen here. */
  origin: TextOrigin;
  at: Moment;
  /** Set if it was seen at an unknown moment between `at` and this one, as a stream is. */
  until?: Moment;
  /** Its stage call, then the calls around that one. Empty for the run's input. */
  calls: StoredRecord[];
  /** Set if it is an input of its stage call. */
  input?: { name: string; label?: string; position?: string };
  /** It is the request of a call to a model. */
  isPrompt?: boolean;
  /** Assistants' and tools' messages in it are earlier turns of a conversation. */
  holdsTurns?: boolean;
  /** Set for a weakly labelled result with no exchange or row. A tool's label is not meant for its other strings. */
  mayWrap?: "value" | "string";
  /** The same for every call of one stage with one instrument. */
  maker?: string;
}

const BEFORE_ALL: Moment = [0, 0];
const STREAM_TYPE = /event-?stream|ndjson|jsonl/i;

export async function placesOf(run: StoredRun): Promise<Place[]> {
  const calls = new Calls(run);
  const places: Place[] = [];
  // A conversation repeats its history in every call. Keeping one copy of each string keeps memory linear.
  const strings = new Map<string, string>();
  for (const [stored, lifetime] of lifetimesOf(run.records)) {
    for (const place of await new CallReader(calls, stored, lifetime).places()) {
      for (const leaf of place.leaves) {
        const known = strings.get(leaf.text);
        if (known === undefined) strings.set(leaf.text, leaf.text);
        else leaf.text = known;
        if (leaf.lost && place.origin.kind !== "config") place.unseen ??= `it has the placeholder ${leaf.lost}`;
      }
      places.push(place);
    }
  }
  return places.sort((a, b) => compareMoments(a.at, b.at));
}

class Calls {
  readonly byNode: Map<string, StoredRecord>;
  readonly withRows: Set<string | undefined>;
  /** The digests of the configs that the run pinned as it began. */
  readonly pinned: Set<string | undefined>;

  constructor(readonly run: StoredRun) {
    this.byNode = new Map(run.records.map((stored) => [stored.node, stored]));
    this.withRows = new Set(run.records.filter(isRow).map(({ record }) => record.stagewire?.parent));
    this.pinned = new Set(run.records[0]?.record.stagewire?.plan?.stages.map(({ pin }) => pin?.config_digest));
  }

  around(stored: StoredRecord): StoredRecord[] {
    const calls = new Set([stored]);
    for (const { record } of calls) calls.add(this.byNode.get(record.stagewire?.parent ?? "") ?? stored);
    return [...calls];
  }
}

class CallReader {
  readonly #places: Place[] = [];
  readonly #within: StoredRecord[];
  readonly #name: string;

  constructor(
    private readonly calls: Calls,
    private readonly stored: StoredRecord,
    private readonly lifetime: Lifetime,
  ) {
    this.#within = calls.around(stored);
    const instrument = isRow(stored) ? stored.record.instrument.id : namedInstrument(stored);
    this.#name = quoted(stored.node) + (instrument ? ` (${quoted(instrument)})` : "");
  }

  async places(): Promise<Place[]> {
    const { instrument, stagewire } = this.stored.record;
    await this.#runInput();
    if (stagewire) {
      const at: Moment = this.calls.pinned.has(instrument.config_digest) ? [0, 1] : this.lifetime.start;
      this.#add("config", "the config", OWN, { leaves: leavesOf(decodedConfig(stagewire)), at });
    }
    for (const value of valuesOn(this.stored, "input")) await this.#input(value);
    for (const [index, exchange] of (stagewire?.exchanges ?? []).entries()) await this.#exchange(exchange, index + 1);
    if (instrument.kind === "model" && !this.#places.some(({ isPrompt }) => isPrompt)) await this.#promptInArgument();
    if (!isServed(this.stored.record)) for (const value of valuesOn(this.stored, "output")) await this.#output(value);
    this.#error();
    return this.#places;
  }

  #add(kind: TextOrigin["kind"], what: string, textClass: TextClass, rest: Omit<Place, "origin" | "calls">): void {
    const origin = { kind, node: this.stored.node, place: `${what} of ${this.#name}`, ...textClass };
    this.#places.push({ origin, calls: this.#within, ...rest });
  }

  async #runInput(): Promise<void> {
    for (const value of valuesOn(this.stored, "run-input")) {
      const origin: TextOrigin = { kind: "input", place: "the run's input", ...classOfRunInput(this.stored, value) };
      this.#places.push({
        origin,
        at: BEFORE_ALL,
        calls: [],
        holdsTurns: true,
        ...(await textOfValue(this.calls.run, this.stored, value)),
      });
    }
  }

  async #input(value: ListedValue): Promise<void> {
    const { name, role, position, entry } = value;
    const held = await textOfValue(this.calls.run, this.stored, value);
    const place = { ...held, at: this.lifetime.start, input: { name, label: entry?.label, position } };
    if (isServed(this.stored.record) && (role === "argument" || role === "items")) {
      const query = held.leaves.filter(({ path }) => path === ".url").flatMap(({ text }) => leavesOfUrl(text));
      const rest = { ...held, leaves: [...held.leaves, ...query], at: place.at, holdsTurns: true };
      const trust = value.trust_class ?? OUTSIDE.trust;
      this.#add("served-request", role === "items" ? "the body" : "the head", { trust }, rest);
    } else if (role === "argument") {
      if (isMcpCall(this.stored)) for (const leaf of held.leaves) leaf.path = leaf.path.replace(/^\.arguments\b/, "");
      this.#add("argument", `the argument ${quoted(name)}`, classOfArgument(this.stored, value), place);
    } else {
      const textClass = classOfNamed(this.stored, "input", value);
      this.#add("named-input", `the input ${quoted(name)}`, textClass, { ...place, until: this.lifetime.end });
    }
  }

  async #output(value: ListedValue): Promise<void> {
    const { stored, lifetime } = this;
    const { stage, instrument, stagewire } = stored.record;
    const held = await textOfValue(this.calls.run, this.stored, value);
    const when = value.role === "items" ? { at: lifetime.start, until: lifetime.end } : { at: lifetime.returned };
    if (isRow(stored)) {
      this.#add("row", "the result", this.#classOfRow(), { ...held, ...when, holdsTurns: !isMcpCall(stored) });
      return;
    }
    const textClass = classOfNamed(stored, "output", value);
    const isWeak = textClass.trust !== OWN.trust && !textClass.assumed;
    const hasFetched = stagewire?.exchanges !== undefined || this.calls.withRows.has(stored.node);
    const reach = stage.name === "tool" && helperDefault(stored) ? "string" : "value";
    this.#add("result", isResult(value) ? "the result" : `the output ${quoted(value.name)}`, textClass, {
      ...held,
      ...when,
      mayWrap: isWeak && !hasFetched ? reach : undefined,
      maker: `${stage.name} ${instrument.id}`,
    });
  }

  #classOfRow(): TextClass {
    return classOfFetched(this.#within[1]);
  }

  /** An agent gives a tool's error to its model. */
  #error(): void {
    const { error, withheld = [] } = this.stored.record.stagewire ?? {};
    if (!error) return;
    const unseen = withheld.some(({ side }) => side === "error") ? "it is withheld" : undefined;
    const held = { leaves: unseen ? [] : leavesOf([error.message, error.cause]), unseen, at: this.lifetime.end };
    if (isRow(this.stored)) this.#add("row", "the error", this.#classOfRow(), held);
    else this.#add("result", "the error", { ...OUTSIDE, assumed: "an error has no label" }, held);
  }

  async #exchange(exchange: Exchange, number: number): Promise<void> {
    const { request, response, started, ended, status } = exchange;
    const [sent, received] = [
      await readBody(this.calls.run, this.stored, request),
      await readBody(this.calls.run, this.stored, response),
    ];
    const bodyOf = async (message?: Message): Promise<Uint8Array | undefined> =>
      (message === request ? sent : received).bytes;
    const known = await readCall(exchange, bodyOf).catch(unlessOutage(undefined));
    const prompt = known
      ? promptLeaves(known.call, known.request)
      : promptOfOtherApi(parseJson(new TextDecoder().decode(sent.bytes)), "names-model");

    // Within its millisecond, a request comes as late as it can and a response as early.
    const at: Moment = [Date.parse(started), this.lifetime.end[1] - 0.5];
    const end: Moment = ended && ended !== started ? [Date.parse(ended), this.lifetime.start[1] + 0.5] : at;
    this.#add("request", `request ${number}`, OWN, {
      leaves: [...(prompt?.leaves ?? leavesOfBody(sent.bytes ?? new Uint8Array())), ...leavesOfUrl(exchange.url)],
      unseen: sent.unseen ?? prompt?.unseen,
      damage: sent.damage,
      hasCuts: sent.hasCuts,
      at,
      input: { name: request.body ?? `http-${number}.request` },
      isPrompt: prompt !== undefined,
    });
    if (!response) return;

    const { bytes = new Uint8Array(), ...rest } = received;
    const head = parseHead(response);
    const isStream =
      known?.call.streamed ||
      exchange.state !== "complete" ||
      STREAM_TYPE.test(fieldValue(head, "content-type") ?? "") ||
      this.stored.record.outputs.some(({ role }) => role === "items");
    const when = isStream ? { at, until: ended ? end : this.lifetime.end } : { at: end };
    if (known && status?.startsWith("2")) {
      const leaves = answerOf(known.call, bytes);
      this.#add("answer", `answer ${number}`, { trust: "model-generated" }, { leaves, ...rest, ...when });
    } else {
      const fields = head.fields.filter(([name]) => !/^(date|content-length)$/i.test(name));
      const leaves = [
        ...leavesOfBody(bytes, fieldValue(head, "content-type")),
        ...leavesOf(fields.map(([, value]) => value)),
      ];
      this.#add("response", `response ${number}`, this.#classOfResponse(response), { leaves, ...rest, ...when });
    }
  }

  #classOfResponse(response: Message): { trust: Trust } {
    // A stage that threw has no result, and its label is then only on its responses.
    const own = bodyEntry(this.stored.record, response)?.trust_class;
    return own && own !== OUTSIDE.trust ? { trust: own } : classOfFetched(this.stored);
  }

  /** A model that runs in the process, or behind an unknown API, has its prompt only in its argument. */
  async #promptInArgument(): Promise<void> {
    const [first] = valuesOn(this.stored, "input").filter(({ role }) => role === "argument");
    const value = first?.entry && (await new RunReading(this.calls.run).value(this.stored, first.entry));
    const prompt =
      value === undefined && first
        ? { leaves: [], unseen: first.absent ?? "it cannot be read" }
        : promptOfOtherApi(Array.isArray(value) ? { messages: value } : value);
    const hasCuts = first?.entry?.cuts !== undefined;
    if (prompt)
      this.#add("request", "the prompt", OWN, { ...prompt, hasCuts, at: this.lifetime.start, isPrompt: true });
  }
}

function answerOf(call: ParsedCall, body: Uint8Array): Leaf[] {
  // An embedding is large, and is no text.
  if (call.api.includes("embeddings")) return [];
  const { parts, streamed } = parseReply(body);
  return [...answerLeaves(call), ...(streamed ? leavesOfStream(parts) : leavesOf(parts))];
}
