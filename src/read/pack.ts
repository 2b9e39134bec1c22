// A pack's layout, and PACK.json, which says what it holds and why. See docs/formats.md.

import { isMissing, isPlainPath, piecesOf, ReadError, type Reader, within } from "../files/index.js";
import {
  ARTIFACTS_FOLDER,
  type Citation,
  type Decimal,
  DRAW_RULE,
  isDigest,
  isSeed,
  KEPT_FOLDER,
  LIMITS,
  ledgerTime,
  parseEvidence,
} from "../format/index.js";
import { isPlainObject, messageOf } from "../util/index.js";

const PACK_FORMAT = "stagewire-pack/1";
/**
 * For a pack with a period or without content. Version 2 is skipped, because a test vector uses it as an unknown
 * version.
 */
const NARROWED_PACK_FORMAT = "stagewire-pack/3";
/** For a pack that holds the ingests of its runs. */
const SOURCED_PACK_FORMAT = "stagewire-pack/4";
const PACK_FORMATS: unknown[] = [PACK_FORMAT, NARROWED_PACK_FORMAT, SOURCED_PACK_FORMAT];
export const PACK_FILE = "PACK.json";
export const SUMS_FILE = "SHA256SUMS";
export const GUIDE_FILE = "README.txt";
export const REPORT_FILE = "report.html";
export const RUNS_FOLDER = "runs";
/** Runs that the pack's runs cite, and their ingests. The only artifacts here are the documents that were used. */
export const CITED_FOLDER = "cited";

export interface PackStatement {
  format: typeof PACK_FORMAT | typeof NARROWED_PACK_FORMAT | typeof SOURCED_PACK_FORMAT;
  /** No run has its artifacts or kept inputs. */
  content?: "left-out";
  /** `null` if the runs were chosen. */
  draw: Draw | null;
  /** In the order drawn or chosen, erased and missing ones included. */
  runs: PackMember[];
  cited: Citation[];
  /** The ids of those in `cited` that ingested a document which a run used. */
  ingests?: string[];
  /** The ids of those in `cited` that are from another store, and so of another ledger than the pack's. */
  elsewhere?: string[];
}

export interface Draw {
  rule: typeof DRAW_RULE;
  seed: string;
  /** As asked for. If the ledger has fewer runs, all are drawn. */
  count: Decimal;
  /** The digest of the last batch whose runs could be drawn. */
  ledger_head: string;
  /** Only runs that ended at or after this, and before `until`. Both are spelt as the ledger's times. */
  since?: string;
  until?: string;
}

export interface PackMember {
  /** The run's folder in its store. */
  id: string;
  /** `null` for a chosen run that is not closed. */
  head: string | null;
}

/** A pack that has lost its statement is still a pack, and fails as one. */
export async function isPack(reader: Reader): Promise<boolean> {
  const names = new Set((await reader.list(""))?.map(({ name }) => name));
  return names.has(PACK_FILE) || (names.has(SUMS_FILE) && names.has(RUNS_FOLDER));
}

type Refused = { refusal: { code: "pack-malformed" | "pack-version-unknown"; detail: string } };

/** The statement, or why there is none. */
export async function readStatement(pack: Reader): Promise<{ statement: PackStatement } | Refused> {
  const malformed = (problem: string): Refused => ({
    refusal: { code: "pack-malformed", detail: `${PACK_FILE} ${problem}` },
  });
  let json: unknown;
  try {
    const { value, fault } = parseEvidence(await pack.read(PACK_FILE, LIMITS.recordBytes));
    if (fault) return malformed(fault.detail);
    json = value;
  } catch (error) {
    return malformed(`cannot be read: ${messageOf(error)}`);
  }
  if (!isPlainObject(json) || typeof json.format !== "string") return malformed("names no format");
  if (!PACK_FORMATS.includes(json.format)) {
    const detail = `the pack is in the format ${JSON.stringify(json.format)}; this version reads ${PACK_FORMATS.join(", ")}`;
    return { refusal: { code: "pack-version-unknown", detail } };
  }
  if (json.draw !== null && !isDraw(json.draw))
    return malformed("has a draw without a known rule, seed, count or head");
  if (!isRunList(json.runs) || json.runs.length === 0) return malformed("does not list its runs, each one once");
  if (!isRunList(json.cited) || !json.cited.every(({ head }) => head)) return malformed("does not list its cited runs");
  const statement = json as unknown as PackStatement;
  const { content = "left-out", draw } = statement;
  if (content !== "left-out" || [draw?.since, draw?.until].some((time) => time !== ledgerTime(time))) {
    return malformed("has a `content`, `since` or `until` of the wrong form");
  }
  const cited = new Set(statement.cited.map(({ id }) => id));
  const isAmongCited = (ids: unknown = []): boolean => Array.isArray(ids) && ids.every((id) => cited.has(id));
  if (!isAmongCited(statement.ingests) || !isAmongCited(statement.elsewhere)) {
    return malformed("has an `ingests` or `elsewhere` that is no list of cited runs");
  }
  if (packFormatOf(statement) !== statement.format)
    return malformed(`should name the format ${packFormatOf(statement)}`);
  return { statement };
}

/** The oldest format that can express these terms, so that as many releases as possible can read the pack. */
export function packFormatOf({
  content,
  draw,
  ingests,
  elsewhere,
}: Omit<PackStatement, "format" | "runs" | "cited">): PackStatement["format"] {
  if (ingests ?? elsewhere) return SOURCED_PACK_FORMAT;
  return (content ?? draw?.since ?? draw?.until) ? NARROWED_PACK_FORMAT : PACK_FORMAT;
}

function isDraw(draw: unknown): draw is Draw {
  if (!isPlainObject(draw) || typeof draw.count !== "string") return false;
  return draw.rule === DRAW_RULE && isSeed(draw.seed) && /^[1-9]\d*$/.test(draw.count) && isDigest(draw.ledger_head);
}

function isRunList(runs: unknown): runs is PackMember[] {
  const isRun = (run: unknown): boolean =>
    isPlainObject(run) && isFolderName(run.id) && (run.head === null || isDigest(run.head));
  return Array.isArray(runs) && runs.every(isRun) && new Set(runs.map(({ id }) => id)).size === runs.length;
}

function isFolderName(name: unknown): name is string {
  return typeof name === "string" && isPlainPath(name) && !name.includes("/");
}

const CONTENT = new RegExp(`^(${ARTIFACTS_FOLDER}|${KEPT_FOLDER})/`);

/** The files of a run that was drawn or chosen for the pack. */
export function ownRun(pack: Reader, { content }: PackStatement, id: string): Reader {
  const run = within(pack, `${RUNS_FOLDER}/${id}`);
  return content ? withoutContent(run, "records and proofs") : run;
}

export function citedRun(pack: Reader, id: string): Reader {
  return withoutContent(
    within(pack, `${CITED_FOLDER}/${id}`),
    "the records of a cited run, and the documents that were used",
  );
}

/** Reports a missing artifact or input as `left-out`, and not as `missing`. One that is present is read as usual. */
function withoutContent(run: Reader, held: string): Reader {
  const excuse = (path: string) => (error: unknown) => {
    if (!(isMissing(error) && CONTENT.test(path))) throw error;
    throw new ReadError("left-out", `${path} is not in the pack, which holds only ${held}`);
  };
  return {
    ...within(run, ""),
    read: (path, maxBytes) => run.read(path, maxBytes).catch(excuse(path)),
    digest: (path) => run.digest(path).catch(excuse(path)),
    async *stream(path) {
      try {
        yield* piecesOf(run, path);
      } catch (error) {
        excuse(path)(error);
      }
    },
  };
}
