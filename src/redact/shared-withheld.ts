// The texts that the open runs of the process withhold. A batcher may send one in the request of another run's stage.

import { processWide } from "../util/index.js";
import { Matcher } from "./matcher.js";

/** A stage call that has begun an exchange, and whose record is not written yet. */
export interface Sender {
  since: number;
}

class WithheldTexts {
  readonly #matcher = new Matcher();
  /** By spelling: how many open runs withhold it, and when the last of the others closed. */
  readonly #texts = new Map<string, { runs: number; closedAt: number }>();
  /** Oldest first. */
  readonly #senders = new Set<Sender>();
  /** A closed run's texts stay for the senders that began while it was open. */
  readonly #closed: { at: number; spellings: string[] }[] = [];
  #clock = 0;

  get isEmpty(): boolean {
    return this.#texts.size === 0;
  }

  add(spelling: string): void {
    const entry = this.#texts.get(spelling) ?? { runs: 0, closedAt: 0 };
    if (!this.#texts.has(spelling)) this.#matcher.add(spelling);
    entry.runs++;
    this.#texts.set(spelling, entry);
  }

  /** Call when the run that added these spellings closes. */
  retire(spellings: string[]): void {
    const at = ++this.#clock;
    for (const spelling of spellings) {
      const entry = this.#texts.get(spelling);
      if (entry) Object.assign(entry, { runs: entry.runs - 1, closedAt: at });
    }
    this.#closed.push({ at, spellings });
    this.#forgetClosed();
  }

  beginSending(): Sender {
    const sender = { since: ++this.#clock };
    this.#senders.add(sender);
    return sender;
  }

  endSending(sender: Sender): void {
    this.#senders.delete(sender);
    this.#forgetClosed();
  }

  /** The texts in `bytes` that some run has withheld at any time since `sender` began. */
  find(bytes: Buffer, { since }: Sender): string[] {
    const found = this.#matcher.occurrences(bytes).flatMap(({ start, end }) => {
      const text = bytes.toString("utf8", start, end);
      const entry = this.#texts.get(text);
      const hasLapsed = entry !== undefined && entry.runs === 0 && entry.closedAt < since;
      // A short word could be anyone's, so it counts only as a whole item of a JSON list, which is how a batch looks.
      const isItem =
        /^[[,]\s?"$/.test(bytes.toString("latin1", start - 2, start)) &&
        /^"[,\]]/.test(bytes.toString("latin1", end, end + 2));
      return !hasLapsed && (isIdentifying(text) || isItem) ? text : [];
    });
    return [...new Set(found)];
  }

  #forgetClosed(): void {
    const oldest = this.#senders.values().next().value?.since ?? Number.POSITIVE_INFINITY;
    while (this.#closed[0] && this.#closed[0].at < oldest) {
      for (const spelling of this.#closed.shift()?.spellings ?? []) {
        const entry = this.#texts.get(spelling);
        if (entry?.runs !== 0 || entry.closedAt > oldest) continue;
        this.#texts.delete(spelling);
        this.#matcher.delete(spelling);
      }
    }
  }
}

/** Whether a text could identify someone. A short plain word is more often a role or a status. */
export function isIdentifying(text: string): boolean {
  return text.length >= (/[\d @]/.test(text) ? 6 : 12);
}

export function withheldTexts(): WithheldTexts {
  return processWide("withheld-texts", () => new WithheldTexts());
}
