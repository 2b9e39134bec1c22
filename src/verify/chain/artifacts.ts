// Checks the files that a run keeps beside its records: inputs, outputs and HTTP bodies.

import { isLitter, mapBounded, type Reader } from "../../files/index.js";
import {
  ARTIFACTS_FOLDER,
  type Cut,
  chunksIn,
  digestBytes,
  type Entry,
  type Exchange,
  isCollection,
  KEPT_FOLDER,
  type Kept,
  normalizeText,
  recordStem,
} from "../../format/index.js";
import { counted, fromUtf8, listed, quoted } from "../../util/index.js";
import { CollectionCheck } from "./collections.js";
import { CutCheck } from "./cuts.js";
import { FileCheck, type StatedFile } from "./files.js";
import type { ExaminedRecord, Findings } from "./findings.js";
import { namesIn } from "./listing.js";

interface ArtifactContext {
  reader: Reader;
  /** The names in `artifacts/`, if there is such a folder. */
  folders: ReadonlySet<string> | undefined;
  recordFiles: readonly string[];
  manifestKeepsNone: boolean;
  required: boolean;
}

export class ArtifactCheck {
  private readonly files: FileCheck;
  private readonly collections: CollectionCheck;
  private readonly knownLayout: boolean;
  /** Each list of cuts that was checked, with its file. */
  private readonly cuts = new Set<string>();
  private entries = 0;
  /** Another writer's outputs that were not looked for. */
  private readonly skipped: { file: string; outputs: number }[] = [];
  /** Records that say `outputs_kept: "none"`, which counts only if all do. */
  private readonly waived: ExaminedRecord[] = [];
  private records = 0;

  constructor(
    private readonly context: ArtifactContext,
    private readonly findings: Findings,
  ) {
    const { reader, folders, recordFiles } = context;
    this.files = new FileCheck(reader, context.required, findings);
    this.collections = new CollectionCheck(this.files, findings);
    this.knownLayout = folders !== undefined && recordFiles.some((file) => folders.has(recordStem(file)));
  }

  async add(examined: ExaminedRecord): Promise<void> {
    const { record, ours, file } = examined;
    this.records++;
    if (!ours) {
      if (this.context.manifestKeepsNone && record.coverage.outputs_kept === "none") this.waived.push(examined);
      else await this.addForeign(examined);
      return;
    }
    const folder = `${ARTIFACTS_FOLDER}/${recordStem(file)}/`;
    const intact = new Set<Entry>();
    for (const input of record.inputs)
      if (input.role !== "edge" && (await this.addEntry(input, file))) intact.add(input);
    for (const output of record.outputs) {
      // Other verifiers look for an output under its name, so it must be there and nowhere else.
      if (output.file !== folder + output.name) {
        const detail = `the output ${quoted(output.name)} is not kept in ${folder}`;
        this.findings.fail("artifacts", "bad-member", detail, file);
      } else if (await this.addEntry(output, file)) intact.add(output);
    }
    if (ours.input) await this.addEntry(ours.input, file);
    for (const exchange of ours.exchanges ?? []) await this.addFraming(exchange, record.outputs);
    if (CollectionCheck.appliesTo(record)) await this.collections.add(examined, intact);
  }

  async finish(): Promise<void> {
    const { findings, context } = this;
    const allWaived = this.waived.length > 0 && this.waived.length === this.records;
    for (const examined of this.waived) {
      if (allWaived) this.skip(examined);
      else await this.addForeign(examined);
    }
    const layout = context.folders
      ? `${ARTIFACTS_FOLDER}/ is in another layout`
      : `there is no ${ARTIFACTS_FOLDER}/ folder`;
    for (const { file, outputs } of this.skipped) {
      const detail = `${counted(outputs, "output")} not checked: ${allWaived ? "the run keeps none" : layout}`;
      findings.absent(context.required, "artifacts", "artifact-not-kept", detail, file);
    }
    this.files.finish();
    this.collections.finish();
    if (this.entries === 0 && this.records > 0)
      findings.passUnlessFailed("artifacts", "the records list no stored bytes");
    if (this.cuts.size > 0)
      findings.passUnlessFailed("cuts", `the declared cuts of ${counted(this.cuts.size, "file")} are all *`);
  }

