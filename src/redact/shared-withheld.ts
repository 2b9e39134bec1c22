// The texts that the open runs of the process withhold. A batcher may send one in the request of another run's stage.

import { processWide } from "../util/index.js";
import { Matcher } from "./matcher.js";

/** A stage call that has begun an exchange, and whose record is not written yet. */
export interface Sender {
  since: number;
  /** When its requests so far were first seen to be sent. Absent while one may still be going out. */
  sentAt?: number;
  isSending(): boolean;
  /** The texts of the closed runs that were open while it sent. */
  readonly held: string[][];
}

class WithheldTexts {
  readonly #matcher = new Matcher();
  /** By spelling: how many open runs withhold it, how many senders hold it, and when a run with it last closed. */
  readonly #texts = new Map<string, { runs: number; holds: number; closedAt: number }>();
  readonly #senders = new Set<Sender>();
  #clock = 0;

  get isEmpty(): boolean {
    return this.#texts.size === 0;
  }

  /** A logical clock: each call returns a later time. */
  tick(): number {
    return ++this.#clock;
  }

  add(spelling: string): void {
    const entry = this.#texts.get(spelling) ?? { runs: 0, holds: 0, closedAt: 0 };
    if (!this.#texts.has(spelling)) this.#matcher.add(spelling);
    entry.runs++;
    this.#texts.set(spelling, entry);
  }

  /** Call when the run that added these spellings closes. They stay only for the senders that may have sent them. */
  retire(spellings: string[], openedAt: number): void {
    const closedAt = this.tick();
    let holds = 0;
    for (const sender of this.#senders) {
      if (!sender.isSending()) sender.sentAt ??= closedAt;
      if ((sender.sentAt ?? closedAt) < openedAt) continue;
      sender.held.push(spellings);
      holds++;
    }
    for (const spelling of spellings) this.#change(spelling, -1, holds, closedAt);
  }

  /** Call for each exchange that a stage call begins. `sender` is what the call before gave. */
  beginSending(isSending: () => boolean, sender: Sender = { since: this.tick(), isSending, held: [] }): Sender {
    sender.sentAt = undefined;
    this.#senders.add(sender);
    return sender;
  }

  endSending(sender: Sender): void {
    this.#senders.delete(sender);
    for (const spelling of sender.held.splice(0).flat()) this.#change(spelling, 0, -1);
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

  #change(spelling: string, runs: number, holds: number, closedAt?: number): void {
    const entry = this.#texts.get(spelling);
    if (entry === undefined) return;
    entry.runs += runs;
    entry.holds += holds;
    entry.closedAt = closedAt ?? entry.closedAt;
    if (entry.runs + entry.holds > 0) return;
    this.#texts.delete(spelling);
    this.#matcher.delete(spelling);
  }
}

/** Whether a text could identify someone. A short plain word is more often a role or a status. */
export function isIdentifying(text: string): boolean {
  return text.length >= (/[\d @]/.test(text) ? 6 : 12);
}

export function withheldTexts(): WithheldTexts {
  return processWide("withheld-texts", () => new WithheldTexts());
}
