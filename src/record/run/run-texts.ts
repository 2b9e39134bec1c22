// Notices a job in the wrong run by its text: it holds another open run's input, which its own run has not seen.
import type { BodyWatcher, PassingMessage } from "../../capture/index.js";
import { contentCodings, decodeContent, digestBytes, type Span } from "../../format/index.js";
import { asBuffer, Secrets } from "../../redact/index.js";
import { snapshot } from "../value/snapshot.js";
import { type InputText, inputTexts, type Occurrence, textsIn } from "./input-texts.js";
import { areNested, declareWrongRun, type WatchedRun } from "./wrong-run.js";

/** How much a run remembers of what it has seen. After that, it may have seen any text. */
const MAX_SEEN_BYTES = 2 ** 20;
/** How much of an input, an argument or a request is read. */
const MAX_READ_BYTES = 2 ** 20;
const REQUEST = "a request";

interface Seen {
  chunks: Uint8Array[];
  /** The content coding of a body. */
  coding?: string;
}

export class RunTexts implements BodyWatcher {
  readonly run: WatchedRun;
  #inputs: InputText[] = [];
  readonly #inputSpellings = new Set<string>();
  /** Searched only when another run's text turns up, which is rare. Keyed by the message or the bytes. */
  readonly #seen = new Map<object, Seen>();
  #seenBytes = 0;
  /** Whether the run has made one of a stage's first calls in this process. */
  #isEarly = false;
  /** All that is left of the input once the run has closed. */
  inputDigests: readonly string[] = [];
  readonly #judged = new WeakSet<InputText>();
  /** The texts of other runs whose jobs ran here. */
  readonly #misplaced = new WeakSet<InputText>();

  constructor(run: WatchedRun) {
    this.run = run;
  }

  takeInput({ bytes, mediaType }: { bytes: Uint8Array; mediaType: string }): void {
    this.saw(bytes);
    this.#addInput(bytes, mediaType);
  }

  /** The head of the request that the run serves. Its query counts as input. */
  takeRequestHead(url: string, head: string): void {
    this.saw(Buffer.from(`${url}\n${head}`));
    this.#addInput(Buffer.from(/\?(.*)/.exec(url)?.[1] ?? ""), "application/x-www-form-urlencoded");
  }

  #addInput(bytes: Uint8Array, mediaType: string): void {
    const texts = textsIn(asBuffer(bytes).toString("utf8", 0, MAX_READ_BYTES), mediaType);
    for (const spellings of texts) {
      const input = { run: this.run, whole: this.#inputSpellings, spellings, sentBefore: inputTexts().sent.mark() };
      this.#inputs.push(input);
      for (const spelling of spellings) this.#inputSpellings.add(spelling);
      inputTexts().add(input);
    }
  }

  /** For a continuation, which has no input but goes on with that of the closed run. */
  inherit(first: RunTexts): void {
    this.inputDigests = first.inputDigests;
  }

