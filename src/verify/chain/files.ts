// Checks a stored file against what a record states of it: its digest, its length and its recipe.

import { ReadError, type Reader } from "../../files/index.js";
import { digestBytes, LIMITS, parseEvidence, type Recipe } from "../../format/index.js";
import { readKept } from "../../read/index.js";
import { counted, fromUtf8 } from "../../util/index.js";
import { DRIFT_BYTES, explainDrift } from "./drift.js";
import type { Findings } from "./findings.js";

export interface StatedFile {
  digest: string;
  bytes: string;
  recipe?: Recipe;
}

/** Up to this size a file is read whole. A larger one is hashed as a stream. */
const SMALL_BYTES = 4 * 2 ** 20;

type Measure = Awaited<ReturnType<Reader["digest"]>>;

/** What is known of a file that a record has named. */
interface NamedFile {
  /** Its actual digest and length, so that it is hashed once. `null` if it could not be read. */
  measure?: Measure | null;
  isIntact: boolean;
  /** The first statement about it, which most later ones repeat. */
  first: StatedFile;
  firstHolds: boolean;
  /** The verdicts on other statements. */
  others?: Map<string, boolean>;
}

export class FileCheck {
  private readonly files = new Map<string, NamedFile>();
  private intact = 0;
  /** A cache of one file, since consecutive records often have spans in the same large text. */
  private lastLarge: { file: string; digest: string; content: Uint8Array } | undefined;
  private bytes = 0;
  private recipesChecked = 0;

  constructor(
    private readonly reader: Reader,
    private readonly required: boolean,
    private readonly findings: Findings,
  ) {}

  /** Whether `file` has the stated digest and length. Each distinct statement about it is checked and reported once. */
  async check(file: string, { digest, bytes, recipe }: StatedFile): Promise<boolean> {
    const stated = { digest, bytes, recipe: hasForm(recipe) ? recipe : undefined };
    let named = this.files.get(file);
    if (!named) {
      named = { measure: undefined, isIntact: false, first: stated, firstHolds: false };
      this.files.set(file, named);
      named.firstHolds = await this.examine(file, named, stated);
    }
    const { first } = named;
    if (first.digest === digest && first.bytes === bytes && first.recipe === stated.recipe) return named.firstHolds;
    const key = `${digest} ${bytes} ${stated.recipe}`;
    const holds = named.others?.get(key) ?? (await this.examine(file, named, stated));
    named.others = (named.others ?? new Map()).set(key, holds);
    return holds;
  }

  /** Whether any record so far has named the file. */
  isNamed(file: string): boolean {
    return this.files.has(file);
  }

  private async examine(file: string, named: NamedFile, stated: StatedFile): Promise<boolean> {
    const { digest, bytes, recipe } = stated;
    const measured = named.measure;
    if (measured === null) return false;
    try {
      const small = Number(bytes) <= SMALL_BYTES;
      const content = small && !measured ? await this.reader.read(file, DRIFT_BYTES) : undefined;
      const found =
        measured ??
        (content ? { digest: digestBytes(content), bytes: content.length } : await this.reader.digest(file));
      named.measure = found;
      if (found.digest !== digest || String(found.bytes) !== bytes) {
        // A file that has failed already gets no second row.
        return measured && !named.isIntact ? false : await this.changed(file, stated, found, !measured);
      }
      if (hasForm(recipe)) {
        this.checkForm(file, recipe, content ?? (small ? await this.reader.read(file, SMALL_BYTES) : undefined));
      }
      if (!named.isIntact) {
        this.intact++;
        this.bytes += Number(bytes);
      }
      named.isIntact = true;
      return true;
    } catch (error) {
      named.measure = null;
      if (error instanceof ReadError && error.code === "too-large") {
        this.findings.fail("artifacts", "artifact-changed", `it is far longer than its stated ${bytes} bytes`, file);
      } else if (error instanceof ReadError && error.code === "left-out") {
        this.findings.absent(this.required, "artifacts", "artifact-not-kept", error.message, file);
      } else this.findings.unread("artifacts", error, file);
      return false;
    }
  }

  /** Reads a file that has passed `check`. If it cannot, adds a row under the check `name`. */
  async content(name: string, file: string, stated: StatedFile): Promise<Uint8Array | undefined> {
    if (Number(stated.bytes) > LIMITS.valueBytes) {
      return void this.findings.notRun(name, "artifact-too-large", `it has more than ${LIMITS.valueBytes} bytes`, file);
    }
    const { digest } = stated;
    if (this.lastLarge?.file === file && this.lastLarge.digest === digest) return this.lastLarge.content;
    const large = Number(stated.bytes) > SMALL_BYTES;
    if (large) this.lastLarge = undefined;
    try {
      const content = await readKept(this.reader, { file, digest });
      if (large) this.lastLarge = { file, digest, content };
      return content;
    } catch (error) {
      return void this.findings.unread(name, error, file);
    }
  }

  /** Gives `sink` all of a file that has passed `check`. A large file is streamed if the reader can do that. */
  async feed(
    name: string,
    file: string,
    stated: StatedFile,
    sink: { add(piece: Uint8Array): unknown },
  ): Promise<boolean> {
    if (Number(stated.bytes) <= SMALL_BYTES || !this.reader.stream) {
      const content = await this.content(name, file, stated);
      if (content) sink.add(content);
      return content !== undefined;
    }
    try {
      for await (const piece of this.reader.stream(file)) sink.add(piece);
      return true;
    } catch (error) {
      this.findings.unread(name, error, file);
      return false;
    }
  }

  finish(): void {
    const files = `${counted(this.intact, "file")} (${counted(this.bytes, "byte")})`;
    if (this.intact > 0) this.findings.passUnlessFailed("artifacts", `${files} with the stated digest and length`);
    if (this.recipesChecked === 0) return;
    this.findings.passUnlessFailed(
      "recipes",
      `${counted(this.recipesChecked, "file")} in the form of R2 or R4, as stated`,
    );
  }

  private async changed(file: string, stated: StatedFile, found: Measure, explain: boolean): Promise<false> {
    const explicable = explain && found.digest !== stated.digest && found.bytes <= DRIFT_BYTES;
    const drift = explicable ? explainDrift(await this.reader.read(file, DRIFT_BYTES), stated.digest) : undefined;
    const [has, wanted] = [found, stated].map(({ bytes, digest }) => `${bytes} bytes, ${digest}`);
    const detail = drift?.detail ?? `it has ${has}; its record states ${wanted}`;
    this.findings.fail("artifacts", drift?.code ?? "artifact-changed", detail, file);
    return false;
  }

  private checkForm(file: string, recipe: "R2" | "R4", content: Uint8Array | undefined): void {
    if (!content) {
      const detail = `its digest holds; above ${SMALL_BYTES} bytes, the form that ${recipe} states is not examined`;
      this.findings.notRun("recipes", "artifact-too-large", detail, file);
      return;
    }
    const problem = recipe === "R2" ? textProblem(content) : parseEvidence(content).fault?.detail;
    if (problem) this.findings.fail("recipes", "wrong-recipe", `its recipe is ${recipe}, but it ${problem}`, file);
    this.recipesChecked++;
  }
}

function hasForm(recipe: Recipe | undefined): recipe is "R2" | "R4" {
  return recipe === "R2" || recipe === "R4";
}

function textProblem(bytes: Uint8Array): string | undefined {
  try {
    const text = fromUtf8(bytes);
    if (text.startsWith("\uFEFF")) return "starts with a byte-order mark";
    return text.includes("\r") ? "holds a carriage return" : undefined;
  } catch {
    return "is not valid UTF-8";
  }
}