  /** Reports files that no record names. They are not evidence, but someone browsing the folder might think so. */
  async reportUnlisted(): Promise<void> {
    const { folders = [], recordFiles, reader } = this.context;
    const report = (folder: string, names: Iterable<string> = [], isListed: (name: string) => boolean): void => {
      const strays = [...names].filter((name) => !isListed(name) && !isLitter(name));
      if (strays.length > 0)
        this.findings.notRun("artifacts", "unlisted-file", `no record covers ${listed(strays.sort())}`, folder);
    };
    const stems = new Set(recordFiles.map(recordStem));
    if (this.knownLayout) report(ARTIFACTS_FOLDER, folders, (name) => stems.has(name));
    // If a record could not be examined, all of its files would look unlisted.
    if (this.records < recordFiles.length || this.skipped.length > 0) return;
    const inner = [...folders].filter((name) => stems.has(name)).map((stem) => `${ARTIFACTS_FOLDER}/${stem}`);
    const searched = [...inner, KEPT_FOLDER];
    const contents = await mapBounded(searched, (folder) => namesIn(reader, folder, this.findings));
    for (const [i, folder] of searched.entries())
      report(folder, contents[i], (name) => this.files.isNamed(`${folder}/${name}`));
  }

  private skip({ file, record }: ExaminedRecord): void {
    this.entries += record.outputs.length;
    if (record.outputs.length > 0) this.skipped.push({ file, outputs: record.outputs.length });
  }

  private async addForeign(examined: ExaminedRecord): Promise<void> {
    if (!this.knownLayout) return this.skip(examined);
    for (const { name, digest, bytes } of examined.record.outputs) {
      this.entries++;
      await this.files.check(`${ARTIFACTS_FOLDER}/${recordStem(examined.file)}/${name}`, { digest, bytes });
    }
  }

  private async addEntry(entry: Entry, recordFile: string): Promise<boolean> {
    const { findings } = this;
    this.entries++;
    if (entry.file === undefined) {
      const name = quoted(entry.name);
      if (entry.kept === undefined) findings.fail("artifacts", "missing-member", `${name} names no file`, recordFile);
      else {
        const detail = `only the digest of ${name} is kept`;
        findings.absent(this.context.required, "artifacts", "artifact-not-kept", detail, recordFile);
      }
      return false;
    }
    // A collection's form is checked when it is parsed.
    const stated = isCollection(entry) ? { ...entry, recipe: undefined } : entry;
    const intact = await (entry.cuts
      ? this.checkFileAndCuts(entry.file, stated)
      : this.files.check(entry.file, stated));
    if (entry.original) await this.addOriginal(entry.original, entry);
    return intact;
  }

  private async checkFileAndCuts(file: string, stated: StatedFile & { cuts?: Cut[] }): Promise<boolean> {
    if (!(await this.files.check(file, stated))) return false;
    if (!stated.cuts) return true;
    const key = JSON.stringify([file, stated.cuts]);
    if (this.cuts.has(key)) return true;
    const cuts = new CutCheck(stated.cuts);
    if (!(await this.files.feed("cuts", file, stated, cuts))) return true;
    this.cuts.add(key);
    if (cuts.problem) this.findings.fail("cuts", "bad-cut", cuts.problem, file);
    return true;
  }

  private async addFraming({ state, request, response }: Exchange, outputs: Entry[]): Promise<void> {
    if (request.framing) await this.checkFileAndCuts(request.framing.file, request.framing);
    const framing = response?.framing;
    if (!framing || !(await this.checkFileAndCuts(framing.file, framing))) return;
    if (state !== "complete" || response.body_exact === "false" || response.inexact || framing.cuts) return;
    const content = await this.files.content("exchanges", framing.file, framing);
    const stated = response.body === undefined ? "0" : outputs.find(({ name }) => name === response.body)?.bytes;
    if (!content || stated === undefined) return;
    let framed = 0;
    for (const { size } of chunksIn(content)) framed += size;
    if (String(framed) === stated) return;
    const detail = `it frames ${framed} bytes, but its body is called exact with ${stated}`;
    this.findings.fail("exchanges", "bad-exchange", detail, framing.file);
  }

  private async addOriginal(original: Kept, entry: Entry): Promise<void> {
    if (!(await this.files.check(original.file, original))) return;
    const content = await this.files.content("recipes", original.file, original);
    // A cut through a CRLF is one byte longer before normalising than after.
    if (!content || entry.cuts || normalisedDigest(content) === entry.digest) return;
    const detail = `normalising it does not give ${quoted(entry.name)}, whose original it is said to be`;
    this.findings.fail("recipes", "wrong-recipe", detail, original.file);
  }
}

function normalisedDigest(bytes: Uint8Array): string | undefined {
  try {
    return digestBytes(normalizeText(fromUtf8(bytes)));
  } catch {
    return undefined;
  }
}