  /** Remembers bytes that came into the run, and that nobody will change. */
  saw(bytes: Uint8Array): void {
    if (!this.#seen.has(bytes) && this.#hasRoomFor(bytes)) this.#seen.set(bytes, { chunks: [bytes] });
  }

  sending(bytes: Uint8Array, message?: PassingMessage): void {
    if (message && message.bodyLength - bytes.length > MAX_READ_BYTES) return;
    this.check([bytes], REQUEST);
  }

  receiving(bytes: Uint8Array, message: PassingMessage): void {
    if (!this.#hasRoomFor(bytes)) return;
    const seen = this.#seen.get(message) ?? { chunks: [], coding: message.field("content-encoding") };
    // Buffer.from would pin a whole shared pool for each small chunk.
    seen.chunks.push(new Uint8Array(bytes));
    this.#seen.set(message, seen);
  }

  /** The body of the request that the run serves is whole, and counts as its input. */
  served(message: PassingMessage): void {
    const seen = this.#seen.get(message);
    const body = seen && readable(seen);
    if (body) this.#addInput(body, message.field("content-type") ?? "");
  }

  /** Judges the arguments of one stage call, or a piece of one request. `job` says which, for the gaps. */
  check(values: readonly Uint8Array[], job: string): void {
    const texts = inputTexts();
    if (job !== REQUEST && texts.sent.isEarlyCall(job)) this.#isEarly = true;
    const parts = values.map((bytes) => asBuffer(bytes).subarray(0, MAX_READ_BYTES));
    for (const part of parts) {
      const asked = new Set<string>();
      const questions: Span[] = [];
      texts.search(part, (place, spelling, holders) => {
        const isOwn = this.#inputSpellings.has(spelling);
        if (!isOwn) for (const input of holders) this.#judge({ input, ...place }, part, parts, job);
        if (isOwn || holders.some((input) => this.#misplaced.has(input))) asked.add(spelling);
        if (asked.has(spelling)) questions.push(place);
      });
      // What a visitor asked is no constant, and still counts when someone asks it again.
      let from = 0;
      for (const { start, end } of questions.sort((a, b) => a.start - b.start)) {
        texts.sent.add(part.subarray(from, start), this.#isEarly);
        from = Math.max(from, end);
      }
      texts.sent.add(part.subarray(from), this.#isEarly);
    }
  }

  /** Whether a job in this run's context could be some open run's. A busy queue keeps a context long after its run. */
  get mayMeetOthers(): boolean {
    return !inputTexts().isEmpty;
  }

  /** Judges a call that is not recorded, since the run has closed. */
  checkLateCall(args: readonly unknown[], job: string): void {
    if (!this.mayMeetOthers) return;
    try {
      const encoding = { secrets: new Secrets() };
      this.check(
        args.map((value) => snapshot(value, encoding).bytes),
        job,
      );
    } catch {
      // An argument is past the limit on size.
    }
  }

  clear(): void {
    for (const input of this.#inputs) inputTexts().delete(input);
    this.inputDigests = [...this.inputDigests, ...this.#inputs.map(digestOfText)];
    this.#inputs = [];
    this.#inputSpellings.clear();
    this.#seen.clear();
  }

  #judge(found: Occurrence, part: Buffer, parts: Buffer[], job: string): void {
    const { input } = found;
    const other = input.run;
    if (this.#judged.has(input) || areNested(this.run, other)) return;
    this.#judged.add(input);
    if (this.#hasSeen(input)) return;
    const isUnshared = ({ spellings: [text = ""] }: InputText): boolean => !input.whole.has(text);
    const own = this.#findOwn(part, isUnshared);
    const isOwnJob =
      parts.some((each) => this.#findOwn(each, isUnshared)) && !(own && areBatched(part, own.start, found));
    // What a run's own job holds beside its own input is the application's: a constant that was not sent before.
    if (isOwnJob || inputTexts().isConstant(input)) inputTexts().delete(input);
    else {
      this.#misplaced.add(input);
      declareWrongRun(this.run, other, job);
    }
  }

  /** The last place of the longest text of the run's own input that is in `bytes`, and `counts`. */
  #findOwn(bytes: Buffer, counts: (input: InputText) => boolean): { start: number; end: number } | undefined {
    for (const spelling of this.#inputs.filter(counts).flatMap(({ spellings }) => spellings)) {
      const start = bytes.lastIndexOf(spelling);
      if (start >= 0) return { start, end: start + Buffer.byteLength(spelling) };
    }
    return undefined;
  }

  #hasSeen(input: InputText): boolean {
    const { spellings } = input;
    if (this.#seenBytes > MAX_SEEN_BYTES || this.inputDigests.includes(digestOfText(input))) return true;
    // Applications tidy a question before they send it, and another visitor may have typed the tidy form.
    const tidied = fold(spellings[0] ?? "");
    if (tidied && this.#inputs.some(({ spellings: [own = ""] }) => fold(own).includes(tidied))) return true;
    return [...this.#seen.values()].some((seen) => {
      const bytes = readable(seen);
      return bytes === undefined || spellings.some((spelling) => bytes.includes(spelling));
    });
  }

  #hasRoomFor(bytes: Uint8Array): boolean {
    if (!this.run.listening) return false;
    // An entry costs memory of its own, however few its bytes.
    this.#seenBytes += bytes.length + 128;
    if (this.#seenBytes > MAX_SEEN_BYTES) this.#seen.clear();
    return this.#seenBytes <= MAX_SEEN_BYTES;
  }
}

/** Leaves only what letter case, accents, spacing and punctuation do not change. */
function fold(text: string): string {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "");
}

function digestOfText({ spellings: [text = ""] }: InputText): string {
  return digestBytes(text);
}

function readable({ chunks, coding }: Seen): Buffer | undefined {
  const bytes = chunks.length === 1 ? asBuffer(chunks[0] as Uint8Array) : Buffer.concat(chunks);
  try {
    return contentCodings(coding).length === 0 ? bytes : asBuffer(decodeContent(bytes, coding));
  } catch {
    return undefined;
  }
}

/** Whether two texts are items of one JSON list, or the same member of two items. A chat's messages are no batch. */
function areBatched(json: Buffer, ownStart: number, { start, end }: Occurrence): boolean {
  const leadIn = (at: number): string | undefined =>
    /(?:("[\w-]+"):|[[,])\s*"$/
      .exec(json.toString("latin1", Math.max(0, at - 64), at))
      ?.slice(1)
      .join();
  const member = leadIn(start);
  if (member === undefined || member !== leadIn(ownStart) || json.toString("latin1", end, end + 1) !== '"')
    return false;
  return member === "" || !json.includes('"role"');
}
