// Chunks and claims: lists of byte ranges (recipe R3) in texts that the record keeps.
import {
  byteSpans,
  CLAIM_RESULTS,
  type ClaimTotals,
  claimTotals,
  digestBytes,
  OFFSET_UNIT,
  type Span,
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

interface Located extends Span {
  parent: DraftEntry;
  widened: boolean;
}

export class SpanLists {
  readonly #parts: CallEntries;
  readonly #secrets: Secrets;
  readonly #parents = new Map<string, DraftEntry>();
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

  addChunks(name: string, parent: string, spans: Span[], label: LabelOptions): void {
    const located = this.#locate(parent, checkList("The spans of chunks()", spans));
    let list = this.#chunkLists.get(name);
    if (list === undefined) {
      const chunks: Located[] = [];
      list = { chunks, part: this.#listPart("chunks", name, label, () => chunkList(chunks, this.#secrets)) };
      this.#chunkLists.set(name, list);
    }
    for (const chunk of located) list.chunks.push(chunk);
    if (located[0]) list.part.parents?.push(located[0].parent);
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
    return Object.assign(this.#parts.add("output", role, name, label), { compose, parents: [] });
  }

  #checkClaim({ text, result, reason, parent, start, end }: Claim): Claim & { at?: Located } {
    checkText("A claim's text", text);
    if (!CLAIM_RESULTS.includes(result))
      throw badArgument("A claim's result", `one of ${CLAIM_RESULTS.join(", ")}`, result);
    const unchecked = result === "couldn't-check";
    if (unchecked || reason !== undefined) checkText(`The reason of a claim that is ${result}`, reason);
    if (unchecked && parent === undefined) return { text, result, reason };
    return { text, result, reason, at: this.#locate(parent, [{ start, end } as Span])[0] };
  }

  #locate(given: unknown, spans: readonly Span[]): Located[] {
    if (typeof given !== "string") throw badArgument("A span's parent", "the text that it points into", given);
    const text = given.toWellFormed();
    // UTF-8 has no offset inside a character, so a span that cuts a surrogate pair takes the whole of it, and says so.
    const splits = (index: number): number => Number(splitsCharacter(text, index));
    const whole = spans.map(({ start, end }) => ({ start: start - splits(start), end: end + splits(end) }));
    const offsets = byteSpans(text, whole);
    if (spans.length === 0) return [];
    const parent = this.#parentPart(text);
    return spans.map(({ start, end }, i) => ({
      ...(offsets[i] as Span),
      parent,
      widened: splits(start) + splits(end) > 0,
    }));
  }

  #parentPart(text: string): DraftEntry {
    let part = this.#parents.get(text);
    if (part === undefined) {
      part =
        this.#parts.holding(snapshot(text, { secrets: this.#secrets }).digest) ??
        this.#parts.addParent(text, this.#parents.size + 1);
      this.#parents.set(text, part);
    }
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

function chunkList(chunks: readonly Located[], secrets: Secrets): Snapshot {
  const listed = chunks.map((chunk, i) => ({ ...storedSpan(chunk), sequence: String(i) }));
  return listSnapshot({ unit: OFFSET_UNIT, recipe: "R3", chunks: listed }, secrets);
}

function storedSpan({ parent, start, end, widened }: Located): StoredSpan {
  const { bytes, digest } = parent.snapshot as Snapshot;
  const span = {
    parent: digest,
    start: String(start),
    end: String(end),
    digest: digestBytes(bytes.subarray(start, end)),
  };
  return widened ? { ...span, widened: "true" } : span;
}
