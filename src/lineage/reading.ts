// Reads what a run's records hold, for `uses.ts`. What cannot be read is noted, and the rest is read.
import { unlessOutage } from "../files/index.js";
import {
  CLAIM_LIST,
  type ClaimList,
  type ClaimResult,
  decodeValue,
  type Entry,
  type Exchange,
  isCollection,
  LIMITS,
  type Message,
  SET_LIST,
  type SetList,
  type Span,
} from "../format/index.js";
import {
  decodeSet,
  parseJson,
  readCall,
  readDecodedBody,
  readEntry,
  readKept,
  replyMessageParts,
  type StoredRecord,
  type StoredRun,
} from "../read/index.js";
import { messageOf } from "../util/index.js";
import { entryWithDigest, readList } from "./ingested.js";

/** A claim that has a span. `start` and `end` are string indices into `parent`. */
export interface ReadClaim extends Span {
  node: string;
  /** Its position in that record's list, from 0. */
  index: number;
  result: ClaimResult;
  parent: string;
}

/** A record's calls to models, other than for embeddings. */
export interface ModelTraffic {
  requests: unknown[];
  answers: string[];
  /** The exchanges that are no call to a model. */
  others: Exchange[];
}

const lenient = new TextDecoder("utf-8", { ignoreBOM: true });

export class RunReading {
  /** Why some of the run could not be read: the first reason. */
  damage: string | undefined;

  constructor(readonly run: StoredRun) {}

  async attempt<T>(read: () => Promise<T>): Promise<T | undefined> {
    try {
      return await read();
    } catch (error) {
      unlessOutage(undefined)(error);
      this.damage ??= messageOf(error);
      return undefined;
    }
  }

  /** The value of an entry that holds the application's data. Bytes and files give nothing. */
  async value(stored: StoredRecord, entry: Entry): Promise<unknown> {
    if (entry.role === "set") return this.attempt(() => this.#items(stored, entry));
    if (isCollection(entry) || (entry.recipe !== "R2" && entry.recipe !== "R4")) return undefined;
    return this.attempt(async () => decodeValue(entry, await readEntry(this.run, stored, entry), "shown"));
  }

  /** The run's input, and the body of each request that it served. */
  async inputs(): Promise<unknown[]> {
    const values: unknown[] = [];
    for (const stored of this.run.records) {
      const { stagewire, inputs } = stored.record;
      if (stagewire?.input) values.push(await this.value(stored, stagewire.input));
      const body = inputs.find(({ role, bytes }) => role === "items" && Number(bytes) <= LIMITS.valueBytes);
      if (body) values.push(await this.attempt(async () => lenient.decode(await readEntry(this.run, stored, body))));
    }
    return values;
  }

  async #items(stored: StoredRecord, entry: Entry): Promise<unknown[]> {
    const list = await readList<SetList>(this.run, stored, entry, SET_LIST);
    const content = entry.content ? await readKept(this.run.reader, entry.content) : new Uint8Array();
    return decodeSet(list, content, "shown");
  }

  /** The bytes of the text with this digest, which a list of the record points into. */
  async parent(stored: StoredRecord, digest: string): Promise<Uint8Array | undefined> {
    const entry = entryWithDigest(stored, digest);
    if (!entry) this.damage ??= `${stored.node} does not keep the text ${digest}`;
    return entry && this.attempt(() => readEntry(this.run, stored, entry));
  }

  async claims(stored: StoredRecord): Promise<ReadClaim[]> {
    const entry = stored.record.outputs.find(({ role }) => role === "claims");
    const list = entry && (await this.attempt(() => readList<ClaimList>(this.run, stored, entry, CLAIM_LIST)));
    const parents = new Map<string, { bytes: Uint8Array; text: string } | undefined>();
    const claims: ReadClaim[] = [];
    for (const [index, { result, span }] of (list?.claims ?? []).entries()) {
      if (!span) continue;
      if (!parents.has(span.parent)) {
        const bytes = await this.parent(stored, span.parent);
        parents.set(span.parent, bytes && { bytes, text: lenient.decode(bytes) });
      }
      const parent = parents.get(span.parent);
      if (!parent) continue;
      const indexOf = (offset: string): number => lenient.decode(parent.bytes.subarray(0, Number(offset))).length;
      claims.push({
        node: stored.node,
        index,
        result,
        parent: parent.text,
        start: indexOf(span.start),
        end: indexOf(span.end),
      });
    }
    return claims;
  }

  async modelTraffic(stored: StoredRecord): Promise<ModelTraffic> {
    const { instrument, inputs, stagewire } = stored.record;
    const traffic: ModelTraffic = { requests: [], answers: [], others: [] };
    for (const exchange of stagewire?.exchanges ?? []) {
      // An embedding's bodies are large, and hold nothing that counts.
      if (/(\/embed(dings)?|embedContents?)(\?|$)/i.test(exchange.url)) continue;
      const read = await this.attempt(() => readCall(exchange, (message) => this.#body(stored, message)));
      if (!read) traffic.others.push(exchange);
      else if (!/embed/i.test(`${read.call.api} ${read.call.requestedModel}`)) {
        traffic.requests.push(read.request);
        traffic.answers.push(...replyMessageParts(read.call).map(({ text }) => text));
      }
    }
    // A model that runs in the process has no exchange. `stageModel` records its request as the argument.
    const argument =
      instrument.kind === "model" && traffic.requests.length === 0 && inputs.find(({ role }) => role === "argument");
    const prompt = argument ? Object(await this.value(stored, argument)).prompt : undefined;
    if (prompt !== undefined) traffic.requests.push(prompt);
    return traffic;
  }

  /** The response's JSON, if it is that. */
  async response(stored: StoredRecord, { response }: Exchange): Promise<unknown> {
    if (!response || /^content-type: *(image|audio|video)\//im.test(response.head)) return undefined;
    const body = await this.#body(stored, response);
    return body && parseJson(new TextDecoder().decode(body));
  }

  async #body(stored: StoredRecord, message?: Message): Promise<Uint8Array | undefined> {
    return message && this.attempt(() => readDecodedBody(this.run, stored, message));
  }
}
