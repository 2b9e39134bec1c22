// One stored file against what a record states of it: its digest, its length and its recipe.
import { fromUtf8 } from "../../format/bytes.js";
import { digestBytes } from "../../format/digest.js";
import { LIMITS } from "../../format/limits.js";
import type { Recipe } from "../../format/record.js";
import { ReadError, type Reader } from "../reader.js";
import { DRIFT_BYTES, explainDrift } from "./drift.js";
import type { Findings } from "./findings.js";
import { parseEvidence } from "./json.js";
import { counted } from "./wording.js";

export interface Stated {
  digest: string;
  bytes: string;
  recipe?: Recipe;
}

/** Up to this size a file is read whole. A larger one is hashed in flat memory. */
const SMALL_BYTES = 4 * 2 ** 20;

export class Files {
  /** Several entries may name one file; it is read once for each thing that they state of it. */
  private readonly sound = new Map<string, Stated>();
  /** Nor does it fail twice for one statement. */
  private readonly unsound = new Map<string, string>();
  private bytes = 0;
  private formed = 0;

  constructor(
    private readonly reader: Reader,
    private readonly required: boolean,
    private readonly findings: Findings,
  ) {}

  /** Whether `file` has the stated digest and length. */
  async check(file: string, stated: Stated): Promise<boolean> {
    const { digest, bytes, recipe } = stated;
    const known = this.sound.get(file);
    if (known?.digest === digest && known.bytes === bytes && (!hasForm(recipe) || known.recipe === recipe)) return true;
    if (this.unsound.get(file) === digest) return false;
    if (!(await this.examine(file, stated))) {
      this.unsound.set(file, digest);
      return false;
    }
    if (!known) this.bytes += Number(bytes);
    this.sound.set(file, { digest, bytes, recipe });
    return true;
  }

  private async examine(file: string, stated: Stated): Promise<boolean> {
    const { digest, bytes, recipe } = stated;
    try {
      const content = Number(bytes) <= SMALL_BYTES ? await this.reader.read(file, DRIFT_BYTES) : undefined;
      const found = content ? { digest: digestBytes(content), bytes: content.length } : await this.reader.digest(file);
      if (found.digest !== digest || String(found.bytes) !== bytes) return await this.changed(file, stated, found);
      if (hasForm(recipe)) this.checkForm(file, recipe, content);
      return true;
    } catch (error) {
      if (error instanceof ReadError && error.code === "too-large") {
        this.findings.fail("artifacts", "artifact-changed", `it is far longer than its stated ${bytes} bytes`, file);
      } else if (error instanceof ReadError && error.code === "left-out") {
        this.findings.absent(this.required, "artifacts", "artifact-not-kept", error.message, file);
      } else this.findings.unread("artifacts", error, file);
      return false;
    }
  }

  /** The bytes of a file that has passed `check`, for the check `name` of what they say. */
  async content(name: string, file: string, stated: Stated): Promise<Uint8Array | undefined> {
    if (Number(stated.bytes) > LIMITS.valueBytes) {
      return void this.findings.notRun(name, "artifact-too-large", `it has more than ${LIMITS.valueBytes} bytes`, file);
    }
    try {
      const content = await this.reader.read(file, LIMITS.valueBytes);
      if (digestBytes(content) === stated.digest) return content;
      this.findings.fail("artifacts", "artifact-changed", "it changed while it was being checked", file);
    } catch (error) {
      this.findings.unread(name, error, file);
    }
    return undefined;
  }

  /** Gives `sink` all of a file that has passed `check`, in flat memory if the reader can. */
  async feed(name: string, file: string, stated: Stated, sink: { add(piece: Uint8Array): unknown }): Promise<boolean> {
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
    const files = `${counted(this.sound.size, "file")} (${counted(this.bytes, "byte")})`;
    if (this.sound.size > 0) this.findings.passUnlessFailed("artifacts", `${files} with the stated digest and length`);
    if (this.formed === 0) return;
    this.findings.passUnlessFailed("recipes", `${counted(this.formed, "file")} in the form of R2 or R4, as stated`);
  }

  private async changed(file: string, stated: Stated, found: { digest: string; bytes: number }): Promise<false> {
    const explicable = found.digest !== stated.digest && found.bytes <= DRIFT_BYTES;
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
    this.formed++;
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
