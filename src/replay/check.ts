// The verdict on one run: a replay, and a second one if the first differs.
import { IgnoreRules, ReplayError, type SourceRun } from "../diff/index.js";
import { quoted } from "../util/index.js";
import { type Attempt, attempt } from "./attempt.js";
import { Baseline, type Keeper } from "./baseline.js";
import type { ReplayCode } from "./codes.js";
import { isRequest, responseOf } from "./input.js";
import type { Hooks } from "./module.js";
import { MATCH_MODES, type MatchMode } from "./network/tape.js";
import { mayBeNoise, withoutNoise } from "./noise.js";
import { type Recording, readRecording } from "./recording.js";
import { withFirstDifference } from "./replay-verdict.js";
import { type CheckReport, checkReport, type ReplayRow } from "./report.js";
import type { Session } from "./session.js";

/** What a replay changes, leaves out or answers from the record. */
export interface ReplayOptions extends Hooks {
  /**
   * Given to the pipeline in place of the run's recorded `input`, as when that was withheld or holds a callback. For a
   * server's run whose URL had a credential cut from it, give a `Request`.
   */
  input?: unknown;
  /** Fields to leave out in comparing the stages' outputs, as for `diff`, and in comparing JSON request bodies. */
  ignore?: readonly string[];
  /**
   * Stages, or tools, that give their recorded result instead of being called. One with a boundary does so unasked.
   *
   * Each call gets the result of the recorded call with the same arguments. If there is none, that is a FAIL, and it
   * gets the next result. A recorded error is thrown as an `Error` with its name, message and code or status, and a
   * refusal as a `Refusal`. A stream comes back as a generator if the function is one, and otherwise as a
   * `ReadableStream`. In a run of release 0.1.0, a stub returns a promise only if its function is `async`.
   */
  stub?: readonly string[];
  /** With `"order"`, a request that differs still gets an answer, and is reported. Default: `"exact"` for one run. */
  match?: "exact" | "order";
  /** For a server's run: headers to add to its request, such as the `authorization` that was cut. */
  headers?: Record<string, string> | Headers;
  /** Origins, such as a model's, to which a request that differs from the run is really sent. */
  live?: readonly string[];
  /** A new or empty folder in which each replay is kept, as a run that cites its source. */
  out?: string;
  /** By how many milliseconds a replay may outlast its run before it counts as hung. Default: 10,000. */
  timeout?: number;
}

/** What `replay` gives: its checks, and what the pipeline returned or threw. */
export interface ReplayReport<Value = unknown> extends CheckReport<ReplayCode> {
  /** What the pipeline returned. A stream is read to its end, and this is the list of its items. */
  value?: Value;
  /** What it threw instead. */
  error?: unknown;
}

/** How much later the clock starts in the second replay. */
const LATER_MS = 60_000;

export class Checker {
  readonly timeout: number;
  readonly #options: ReplayOptions & { isStore: boolean };
  readonly #baseline: Baseline | undefined;

  /** Throws for a bad option. */
  constructor(options: ReplayOptions, isStore: boolean) {
    const { match = "exact", timeout = 10_000, live = [], out } = options;
    if (!MATCH_MODES.includes(match))
      throw new ReplayError("bad-option", `match is "exact" or "order", not ${quoted(String(match))}.`);
    if (!(timeout > 0 && timeout <= 86_400_000))
      throw new ReplayError("bad-option", "The timeout must be a number above 0, and at most a day.");
    new IgnoreRules(options.ignore);
    this.timeout = timeout;
    this.#options = { ...options, live: live.map(originOf), isStore };
    this.#baseline = out === undefined ? undefined : new Baseline(out);
  }

  /** Reads all that `check` needs of the store, so that one in a bucket can be read before the network closes. */
  async read(source: SourceRun): Promise<Prepared> {
    const ignoreRules = new IgnoreRules(this.#options.ignore);
    const recording = await readRecording(source, this.#options, ignoreRules);
    return { recording, ignoreRules, baseline: await this.#baseline?.keeperFor(recording.series[0]) };
  }

  async check(session: Session, { recording, ignoreRules, baseline }: Prepared): Promise<ReplayReport> {
    const { isStore, live = [], revive, encode, input } = this.#options;
    const [source] = recording.series;
    const movesRuns = isStore || baseline !== undefined;
    const match: MatchMode = this.#options.match ?? (movesRuns || live.length > 0 ? "nearest" : "exact");
    const shared = { revive, encode, timeout: this.timeout };
    const again = async (delay: number): Promise<Attempt> => {
      const { recording, ignoreRules } = await this.read(source);
      return attempt(session, recording, { ...shared, ignoreRules, match: "nearest", movesRuns: true, delay });
    };

    const began = performance.now();
    let result = await attempt(session, recording, { ...shared, ignoreRules, match, live, baseline, movesRuns });
    const denied = await credentialRows(recording, result);
    if (denied) result = { ...result, rows: denied };
    // A `Request` of the caller's can be read only once.
    else if (result.completion && !isRequest(input) && mayBeNoise(result.rows)) {
      // A request that got no answer stopped the pipeline early, so what it would have done next is not known yet.
      const wasStopped = match === "exact" && result.rows.some(({ code }) => code === "request-differs");
      const first = wasStopped ? await again(0) : result;
      const slack = recording.duration + performance.now() - began;
      const second = await again(LATER_MS);
      let rows = second.completion ? withoutNoise(first.rows, second.rows, slack) : first.rows;
      // A live answer is not asked for twice, so the second replay cannot judge what followed from it.
      if (first.rows.some(({ sent }) => sent))
        rows = rows.map((row, i) => (row.code === "unstable" ? (first.rows[i] ?? row) : row));
      if (!wasStopped || !rows.some(isFailure)) result = { ...first, rows };
    }

    const rows = withFirstDifference(result.rows, live.length > 0);
    const { caveat } = recording.input;
    if (caveat && rows.some(isFailure)) rows.unshift(caveat);
    const { completion } = result;
    const outcome = completion?.threw ? { error: completion.error } : { value: completion?.value };
    return { ...checkReport(source.citation, rows), ...outcome };
  }
}

const isFailure = ({ result }: ReplayRow): boolean => result === "FAIL";

export interface Prepared {
  recording: Recording;
  ignoreRules: IgnoreRules;
  baseline?: Keeper;
}

function originOf(text: string): string {
  const url = URL.parse(text.trim());
  if (url && /^https?:$/.test(url.protocol)) return url.origin;
  throw new ReplayError("bad-option", "--live takes an origin, such as https://api.openai.com.");
}

/** The only row of a replay that was let in or turned away for a credential which the run does not hold. */
async function credentialRows({ series, input }: Recording, { status }: Attempt): Promise<ReplayRow[] | undefined> {
  if (status === undefined || !(input.caveat || input.hasSuppliedCredential)) return undefined;
  const recorded = (await responseOf(series[0].run))?.status;
  const isDenied = (code: number | undefined): boolean => code === 401 || code === 403;
  const row = { result: "NOT-RUN", name: "input", code: "credential" } as const;
  if (isDenied(status) && !isDenied(recorded) && input.caveat && !input.hasSuppliedCredential)
    return [{ ...row, detail: `it now gets ${status}: ${input.caveat.detail}` }];
  if (isDenied(recorded) && !isDenied(status) && input.hasSuppliedCredential)
    return [{ ...row, detail: `it got ${recorded} with a credential that was cut, and --header gave it another` }];
  return undefined;
}
