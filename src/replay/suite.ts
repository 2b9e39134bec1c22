// Replays the runs of a store, one after another, against a module that is loaded once.
import { AssertionError } from "node:assert";
import { type ChosenRuns, chooseRuns } from "../catalog/index.js";
import { ReplayError } from "../diff/index.js";
import { type LocalCopy, mapBounded } from "../files/index.js";
import type { Filters, Store } from "../read/index.js";
import { cutText } from "../redact/index.js";
import { messageOf, safeLine } from "../util/index.js";
import { Checker, type Prepared, type ReplayOptions, type ReplayReport } from "./check.js";
import { problemsOf } from "./findings.js";
import { assertModuleExists, type UserCode } from "./module.js";
import { checkReport, type ReplayRow } from "./report.js";
import { Session } from "./session.js";
import { copyFor, openOwnRun } from "./source.js";

/** The options of `replay`, and which runs to take. */
export interface SuiteOptions extends Omit<ReplayOptions, "input"> {
  /** Those of `stagewire ls`. By default every run is taken. */
  filters?: Filters;
}

/** A store's runs as tests. The process has no network until `close`. */
export interface Suite {
  /** The runs, oldest first. A continuation is replayed with its first run, and is not listed. */
  ids: string[];
  /** Replays one run. What stops that, such as a run that does not verify, is a NOT RUN row. Calls take turns. */
  replay(id: string): Promise<ReplayReport>;
  /** Replays one run, and throws an `AssertionError` that shows the differences unless it passes. */
  assert(id: string): Promise<void>;
  /**
   * Opens the network again. It drops the module's database connections, so a `pg` pool emits `error`, and other clients
   * may reconnect to their real servers. A test file that ends with the suite need not call it.
   */
  close(): Promise<void>;
}

/** Chooses the runs of a store or a pack, fetches those of a bucket, closes the network, and loads the module. */
export function openSuite(store: string, code: UserCode, options: SuiteOptions = {}): Promise<Suite> {
  return StoreSuite.open(store, code, options);
}

const ignore = (): void => {};

export class StoreSuite implements Suite {
  readonly ids: string[];
  /** Set by `open`. */
  session: Session | undefined;
  /** Set once a run has found nothing in the module to take it. */
  moduleError: ReplayError | undefined;
  readonly #store: Store;
  readonly #copy: LocalCopy | undefined;
  readonly #checker: Checker;
  /** For each run that the filters could neither find nor rule out, why. */
  readonly #unsearched: Map<string, string>;
  #last: Promise<unknown> = Promise.resolve();

  private constructor(chosen: ChosenRuns, checker: Checker, copy: LocalCopy | undefined) {
    this.#unsearched = new Map(chosen.unsearched.map(({ id, reason }) => [id, reason]));
    const all = new Set([...chosen.ids, ...this.#unsearched.keys()]);
    for (const id of chosen.erased) all.delete(id);
    this.ids = [...all].filter((id) => !all.has(/^(.+)-later-\d+$/.exec(id)?.[1] ?? ""));
    this.#store = copy ? chosen.store.through(copy) : chosen.store;
    this.#checker = checker;
    this.#copy = copy;
  }

  static async open(location: string, code: UserCode, options: SuiteOptions): Promise<StoreSuite> {
    const checker = new Checker(options, true);
    assertModuleExists(code);
    const chosen = await chooseRuns([location], options.filters ?? {});
    if (chosen.erased.length === chosen.ids.length)
      throw new ReplayError("bad-option", "Every chosen run was erased, so there is nothing to replay.");
    const suite = new StoreSuite(chosen, checker, copyFor(location));
    try {
      // A run that cannot be read fails in the same way at its turn.
      const fetch = (id: string): Promise<void> => suite.#read(id).then(ignore, ignore);
      if (suite.#copy) await mapBounded(suite.ids, fetch);
      suite.session = await Session.open(code);
      await suite.session.application.load(checker.timeout);
    } catch (error) {
      await suite.close();
      throw error;
    }
    return suite;
  }

  async #read(id: string): Promise<Prepared> {
    return this.#checker.read(await openOwnRun(this.#store, id));
  }

  replay(id: string): Promise<ReplayReport> {
    const report = this.#last.then(() => this.#replay(id));
    this.#last = report.catch(ignore);
    return report;
  }

  async #replay(id: string): Promise<ReplayReport> {
    const notRun = (name: string, detail: string): ReplayReport =>
      checkReport({ id, head: "" }, [{ result: "NOT-RUN", name, code: "not-replayed", detail } satisfies ReplayRow]);
    const doubt = this.#unsearched.get(id);
    if (doubt !== undefined) return notRun("filters", `the filters could not search it: ${doubt}`);
    try {
      const prepared = await this.#read(id);
      const { obstacles, series } = prepared.recording;
      if (obstacles.length > 0) return checkReport(series[0].citation, obstacles);
      return await this.#checker.check(this.session as Session, prepared);
    } catch (error) {
      if (error instanceof ReplayError && error.code === "bad-option") throw error;
      const isOfModule = error instanceof ReplayError && error.code === "bad-module";
      if (isOfModule) this.moduleError = error;
      return notRun(isOfModule ? "module" : "run", cutText(messageOf(error)));
    }
  }

  async assert(id: string): Promise<void> {
    const { rows, summary } = await this.replay(id);
    if (summary.result === "PASS") return;
    const lines = problemsOf(rows).flatMap(({ subject, name, detail, changes = [] }) => [
      `${subject ?? name}: ${detail}`,
      ...changes.map(({ path, before = "(none)", after = "(none)" }) => `  ${path}: ${before} → ${after}`),
    ]);
    const verdict = summary.result === "FAIL" ? "differs in its replay" : "could not be checked";
    throw new AssertionError({ message: [`The run ${id} ${verdict}.`, ...lines].map(safeLine).join("\n") });
  }

  async close(): Promise<void> {
    await this.#last;
    this.#copy?.remove();
    await this.session?.close();
  }
}
