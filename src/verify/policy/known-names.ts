// A rule about a misspelt name would hold for want of calls. So a name counts only if some run of the evidence calls
// it, declares it or offers it to a model.

import { type Reader, unlessOutage } from "../../files/index.js";
import { readModelCalls, readRun, type StoredRecord, type StoredRun } from "../../read/index.js";
import { quoted } from "../../util/index.js";
import { argumentOf } from "./call-values.js";
import { type Exception, unsettled } from "./verdict.js";

/** The members of a request under which the model APIs list their tools, at any depth. */
const TOOL_LISTS = /^(tools|functions?|custom|function_?declarations|tool_?config|toolSpec|allowed_tools|tool_names)$/i;
/** Longer names are compared by their start, which bounds the time that a suggestion takes. */
const COMPARED_LENGTH = 100;

/** The names of one piece of evidence. Its other runs are read only while a name is missing, and each at most once. */
export class KnownNames {
  /** From lower case to the evidence's own spelling. */
  readonly #names = new Map<string, string>();
  readonly #unread: Iterator<Reader>;
  readonly #exceptions = new Map<string, Exception>();
  #search: Promise<void> = Promise.resolve();

  constructor(runs: Iterable<Reader> = []) {
    this.#unread = runs[Symbol.iterator]();
  }

  /** Those of `wanted` that no run knows. `open` are runs that the caller has already read. */
  async unknownOf(wanted: readonly string[], open: readonly StoredRun[]): Promise<Set<string>> {
    const missing = (): string[] => wanted.filter((name) => !this.#names.has(name.toLowerCase()));
    const learn = async (run: StoredRun): Promise<void> => {
      for (const stored of run.records) this.#add(declaredBy(stored));
      for (const stored of run.records) if (missing().length > 0) this.#add(await offeredBy(run, stored));
    };
    // One search at a time, so that none gives up while another is still reading a run.
    this.#search = this.#search.then(async () => {
      for (const run of open) if (missing().length > 0) await learn(run);
      while (missing().length > 0) {
        const next = this.#unread.next();
        if (next.done) return;
        const run = await readRun(next.value).catch(unlessOutage(undefined));
        if (run) await learn(run);
      }
    });
    await this.#search;
    return new Set(missing());
  }

  exceptionFor(unknown: string): Exception {
    let exception = this.#exceptions.get(unknown);
    if (!exception) {
      const nearest = this.#nearestTo(unknown.toLowerCase());
      const hint = nearest === undefined ? "" : `; the nearest known name is ${quoted(nearest)}`;
      exception = unsettled(`no run calls, declares or offers ${quoted(unknown)}${hint}`);
      this.#exceptions.set(unknown, exception);
    }
    return exception;
  }

  #add(names: string[]): void {
    for (const name of names) this.#names.set(name.toLowerCase(), name);
  }

  #nearestTo(name: string): string | undefined {
    const ranked = [...this.#names.keys()].sort().map((known) => ({ known, edits: editDistance(name, known) }));
    const [nearest] = ranked.sort((a, b) => a.edits - b.edits);
    return nearest && this.#names.get(nearest.known);
  }
}

function declaredBy({ record: { stage, instrument, coverage, stagewire } }: StoredRecord): string[] {
  const planned = (stagewire?.plan?.stages ?? []).flatMap(({ name, pin }) => (pin ? [name, pin.id] : name));
  return [stage.name, instrument.id, ...coverage.declared_stages, ...(coverage.optional_stages ?? []), ...planned];
}

async function offeredBy(run: StoredRun, stored: StoredRecord): Promise<string[]> {
  const requests: unknown[] = (await readModelCalls(run, stored)).map(({ parameters }) => parameters);
  // A model that runs in the process gets its tools as an argument.
  if (stored.record.instrument.kind === "model") requests.push({ tools: await argumentOf({ run, stored }, "tools") });
  return requests.flatMap((request) => toolsIn(request));
}

function toolsIn(value: unknown, depth = 0): string[] {
  if (typeof value === "string") return [value];
  if (typeof value !== "object" || value === null || depth > 8) return [];
  if (Array.isArray(value)) return value.flatMap((item) => toolsIn(item, depth + 1));
  return Object.entries(value).flatMap(([key, member]) =>
    TOOL_LISTS.test(key) || (key === "name" && depth > 0) ? toolsIn(member, depth + 1) : [],
  );
}

/** Levenshtein's distance. */
function editDistance(first: string, second: string): number {
  const letters = [...second.slice(0, COMPARED_LENGTH)];
  let row = Array.from({ length: letters.length + 1 }, (_, at) => at);
  for (const letter of first.slice(0, COMPARED_LENGTH)) {
    const next = [Number(row[0]) + 1];
    for (const [at, other] of letters.entries()) {
      const replacing = Number(row[at]) + Number(letter !== other);
      next.push(Math.min(replacing, Number(row[at + 1]) + 1, Number(next[at]) + 1));
    }
    row = next;
  }
  return Number(row.at(-1));
}
