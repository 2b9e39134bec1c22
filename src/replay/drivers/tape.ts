// Matches each live call of a driver to a recorded one, in any order, and reports what did not match.
import { isDeepStrictEqual } from "node:util";
import { type DriverRequest, watchDriverCalls } from "../../capture/index.js";
import type { IgnoreRules } from "../../diff/index.js";
import type { DriverStage } from "../../format/index.js";
import type { StoredRun } from "../../read/index.js";
import { counted, groupBy } from "../../util/index.js";
import type { ReplayCode } from "../codes.js";
import type { ReplayRow } from "../report.js";
import { type AnsweredCall, readDriverCalls } from "./recorded.js";
import {
  comparedFields,
  likeness,
  type Question,
  questionChanges,
  questionLine,
  questionOf,
  type StoredRequest,
  withoutSecrets,
} from "./request.js";

const NAMES = { "stagewire.sql": "sql", "stagewire.redis": "redis", "stagewire.mcp": "mcp" } as const;
const NOUNS = { "stagewire.sql": "SQL statement", "stagewire.redis": "Redis command", "stagewire.mcp": "MCP call" };
/** A client sends these when it first needs to, which may be in any run or in none. */
const HOUSEKEEPING = /^(INFO|PING|SCRIPT|CLIENT|ping)$/;
/** Calls with less in common are not versions of each other, unless their heads are equal. */
const MIN_LIKENESS = 0.25;

let playing: DriverTape | undefined;

/** The tape of the run that is being replayed, if one is. Connections and children outlast it. */
export function playingTape(): DriverTape | undefined {
  return playing;
}

export class DriverTape {
  /** Why the replay cannot start. */
  readonly obstacles: ReplayRow[];
  readonly #all: AnsweredCall[];
  readonly #unasked: Set<AnsweredCall>;
  /** Those whose answer went to a call that differs. An equal call may still come for one. */
  readonly #lent = new Set<AnsweredCall>();
  readonly #unmatched: Question[] = [];
  /** The calls that the pipeline has made and no server has seen yet. Nothing on a shared socket says whose a call is. */
  readonly #announced: Question[] = [];

  private constructor(all: AnsweredCall[], obstacles: ReplayRow[]) {
    this.#all = all;
    this.#unasked = new Set(all);
    this.obstacles = obstacles;
  }

  static async read(runs: readonly StoredRun[], ignoreRules: IgnoreRules): Promise<DriverTape> {
    const read = await Promise.all(runs.map((run) => readDriverCalls(run, ignoreRules)));
    const obstacles = read
      .flatMap(({ unusable }) => unusable)
      .map(({ node: subject, code, reason }): ReplayRow => {
        const detail = `a replay cannot answer this call, since ${reason}`;
        return { result: "NOT-RUN", name: "driver", subject, code, detail };
      });
    return new DriverTape(
      read.flatMap(({ calls }) => calls),
      obstacles,
    );
  }

  /** While `work` runs, the servers answer from this tape. */
  async play<T>(work: () => Promise<T>): Promise<T> {
    const stopWatching = watchDriverCalls(({ stage, instrument, args }: DriverRequest) => {
      this.#announced.push(questionOf({ stage, id: instrument.id, args: Object.values(args) }));
    });
    playing = this;
    try {
      return await work();
    } finally {
      stopWatching();
      if (playing === this) playing = undefined;
    }
  }

  /** Whether the run had a database at `host:port`. */
  expects(address: string): boolean {
    return this.#all.some(({ peer }) => peer?.endsWith(`://${address}`));
  }

  /** The statements that the pipeline is waiting for, oldest first. */
  awaitedStatements(): string[] {
    return this.#announced.filter(({ stage }) => stage === "stagewire.sql").map(({ head }) => head);
  }

  /** Whether an unused call equals this one. */
  holds(request: StoredRequest): boolean {
    return this.#equalTo(questionOf(request)) !== undefined;
  }

