// Chunks and claims: lists of byte ranges (recipe R3) in texts that the record keeps.
import {
  byteSpans,
  type ChunkList,
  CLAIM_RESULTS,
  type ClaimTotals,
  claimTotals,
  digestBytes,
  halvedDigest,
  normalizeText,
  OFFSET_UNIT,
  type Span,
  type StoredChunk,
  type StoredSpan,
} from "../../format/index.js";
import type { Secrets } from "../../redact/index.js";
import { splitsCharacter } from "../../util/index.js";
import { checkList, checkText } from "../api/checks.js";
import type { Claim, LabelOptions } from "../api/options.js";
import { badArgument } from "../errors.js";
import { listSnapshot, type Snapshot, snapshot } from "../value/snapshot.js";
import type { DraftEntry } from "./part.js";
import type { CallEntries } from "./parts.js";
import { placePieces } from "./pieces.js";

interface Located extends Span {
  parent: DraftEntry;
  /** Whether the span as given began, or ended, inside a character. */
  splitsFirst: boolean;
  splitsLast: boolean;
}

export class SpanLists {
  readonly #parts: CallEntries;
  readonly #secrets: Secrets;
  readonly #parents = new Set<DraftEntry>();
  #lastParent: { text: string; part: DraftEntry } | undefined;
  readonly #chunkLists = new Map<string, { part: DraftEntry; chunks: Located[] }>();
  #claims: { part: DraftEntry; list: (Pick<Claim, "text" | "result" | "reason"> & { at?: Located })[] } | undefined;

  constructor(parts: CallEntries, secrets: Secrets) {
    this.#secrets = secrets;
    this.#parts = parts;
  }

  /** Absent where the claims are not in the record, as the totals could not be checked. */
  get claimTotals(): ClaimTotals | undefined {
    const claims = this.#claims;
    return claims && !claims.part.withheld && !claims.part.problem ? claimTotals(claims.list) : undefined;
  }

