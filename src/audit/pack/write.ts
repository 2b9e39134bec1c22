import type { SourcesOptions } from "../../catalog/index.js";
import { piecesOf } from "../../files/index.js";
import { canonicalize, digestBytes } from "../../format/index.js";
import { GUIDE_FILE, PACK_FILE, REPORT_FILE, SUMS_FILE, type Unsearched } from "../../read/index.js";
import { createSha256, toUtf8 } from "../../util/index.js";
import { formatSums } from "../../verify/index.js";
import { readEach, StreamedPage } from "../../view/index.js";
import { assertWritable, type OutputOptions, writeWhole } from "../output.js";
import type { PackedDocument } from "./documents.js";
import { guide } from "./guide.js";
import {
  assertSourcesOpen,
  type ChoiceOptions,
  type DrawOptions,
  type PackPlan,
  planPack,
  type Selection,
  selectByChoice,
  selectByDraw,
} from "./plan.js";
import { type ZipFile, zipWriter } from "./zip-writer.js";

/** The pack that was written: its file, its runs and, for a sample, the terms of the draw. */
export interface PackResult {
  out: string;
  /** `null` if the runs were chosen. */
  draw: { seed: string; count: number; ledgerHead: string; population: number; since?: string; until?: string } | null;
  /** `false` if the pack holds records and proofs only. */
  content: boolean;
  /** In the order drawn or chosen. An erased or missing run stays listed, and no other run takes its place. */
  runs: { id: string; head: string | null; state: "included" | "erased" | "missing" }[];
  /** The runs that these cite, and their ingests. The pack holds their records, and `documents`. */
  cited: { id: string; head: string }[];
  /** The documents that the runs used. Empty without content. */
  documents: PackedDocument[];
  /** The runs that may have used a document which the pack lacks, and why. */
  untraced: { id: string; reason: string }[];
  /** With `filters`: the runs that they could neither find nor rule out. These are not in the pack. */
  unsearched?: Unsearched[];
}

/** Where a pack is written, and whether it holds the runs' content. */
export interface PackOptions extends OutputOptions, SourcesOptions {
  /** `false` packs records and proofs only: no prompt, document or answer. */
  content?: boolean;
}

/** The terms by which `sampleRuns` draws, and where it writes the pack. */
export type SampleOptions = DrawOptions & PackOptions;

/** Draws runs from a store's ledger by the rule in docs/auditing.md, and packs them for an auditor. */
export async function sampleRuns(store: string, options: SampleOptions): Promise<PackResult> {
  let { ledgerHead } = options;
  return writeSettledPack(async () => {
    const selection = await selectByDraw(store, { ...options, ledgerHead });
    // An erasure moves the head, and must not change the draw.
    ledgerHead = selection.draw?.ledger_head;
    return selection;
  }, options);
}

/** Packs the given runs of one store, or those that pass `filters`. The pack says that they were chosen. */
export async function exportRuns(runs: readonly string[], options: PackOptions & ChoiceOptions): Promise<PackResult> {
  return writeSettledPack(() => selectByChoice(runs, options), options);
}

/** Starts again if a run is erased while it is being packed, since the pack would show it as damaged. */
async function writeSettledPack(select: () => Promise<Selection>, options: PackOptions): Promise<PackResult> {
  assertWritable(options);
  await assertSourcesOpen(options);
  for (;;) {
    const selection = await select();
    try {
      const { unsearched } = selection;
      return { ...(await writePack(selection, options)), ...(unsearched && { unsearched }) };
    } catch (error) {
      if (!(await anyErasedSince(selection, selection.runs)) && !(error instanceof ErasedMeanwhile)) throw error;
    }
  }
}

class ErasedMeanwhile extends Error {}

async function anyErasedSince({ store, batches }: Selection, runs: readonly { id: string }[]): Promise<boolean> {
  const later = await store.reopen().ledger.entriesAfter(batches.at(-1)?.number ?? 0, []);
  return runs.some(({ id }) => later.get(id)?.erased);
}

async function writePack(selection: Selection, options: PackOptions): Promise<PackResult> {
  const content = options.content !== false;
  const plan = await planPack(selection, options);
  return writeWhole(options, async (file) => {
    const zip = zipWriter(file);
    const page = new StreamedPage();
    await fill(zip, page, plan, options).finally(async () => {
      page.discard();
      if (await anyErasedSince(selection, [...plan.runs, ...plan.statement.cited])) throw new ErasedMeanwhile();
    });
    await zip.close();
    const { draw, population = 0 } = selection;
    return {
      out: options.out,
      draw: draw && {
        seed: draw.seed,
        count: Number(draw.count),
        ledgerHead: draw.ledger_head,
        population,
        ...(draw.since && { since: draw.since }),
        ...(draw.until && { until: draw.until }),
      },
      content,
      runs: plan.runs.map(({ id, head, state }) => ({ id, head, state })),
      cited: plan.statement.cited,
      documents: plan.documents,
      untraced: plan.untraced,
    };
  });
}

/** Reads each file once, for the zip, its checksum and the report. */
async function fill(zip: ZipFile, page: StreamedPage, plan: PackPlan, { onProgress }: OutputOptions): Promise<void> {
  const digests = new Map<string, string>();

  async function add(path: string, bytes: Uint8Array): Promise<void> {
    if (!path.endsWith("/")) digests.set(path, digestBytes(bytes));
    page.add(path, bytes);
    await zip.add(path, bytes);
  }

  async function* hashed(path: string, pieces: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    const state = createSha256();
    for await (const chunk of pieces) {
      state.update(chunk);
      yield chunk;
    }
    digests.set(path, `sha256:${state.hex()}`);
  }

  await add(GUIDE_FILE, toUtf8(guide(plan.statement)));
  await add(PACK_FILE, canonicalize(plan.statement));
  for await (const file of readEach(plan.files, onProgress)) {
    const { path, bytes } = file;
    if (bytes) await add(path, bytes);
    else {
      page.add(path, undefined);
      await zip.add(path, hashed(path, piecesOf(file.reader, file.from)));
    }
  }
  // The report cannot hold its own digest, so its copy of the list is one line shorter.
  page.add(SUMS_FILE, toUtf8(formatSums(digests)));
  const report = await page.finish();
  await zip.add(REPORT_FILE, hashed(REPORT_FILE, report.pieces()), report.size);
  await zip.add(SUMS_FILE, toUtf8(formatSums(digests)));
}
