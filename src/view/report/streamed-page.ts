import { OverflowBuffer, piecesBetween } from "../../files/index.js";
import { toUtf8 } from "../../util/index.js";
import { REPORT_FORMAT } from "./embedded.js";
import { PageRoom } from "./embedding.js";
import { inertJson, pageAroundEvidence } from "./html.js";

const MOST_HELD_BYTES = 8 * 2 ** 20;

/** The page that `reportHtml` makes of an `Embedding`, built in flat memory. */
export class StreamedPage {
  readonly #room = new PageRoom();
  readonly #files = new OverflowBuffer("The report page", MOST_HELD_BYTES);

  add(path: string, bytes: Uint8Array | undefined): void {
    if (this.#room.isExceeded) return;
    this.#files.append(toUtf8((this.#files.size > 0 ? "," : "") + inertJson(this.#room.admit(path, bytes))));
  }

  /** The page's bytes. If the records are too many, it is the empty checker. */
  async finish(): Promise<{ size: number; pieces(): AsyncIterable<Uint8Array> }> {
    const [before, after] = await pageAroundEvidence();
    const isEmpty = this.#room.isExceeded;
    const head = toUtf8(before + (isEmpty ? "null" : `{"format":"${REPORT_FORMAT}","files":[`));
    const tail = toUtf8((isEmpty ? "" : "]}") + after);
    const [files, filesSize] = [this.#files.contents(), isEmpty ? 0 : this.#files.size];
    return {
      size: head.length + filesSize + tail.length,
      async *pieces() {
        yield head;
        yield* piecesBetween(files, 0, filesSize);
        yield tail;
      },
    };
  }

  discard(): void {
    this.#files.discard();
  }
}
