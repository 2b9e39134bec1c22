import { BodySearch, type RedactedBytes, Redactor, SlidingWindow, WINDOW_BYTES } from "../../../redact/index.js";
import type { Owner } from "../owner.js";
import { Decoder } from "./decoder.js";

/** A body that is searched as it stands. */
export function plainBody(owner: Owner, mediaType?: string): Redactor {
  return new Redactor({ secrets: owner.secrets, openSpool: () => owner.openSpool(), mediaType, cutsLateSecrets: true });
}

/** A compressed body. It is kept as it came, unless it holds a secret: then it is kept decoded, and cut. */
export class CodedBody {
  decoded = false;
  #kept: Redactor;
  #decoder: Decoder;
  #search: BodySearch;
  /** Compressed bytes that have not been searched yet, and so must not be stored. */
  readonly #pending = new SlidingWindow(WINDOW_BYTES, 0);
  /** The generation of the secrets when the first bytes were searched. */
  #generation?: number;

  constructor(
    private readonly owner: Owner,
    private readonly mediaType: string,
    private readonly codings: readonly string[],
  ) {
    this.#decoder = new Decoder(codings);
    this.#search = new BodySearch(owner.secrets, mediaType);
    this.#kept = plainBody(owner);
  }

  get corrupt(): boolean {
    return this.#decoder.corrupt;
  }

  append(bytes: Uint8Array): void {
    for (const full of this.#pending.push(bytes)) this.#store(full);
  }

  /** Searches the pending bytes, which teaches the run their secrets. */
  learn(): void {
    if (this.#pending.bytes.length > 0) this.#store(this.#pending.bytes);
    this.#pending.slide();
  }

  moveToSpool(brokenOff: boolean): void {
    this.learn();
    this.#pending.empty();
    this.#decoder.close();
    this.#search = new BodySearch(this.owner.secrets, this.mediaType);
    this.#kept.moveToSpool(brokenOff);
  }

  finish(brokenOff: boolean): RedactedBytes {
    this.learn();
    if (!this.decoded && (brokenOff || this.#generation !== this.owner.secrets.generation)) {
      this.#restartDecoder();
      if (
        new BodySearch(this.owner.secrets, this.mediaType).finds(this.#decoder.decode(this.#kept.chunks()), brokenOff)
      )
        this.keepDecoded();
    }
    this.#decoder.close();
    return this.#kept.finish(brokenOff);
  }

  discard(): void {
    this.#decoder.close();
    this.#kept.discard();
  }

  #store(bytes: Uint8Array): void {
    if (!this.decoded && this.#search.finds(this.#decoder.decode([bytes]))) this.keepDecoded();
    this.#generation ??= this.owner.secrets.generation;
    for (const piece of this.decoded ? this.#decoder.decode([bytes]) : [bytes]) this.#kept.append(piece);
  }

  keepDecoded(): void {
    const compressed = this.#kept;
    this.decoded = true;
    this.#kept = plainBody(this.owner, this.mediaType);
    this.#restartDecoder();
    try {
      for (const piece of this.#decoder.decode(compressed.chunks())) this.#kept.append(piece);
    } finally {
      compressed.discard();
    }
  }

  #restartDecoder(): void {
    this.#decoder.close();
    this.#decoder = new Decoder(this.codings);
  }
}