  /** Gives what must be declared, if some of the pieces are not in the text. The others are recorded all the same. */
  addChunks(
    name: string,
    text: string,
    pieces: readonly (string | Span)[],
    label: LabelOptions,
    document?: string,
  ): string | undefined {
    const places = this.#place(checkParent(text), checkList("The pieces of chunks()", pieces as (string | Span)[]));
    const located = places.filter((place) => place !== undefined);
    // A document with no chunk is kept too: it is the version that makes its earlier chunks stale.
    const source = document === undefined ? undefined : { name: document, text: this.#parentPart(text) };
    const key = JSON.stringify([name, document, source?.text.name]);
    let list = this.#chunkLists.get(key);
    if (list === undefined) {
      const chunks: Located[] = [];
      list = { chunks, part: this.#listPart("chunks", name, label, () => chunkList(chunks, source, this.#secrets)) };
      if (source) list.part.document = "true";
      this.#chunkLists.set(key, list);
    }
    for (const chunk of located) list.chunks.push(chunk);
    const parent = source?.text ?? located[0]?.parent;
    if (parent) list.part.parents?.push(parent);
    if (located.length === places.length) return undefined;
    const first = places.indexOf(undefined) + 1;
    const lost = `${places.length - located.length} of ${places.length} pieces are not in their text`;
    return `${lost}, so ${list.part.name} lacks them; the first is number ${first}`;
  }

  #place(text: string, pieces: readonly (string | Span)[]): (Located | undefined)[] {
    if (pieces.every(isSpan)) return this.#locate(text, pieces);
    if (!pieces.every((piece) => typeof piece === "string")) {
      const odd = pieces.find((piece) => typeof piece !== "string");
      throw badArgument("The pieces of chunks()", "all strings, such as each pageContent, or all { start, end }", odd);
    }
    // Both sides are normalised, since some splitters change line endings and some cut between CR and LF.
    const normal = normalizeText(text);
    const places = placePieces(normal, pieces.map(normalizeText));
    const found = places.filter((place) => place !== undefined);
    const located = this.#locate(text, found, normal).values();
    return places.map((place) => place && located.next().value);
  }

  addClaims(claims: Claim[], label: LabelOptions): void {
    const checked = checkList("The claims", claims).map((claim) => this.#checkClaim(claim));
    this.#claims ??= { list: [], part: this.#listPart("claims", "claims", label, () => this.#claimList()) };
    for (const claim of checked) {
      this.#claims.list.push(claim);
      if (claim.at) this.#claims.part.parents?.push(claim.at.parent);
    }
  }

  #listPart(role: "chunks" | "claims", name: string, label: LabelOptions, compose: () => Snapshot): DraftEntry {
    const part = this.#parts.add("output", role, name, label);
    return Object.assign(part, { compose: () => this.#parts.spoolIfFull(compose()), parents: [] });
  }

  #checkClaim({ text, result, reason, parent, start, end }: Claim): Claim & { at?: Located } {
    checkText("A claim's text", text);
    if (!CLAIM_RESULTS.includes(result))
      throw badArgument("A claim's result", `one of ${CLAIM_RESULTS.join(", ")}`, result);
    const unchecked = result === "couldn't-check";
    if (unchecked || reason !== undefined) checkText(`The reason of a claim that is ${result}`, reason);
    if (unchecked && parent === undefined) return { text, result, reason };
    return { text, result, reason, at: this.#locate(checkParent(parent), [{ start, end } as Span])[0] };
  }

  /** The spans are indices into `indexed`, which is `given` with or without normalising. */
  #locate(given: string, spans: readonly Span[], indexed = given): Located[] {
    const text = indexed.toWellFormed();
    // UTF-8 has no offset inside a character, so a span that cuts a surrogate pair takes the whole of it, and says so.
    const splits = (index: number): number => Number(splitsCharacter(text, index));
    const whole = spans.map(({ start, end }) => ({ start: start - splits(start), end: end + splits(end) }));
    const offsets = byteSpans(text, whole);
    if (spans.length === 0) return [];
    const parent = this.#parentPart(given);
    return spans.map(({ start, end }, i) => ({
      start: (offsets[i] as Span).start,
      end: (offsets[i] as Span).end,
      parent,
      splitsFirst: splitsCharacter(text, start),
      splitsLast: splitsCharacter(text, end),
    }));
  }

  #parentPart(given: string): DraftEntry {
    const text = given.toWellFormed();
    if (this.#lastParent?.text === text) return this.#lastParent.part;
    const part =
      this.#parts.argumentWith(text) ??
      this.#parts.holding(snapshot(text, { secrets: this.#secrets }).digest) ??
      this.#parts.addParent(text, this.#parents.size + 1);
    this.#parents.add(part);
    this.#lastParent = { text, part };
    return part;
  }

  #claimList(): Snapshot {
    const list = this.#claims?.list ?? [];
    const claims = list.map(({ text, result, reason, at }) => ({
      text: this.#secrets.cutText(text),
      result,
      ...(reason !== undefined && { reason: this.#secrets.cutText(reason) }),
      ...(at && { span: storedSpan(at) }),
    }));
    const derivation = "each total counts the claims of this list with that result";
    const taken = listSnapshot(
      { unit: OFFSET_UNIT, recipe: "R3", claims, totals: claimTotals(claims), derivation },
      this.#secrets,
    );
    const changed = (before: string | undefined, after?: string): boolean => before?.toWellFormed() !== after;
    if (list.some(({ text, reason }, i) => changed(text, claims[i]?.text) || changed(reason, claims[i]?.reason))) {
      taken.cuts.push({ reason: "secret" });
    }
    return taken;
  }
}

function checkParent(given: unknown): string {
  if (typeof given !== "string") throw badArgument("A span's parent", "the text that it points into", given);
  return given;
}

function isSpan(piece: unknown): piece is Span {
  return typeof piece === "object" && piece !== null && "start" in piece;
}

function chunkList(
  located: readonly Located[],
  source: { name: string; text: DraftEntry } | undefined,
  secrets: Secrets,
): Snapshot {
  const chunks = located.map((chunk, i) => {
    const stored: StoredChunk = { ...storedSpan(chunk), sequence: String(i) };
    if (source && stored.widened) stored.as_split = halvedDigest(bytesOf(chunk), chunk.splitsFirst, chunk.splitsLast);
    return stored;
  });
  const list: ChunkList = { unit: OFFSET_UNIT, recipe: "R3", chunks };
  if (!source) return listSnapshot(list, secrets);
  const document = { name: secrets.cutText(source.name), version: (source.text.snapshot as Snapshot).digest };
  const taken = listSnapshot({ ...list, document }, secrets);
  if (document.name !== source.name.toWellFormed()) taken.cuts.push({ reason: "secret" });
  return taken;
}

function bytesOf({ parent, start, end }: Located): Uint8Array {
  return (parent.snapshot as Snapshot).bytes.subarray(start, end);
}

function storedSpan(at: Located): StoredSpan {
  const span = {
    parent: (at.parent.snapshot as Snapshot).digest,
    start: String(at.start),
    end: String(at.end),
    digest: digestBytes(bytesOf(at)),
  };
  return at.splitsFirst || at.splitsLast ? { ...span, widened: "true" } : span;
}
