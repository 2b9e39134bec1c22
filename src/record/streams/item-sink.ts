// Writes a stream's items as one JSON list, in constant memory. Each batch waits for the next, since a secret may span both.

import type { Cut } from "../../format/index.js";
import { messageOf } from "../../util/index.js";
import { type DraftEntry, holdsWithheld, withhold } from "../call/part.js";
import type { OpenRun } from "../run/open-run.js";
import { type FinishedItems, ItemList } from "../value/item-list.js";
import { MEDIA_TYPES } from "../value/snapshot.js";
import { ByteSink } from "./byte-sink.js";

export class ItemSink {
  readonly #run: OpenRun;
  readonly #part: DraftEntry;
  readonly #sink: ByteSink;
  readonly #cuts: Cut[] = [];
  #written: ItemList | undefined;
  #waiting: ItemList | undefined;
  #filling: ItemList;
  #length = 0;
  #placeholders = 0;
  #searched: number | undefined;

  constructor(run: OpenRun, part: DraftEntry) {
    this.#run = run;
    this.#part = part;
    this.#sink = new ByteSink({ openSpool: () => run.openSpool() });
    this.#filling = new ItemList(run.encoding);
  }

  /** Throws past the limit on size, and the items so far stay. Throws too if the disk fails, and they are lost. */
  add(item: unknown): void {
    this.#filling.add(item);
    if (!this.#filling.isFull) return;
    try {
      if (this.#waiting) this.#write(this.#waiting, this.#filling, false);
    } catch (error) {
      this.#part.problem = `recording stopped: ${messageOf(error)}`;
      throw error;
    }
    this.#waiting = this.#filling;
    this.#filling = new ItemList(this.#run.encoding, this.#waiting.totalBytes);
  }

  /** Gives the part its bytes. */
  finish(): void {
    const part = this.#part;
    const brokenOff = part.partial !== undefined;
    if (this.#waiting === undefined) {
      Object.assign(part, this.#withholding(this.#filling.finish({ brokenOff })));
      return;
    }
    this.#write(this.#waiting, this.#filling, brokenOff);
    if (!this.#filling.isEmpty) this.#write(this.#filling, undefined, brokenOff);
    this.#sink.write(Buffer.from("]"));
    const content = this.#sink.finish();
    const facts = { cuts: this.#cuts, placeholders: this.#placeholders, searched: this.#searched };
    part.stored = content && { ...content, ...facts, recipe: "R4", mediaType: MEDIA_TYPES.data };
  }

  discard(): void {
    this.#sink.discard();
  }

  #write(batch: ItemList, after: ItemList | undefined, brokenOff: boolean): void {
    const { snapshot, joinedTexts } = this.#withholding(batch.finish({ brokenOff, before: this.#written, after }));
    this.#written = batch;
    if (!this.#part.withheld && holdsWithheld({ snapshot, joinedTexts }, this.#run.withheldData))
      withhold(this.#part, this.#run.withheldData.reason);
    if (this.#part.withheld) this.#sink.discard();
    // A comma takes the place of each later batch's opening bracket, so that offsets move by the length so far.
    const bytes = Buffer.from(snapshot.bytes.subarray(0, -1));
    if (this.#length > 0) bytes.write(",");
    this.#sink.write(bytes);
    const moved = (offset: string | undefined): string | undefined => offset && String(Number(offset) + this.#length);
    for (const { start, end, reason } of snapshot.cuts)
      this.#cuts.push({ start: moved(start), end: moved(end), reason });
    this.#length += bytes.length;
    this.#placeholders += snapshot.placeholders ?? 0;
    this.#searched ??= snapshot.searched;
  }

  /** Adds labelled items to the run's withheld data, so that later records do not hold them either. */
  #withholding(items: FinishedItems): FinishedItems {
    if (!this.#part.withhold) return items;
    this.#run.withheldData.add(items.snapshot);
    for (const text of items.joinedTexts) this.#run.withheldData.addText(String(text));
    return items;
  }
}