  /** The call that is likely to answer a statement whose parameters are not known yet. */
  foresee(request: StoredRequest): AnsweredCall | undefined {
    const live = questionOf(request);
    const same = [...this.#unasked, ...this.#all].find(({ stage, head }) => stage === live.stage && head === live.head);
    return same ?? (this.awaitedStatements().includes(live.head) ? nearest(live, this.#unasked) : undefined);
  }

  /** The call whose answer to give. There is none for a call from outside the pipeline, or one like no recorded call. */
  take(request: StoredRequest): AnsweredCall | undefined {
    const live = questionOf(request);
    const at = this.#announced.findIndex(({ stage, head, fields }) => {
      // A statement is announced before its parameters are known.
      const isSql = stage === "stagewire.sql";
      return stage === live.stage && head === live.head && (isSql || isDeepStrictEqual(fields, live.fields));
    });
    if (at < 0) return undefined;
    this.#announced.splice(at, 1);
    const equal = this.#equalTo(live);
    if (equal) {
      this.#unasked.delete(equal);
      return equal;
    }
    if (HOUSEKEEPING.test(live.head)) return undefined;
    this.#unmatched.push(live);
    const near = nearest(
      live,
      [...this.#unasked].filter((call) => !this.#lent.has(call)),
    );
    if (near) this.#lent.add(near);
    return near;
  }

  #equalTo(live: Question): AnsweredCall | undefined {
    const open = [...this.#unasked].filter(({ stage }) => stage === live.stage);
    return (
      open.find((call) => isDeepStrictEqual(call.fields, comparedFields(call, live))) ??
      open.find((call) => call.filter.hasRules && questionChanges(call, live).length === 0)
    );
  }

  /** A row for each kind of call that was answered, and one for each call that differs, is new or was not made. */
  rows(): ReplayRow[] {
    const unasked = new Set([...this.#unasked].filter(({ head }) => !HOUSEKEEPING.test(head)));
    const answered = groupBy(
      this.#all.filter((call) => !this.#unasked.has(call)),
      ({ stage }): DriverStage => stage,
    );
    const passed = [...answered].map(([stage, { length }]): ReplayRow => {
      return { result: "PASS", name: NAMES[stage], detail: `${counted(length, NOUNS[stage])} as in the run` };
    });
    // Pair the closest first, so that a new call does not take the place of a changed one.
    const pairs = new Map<Question, AnsweredCall>();
    const scored = this.#unmatched.flatMap((live) =>
      [...unasked].map((call) => ({ live, call, score: closeness(live, call) })),
    );
    for (const { live, call, score } of scored.sort((a, b) => b.score - a.score))
      if (score >= MIN_LIKENESS && !pairs.has(live) && unasked.delete(call)) pairs.set(live, call);
    const unmatched = this.#unmatched.map((live) => {
      const call = pairs.get(live);
      return call ? differingRow(call, live) : failedRow(live, "request-not-recorded", "is not in the run");
    });
    const missing = [...unasked].map((call) =>
      failedRow(call, "request-not-made", "was recorded, but never asked for"),
    );
    return [...passed, ...unmatched, ...missing];
  }
}

function closeness(live: Question, call: AnsweredCall): number {
  return call.stage === live.stage ? Number(call.head === live.head) + likeness(live, call) : 0;
}

function nearest(live: Question, among: Iterable<AnsweredCall>): AnsweredCall | undefined {
  const scored = [...among].map((call) => ({ call, score: closeness(live, call) }));
  return scored.filter(({ score }) => score >= MIN_LIKENESS).sort((a, b) => b.score - a.score)[0]?.call;
}

function failedRow(call: Question & { node?: string }, code: ReplayCode, what: string): ReplayRow {
  return { result: "FAIL", name: NAMES[call.stage], code, subject: call.node, detail: `${questionLine(call)} ${what}` };
}

function differingRow(call: AnsweredCall, live: Question): ReplayRow {
  const changes = questionChanges(call, live);
  for (const change of changes) if (change.after) change.after = withoutSecrets(live, change.after);
  return { ...failedRow(call, "request-differs", "differs from the recorded call"), changes, answered: true };
}
