// Gathers text into large blocks, since each call to secretlint has a fixed cost, and groups what is found by value.
import { commaSeparated, sha256Hex } from "../../util/index.js";
import { findPersonal } from "./personal.js";
import type { Reading } from "./readings.js";
import { findKnown, findSecrets, type SecretMatch } from "./secrets.js";

const BLOCK_LENGTH = 4 * 2 ** 20;
/** Goes between the texts of a block. No rule matches across it. */
const SEPARATOR = '\n"\n';

/** `file` is relative to the store's root. `within` names the encodings that were undone, such as `gzip, base64`. */
export interface FindingPlace {
  file: string;
  within?: string;
}

/** One value, wherever it occurs. */
export interface Finding {
  /** The same for the same value in any run. */
  id: string;
  kind: "secret" | "personal";
  rule: string;
  /** Enough to recognise the value by; never all of it. */
  hint: string;
  /** How many files hold it, and each of them. */
  files: number;
  places: FindingPlace[];
  accepted: boolean;
}

export interface Unscanned {
  file: string;
  reason: string;
}

/** The names given to `accept`, in lower case. Each item may be a comma-separated list. */
export function acceptedNames(accept: readonly string[] = []): Set<string> {
  return new Set(commaSeparated(accept).map((name) => name.toLowerCase()));
}

export class Scanner {
  readonly #findings = new Map<string, Omit<Finding, "files" | "accepted"> & { files: Set<string> }>();
  readonly #unscanned = new Map<string, Unscanned>();
  #block: { start: number; text: string; place: FindingPlace }[] = [];
  #length = 0;

  async scan(file: string, readings: Iterable<Reading>): Promise<void> {
    for (const reading of readings) {
      const within = reading.layers.join(", ") || undefined;
      if ("unread" in reading) this.skip(file, within ? `within ${within}: ${reading.unread}` : reading.unread);
      else await this.#add(reading.text, { file, within });
    }
  }

  /** A known secret is also looked for in the bytes as they are, since undoing escapes can alter one. */
  scanForKnown(bytes: Uint8Array, place: FindingPlace): void {
    for (const value of findKnown(bytes)) this.report({ kind: "secret", rule: "known-secret", value }, place);
  }

  skip(file: string, reason: string): void {
    this.#unscanned.set(`${file}\n${reason}`, { file, reason });
  }

  report({ kind, rule, value }: Omit<SecretMatch, "index">, place: FindingPlace, hint = hintOf(rule, value)): void {
    const id = sha256Hex(`stagewire-finding:${value}`).slice(0, 12);
    const finding = this.#findings.get(id) ?? { id, kind, rule, hint, files: new Set(), places: [] as FindingPlace[] };
    if (!finding.files.has(place.file)) finding.places.push(place);
    finding.files.add(place.file);
    this.#findings.set(id, finding);
  }

  async finish(accept: readonly string[]): Promise<{ findings: Finding[]; unscanned: Unscanned[] }> {
    await this.#flush();
    const names = acceptedNames(accept);
    const findings = [...this.#findings.values()].map((finding) => ({
      ...finding,
      files: finding.files.size,
      accepted: [finding.id, finding.rule, finding.kind, "all"].some((name) => names.has(name)),
    }));
    findings.sort((a, b) => Number(a.kind === "personal") - Number(b.kind === "personal"));
    return { findings, unscanned: [...this.#unscanned.values()] };
  }

  async #add(text: string, place: FindingPlace): Promise<void> {
    this.scanForKnown(Buffer.from(text), place);
    this.#block.push({ start: this.#length, text, place });
    this.#length += text.length + SEPARATOR.length;
    if (this.#length >= BLOCK_LENGTH) await this.#flush();
  }

  async #flush(): Promise<void> {
    const block = this.#block;
    [this.#block, this.#length] = [[], 0];
    const text = block.map((piece) => piece.text).join(SEPARATOR);
    if (text === "") return;
    let [at, covered] = [0, 0];
    for (const match of [...(await findSecrets(text)), ...findPersonal(text)].sort((a, b) => a.index - b.index)) {
      if (match.index < covered) continue;
      covered = match.index + match.value.length;
      while ((block[at + 1]?.start ?? Infinity) <= match.index) at++;
      this.report(match, block[at]?.place as FindingPlace);
    }
  }
}

function hintOf(rule: string, value: string): string {
  if (rule === "email") return `${value[0]}…${value.slice(value.indexOf("@"))}`;
  const shown = value.length >= 24 ? `${value.slice(0, 4)}…` : /^[\d+(]/.test(value) ? `…${value.slice(-2)}` : "…";
  // A copy: a slice would keep its whole block of text alive.
  return structuredClone(`${shown} (${value.length} characters)`);
}
