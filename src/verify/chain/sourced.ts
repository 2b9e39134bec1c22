// `--require sourced`: each supported or contradicted claim lies in a chunk of a recorded document.
import { isAbsent, unlessOutage } from "../../files/index.js";
import { documentLists, type LinkedSource, promptsModel, Tracer } from "../../lineage/index.js";
import { type AnyRun, readRun, type Store, type StoredRun } from "../../read/index.js";
import { counted, messageOf } from "../../util/index.js";
import type { CheckOptions } from "../options.js";
import { fail, notRun, pass, type Row } from "../report.js";

export const SOURCED = "sourced";

/**
 * An ingest makes no claims, and gets no row, unless it also prompts a model: a request that uploads a document may go
 * on to answer a question. `unlessSourced` sees to it that ingests alone do not pass.
 */
export async function checkSourced(handle: AnyRun, recordedId: string, options: CheckOptions): Promise<Row[]> {
  const run = await readRun(handle.files).catch(unlessOutage(undefined));
  if (!run) return [notRun(SOURCED, "sources-unknown", "the run cannot be read")];
  const unseenClaims = whyClaimsAreUnseen(run);
  if (!run.records.some(({ record }) => record.outputs.some(({ role }) => role === "claims"))) {
    if (unseenClaims) return [notRun(SOURCED, "sources-unknown", unseenClaims)];
    return documentLists(run).length > 0 && !(await promptsModel(run)) ? [] : [NO_CLAIMS];
  }

  const tracer = tracerFor(handle.store, options);
  const { uses, sources, missing } = await tracer.trace(handle.store?.pack ? recordedId : handle.id, run);
  const rows: Row[] = [];
  const judged = uses.claims.filter(({ result }) => result !== "couldn't-check");
  const documents = new Set<string>();
  const files = new Map(run.records.map(({ node, file }) => [node, file]));
  for (const { node, index, within } of judged) {
    const holders = sources.filter(({ digest }) => within.has(digest));
    const problems = await Promise.all(holders.map((source) => problemWith(tracer, source)));
    for (const [at, { document }] of holders.entries()) if (!problems[at]) documents.add(document);
    if (problems.includes(undefined)) continue;
    const doubt = problems[0] ?? missing[0];
    const detail = `claim ${index + 1} of ${node} lies in no chunk of a recorded document`;
    const file = files.get(node);
    rows.push(
      doubt
        ? notRun(SOURCED, "sources-unknown", `${detail} that can be checked here: ${doubt}`, file)
        : fail(SOURCED, "claim-unsourced", detail, file),
    );
  }
  const doubt = unseenClaims ?? (uses.claimsDamage && `not all claims can be read: ${uses.claimsDamage}`);
  if (doubt) rows.push(notRun(SOURCED, "sources-unknown", doubt));
  if (rows.length > 0) return rows;
  if (judged.length === 0) return [NO_CLAIMS];
  const counts = `${counted(judged.length, "claim")}, ${counted(documents.size, "document")}`;
  return [pass(SOURCED, `each supported or contradicted claim lies in a chunk of a recorded document; ${counts}`)];
}

const NO_CLAIMS = notRun(SOURCED, "no-claims", "no claim is supported or contradicted, so there is none to trace");

/** A NOT RUN row if `sourced` is required, and `rows` say nothing of it. */
export function unlessSourced(rows: readonly Row[], { require = [] }: CheckOptions): Row[] {
  return require.includes(SOURCED) && !rows.some(({ name }) => name === SOURCED) ? [NO_CLAIMS] : [];
}

function whyClaimsAreUnseen({ records }: StoredRun): string | undefined {
  for (const { node, record } of records) {
    const { withheld = [], not_recorded = [] } = record.stagewire ?? {};
    if (withheld.some(({ role }) => role === "claims")) return `the claims of ${node} were withheld`;
    if (not_recorded.some(({ role, name }) => (role ?? name) === "claims"))
      return `claims of ${node} were not recorded`;
    if (record.emission.gaps.length > 0) return "the run has a gap, which may have made claims";
  }
  return undefined;
}

/** A pack may name a document and leave out its text. The chunk list, which the ingest's chain binds, is enough. */
async function problemWith(tracer: Tracer, source: LinkedSource): Promise<string | undefined> {
  try {
    await tracer.open(source);
    await tracer.text(source).catch(async (error: unknown) => {
      if (!(isAbsent(error) && (await tracer.storeOf(source.run))?.isExcerpt)) throw error;
    });
    return undefined;
  } catch (error) {
    return unlessOutage(messageOf(error))(error);
  }
}

// All runs of a store share one, so that its ingests are read once.
const tracers = new WeakMap<Store, Tracer>();

function tracerFor(store: Store | undefined, { sourceStore }: CheckOptions): Tracer {
  const tracer = (store && tracers.get(store)) ?? new Tracer({ store, sources: sourceStore });
  if (store) tracers.set(store, tracer);
  return tracer;
}
