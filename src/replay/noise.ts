// Tells a real difference from a random id or a time, by comparing the record with two replays.
import { type Change, MAX_CHANGES, wholeSidesOf } from "../diff/index.js";
import { listed } from "../util/index.js";
import type { ReplayRow } from "./report.js";

type Judgement = "noise" | "unstable" | "real";

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
const ISO_TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?/;
const HTTP_TIME = /\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT/;
const TIME_OF_DAY = /\d\d?:\d\d(?::\d\d(?:\.\d+)?)?/;
/** A UUID, a time, a word or number, or any other single character. */
const WORDS = new RegExp(
  [UUID, ISO_TIME, HTTP_TIME, TIME_OF_DAY, /\d+\.\d+/, /(?:(?!UUID)[\w-])+/, /[\s\S]/]
    .map(({ source }) => source.replace("UUID", UUID.source))
    .join("|"),
  "gi",
);
const MIN_TOKEN = 8;
/** A time may be written to the minute. */
const MINUTE = 60_000;

const isWhole = (pattern: RegExp, word: string): boolean => pattern.exec(word)?.[0] === word;

function timeOf(word: string): number | undefined {
  if (/^[12]\d{9}(\d{3}|\.\d+)?$/.test(word)) return Number(word) * (/^\d{13}$/.test(word) ? 1 : 1000);
  if (isWhole(TIME_OF_DAY, word))
    return word.split(":").reduce((sum, part, i) => sum + +part * 60 ** (2 - i) * 1000, 0);
  return isWhole(ISO_TIME, word) || isWhole(HTTP_TIME, word) ? Date.parse(word) : undefined;
}

/** A token's shape has its length, and any prefix such as `order_` that both replays gave it. */
function judgeWord(words: [string, string, string], slack: number): Judgement {
  const [recorded, first, second] = words;
  if (first === second) return "real";
  if (words.every((word) => isWhole(UUID, word))) return "noise";
  const [then, now, later] = words.map(timeOf);
  // The first replay had the run's clock, so a time that is far from the recorded one was worked out otherwise.
  if (then !== undefined && now !== undefined && later !== undefined)
    return Math.abs(now - then) <= slack + MINUTE ? "noise" : "real";
  const prefix = /^([a-z]{2,}[_-])+/i.exec(first)?.[0] ?? "";
  if (second.startsWith(prefix) && !recorded.startsWith(prefix)) return "real";
  const isToken = (word: string): boolean => word.length === first.length && /^[\w-]+$/.test(word);
  // Three plain words, or a value that came back, are a choice that the code made.
  const looksRandom = recorded !== second && words.some((word) => /\d|[a-z][A-Z]/.test(word));
  return first.length >= MIN_TOKEN && looksRandom && words.every(isToken) ? "noise" : "unstable";
}

function worst(judgements: Judgement[]): Judgement {
  return (["real", "unstable"] as const).find((each) => judgements.includes(each)) ?? "noise";
}

/** `other` is the second replay's change at the same place. Without one, that replay gave the recorded value. */
function judgeChange(change: Change, other: Change | undefined, slack: number): Judgement {
  const [sides, otherSides] = [wholeSidesOf(change), other && wholeSidesOf(other)];
  if (!sides || (other && !otherSides)) return other && other.after === change.after ? "real" : "unstable";
  const texts = [...sides, otherSides?.[1] ?? sides[0]];
  const [recorded = [], first = [], second = []] = texts.map((text): string[] => text.match(WORDS) ?? []);
  if (first.length !== second.length) return "unstable";
  if (recorded.length !== first.length) return other ? "real" : "unstable";
  const judged = first.flatMap((word, i) =>
    word === recorded[i] ? [] : judgeWord([recorded[i] as string, word, second[i] as string], slack),
  );
  return judged.length > 0 ? worst(judged) : "real";
}

/** Whether a second replay could show that any of these failures is none. */
export function mayBeNoise(rows: ReplayRow[]): boolean {
  return rows.some(({ result, changes }) => result === "FAIL" && changes?.length);
}

/** The rows of the first replay, less what the second shows to be noise. `slack`: how long the run and the replay took. */
export function withoutNoise(first: ReplayRow[], second: ReplayRow[], slack: number): ReplayRow[] {
  const unpaired = new Set(second);
  return first.map((row): ReplayRow => {
    const twin = [...unpaired].find(({ name, subject }) => name === row.name && subject === row.subject);
    if (twin) unpaired.delete(twin);
    const { changes, code: _, ...rest } = row;
    // A missing or an extra call has no changes, and is never noise.
    if (row.result !== "FAIL" || !changes?.length || (twin?.result === "FAIL" && !twin.changes?.length)) return row;
    const judged = changes.map((change) =>
      judgeChange(
        change,
        twin?.changes?.find(({ path }) => path === change.path),
        slack,
      ),
    );
    const having = (wanted: Judgement): Change[] => changes.filter((_, i) => judged[i] === wanted);
    const isCutShort = changes.length > MAX_CHANGES;
    const paths = (some: Change[]): string => listed(some.map(({ path }) => path));
    const real = having("real").filter(({ before, after }) => before !== undefined || after !== undefined);
    if (real.length > 0) return { ...row, changes: having("real") };
    if (worst(judged) === "noise" && !isCutShort) {
      const noise = changes.map(({ path }) => path);
      return {
        ...rest,
        result: "PASS",
        noise,
        detail: `as in the run, but for a random id or a time in ${paths(changes)}`,
      };
    }
    const unstable = isCutShort ? changes : having("unstable");
    const detail = `${paths(unstable)} changes from one replay to the next. Leave it out with --ignore, or --stub its stage`;
    return { ...rest, result: "NOT-RUN", code: "unstable", detail, changes: unstable };
  });
}
