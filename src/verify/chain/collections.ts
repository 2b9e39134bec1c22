// Checks chunks and claims against their parents' bytes (R3), and sets against their root and content (R5).
import {
  CHUNK_LIST,
  type ChunkList,
  CLAIM_LIST,
  CLAIM_RESULTS,
  type ClaimList,
  claimTotals,
  digestBytes,
  digestHex,
  type Entry,
  faultOf,
  isCollection,
  isHalvedDigest,
  isObject,
  LIMITS,
  merkleRoot,
  parseEvidence,
  SET_LIST,
  type SetList,
  type Shape,
  type StageRecord,
  type StoredSpan,
} from "../../format/index.js";
import { counted, createSha256, groupBy, listed } from "../../util/index.js";
import type { FileCheck } from "./files.js";
import type { ExaminedRecord, Findings } from "./findings.js";

/** A record's entries by digest. `undefined` stands for one whose file has failed already. */
type Parents = Map<string, Entry | undefined>;

/** Spans may overlap, so a small file could ask for any amount of hashing. */
const MOST_SPANNED_BYTES = 16 * LIMITS.valueBytes;

export class CollectionCheck {
  private readonly counts = { spans: 0, sets: 0, claims: 0, claimLists: 0 };
  private readonly unexamined = new Set<string>();

  constructor(
    private readonly files: FileCheck,
    private readonly findings: Findings,
  ) {}

  static appliesTo({ inputs, outputs, assertions }: StageRecord): boolean {
    return outputs.some(isCollection) || inputs.some(isCollection) || assertions.claim_totals !== undefined;
  }

  /** `intact` holds the entries whose files have the stated digests. */
  async add({ record, file, ours }: ExaminedRecord, intact: ReadonlySet<Entry>): Promise<void> {
    const entries = [...record.inputs, ...record.outputs];
    const parents: Parents = new Map(entries.map((entry) => [entry.digest, undefined]));
    for (const entry of intact) parents.set(entry.digest, entry);
    const claims: ClaimList["claims"][] = [];
    for (const entry of intact) {
      if (entry.role === "chunks") await this.addChunks(entry, parents);
      if (entry.role === "set") await this.addSet(entry);
      const list = entry.role === "claims" ? await this.addClaims(entry, parents) : undefined;
      if (list) claims.push(list.claims);
    }
    const asserted = record.assertions.claim_totals;
    const hidden = [...(ours?.withheld ?? []), ...(ours?.not_recorded ?? [])].some(({ role }) => role === "claims");
    const allRead = !hidden && claims.length === entries.filter(({ role }) => role === "claims").length;
    if (allRead && (claims.length > 0 || asserted !== undefined) && !areTotalsOf(claims.flat(), asserted)) {
      this.findings.fail("claims", "claim-totals", "assertions.claim_totals is not the count of its claims", file);
    }
  }

  finish(): void {
    const { findings } = this;
    const { spans, sets, claims, claimLists } = this.counts;
    if (spans > 0)
      findings.passUnlessFailed("spans", `${counted(spans, "span")} with the digest of the parent's bytes`);
    if (sets > 0) findings.passUnlessFailed("sets", `${counted(sets, "set")} with the stated Merkle root and content`);
    if (claimLists > 0) findings.passUnlessFailed("claims", `the totals count the ${counted(claims, "claim")}`);
    if (this.unexamined.size === 0) return;
    findings.notRun("members", "unexamined-member", `members of collections with no rule: ${listed(this.unexamined)}`);
  }

  private async document<T>(name: string, entry: Entry, shape: Shape): Promise<T | undefined> {
    const file = entry.file as string;
    const content = await this.files.content(name, file, entry);
    if (!content) return undefined;
    const parsed = parseEvidence(content);
    const fault = parsed.fault ?? faultOf(shape, parsed.value, this.unexamined);
    if (!fault) return parsed.value as T;
    return void this.findings.fail(name, fault.code, parsed.fault ? `it ${fault.detail}` : fault.detail, file);
  }

  private async addChunks(entry: Entry, parents: Parents): Promise<void> {
    const list = await this.document<ChunkList>("spans", entry, CHUNK_LIST);
    if (!list) return;
    const odd = list.chunks.findIndex((chunk, i) => chunk.sequence !== String(i));
    if (odd >= 0) this.findings.fail("spans", "span-mismatch", `chunk ${odd} is out of sequence`, entry.file);
    const file = entry.file as string;
    const version = list.document?.version;
    if ((version === undefined) !== (entry.document === undefined)) {
      this.findings.fail("spans", "span-mismatch", "it and its entry disagree on whether it names a document", file);
    } else if (version !== undefined && list.chunks.some(({ parent }) => parent !== version)) {
      this.findings.fail("spans", "span-mismatch", "one of its chunks is not in its document", file);
    } else if (version !== undefined && !parents.has(version)) {
      this.findings.fail("closure", "unresolved-reference", `the document ${version} is not in the record`, file);
    }
    await this.checkSpans(list.chunks, parents, file);
  }

  private async addClaims(entry: Entry, parents: Parents): Promise<ClaimList | undefined> {
    const list = await this.document<ClaimList>("claims", entry, CLAIM_LIST);
    if (!list) return undefined;
    const file = entry.file as string;
    const bare = list.claims.findIndex(({ result, span, reason }) => !(result === "couldn't-check" ? reason : span));
    if (bare >= 0) this.findings.fail("claims", "missing-member", `claim ${bare} lacks its span or its reason`, file);
    if (!areTotalsOf(list.claims, list.totals)) {
      this.findings.fail("claims", "claim-totals", "its totals are not the count of its claims", file);
    }
    const spans = list.claims.flatMap((claim) => claim.span ?? []);
    await this.checkSpans(spans, parents, file);
    this.counts.claims += list.claims.length;
    this.counts.claimLists++;
    return list;
  }

  /** One parent is in memory at a time. */
  private async checkSpans(spans: StoredSpan[], parents: Parents, file: string): Promise<void> {
    for (const [digest, own] of groupBy(spans, ({ parent }) => parent)) {
      const parent = parents.get(digest);
      if (!parents.has(digest)) {
        this.findings.fail("closure", "unresolved-reference", `the parent ${digest} is not in the record`, file);
      } else if (!parent)
        this.findings.notRun("spans", "artifact-not-kept", `the parent ${digest} is not at hand`, file);
      const content = parent && (await this.files.content("spans", parent.file as string, parent));
      if (!content) continue;
      if (own.reduce((sum, span) => sum + Math.abs(Number(span.end) - Number(span.start)), 0) > MOST_SPANNED_BYTES) {
        const detail = `the spans of one parent cover more than ${MOST_SPANNED_BYTES} bytes in all`;
        this.findings.cannotCheck("spans", "too-large", detail, file);
        continue;
      }
      this.counts.spans += own.length;
      const wrong = own.find((span) => !holds(content, span));
      if (!wrong) continue;
      const detail = `bytes ${wrong.start}..${wrong.end} of ${parent.file} do not have the digest ${wrong.digest}`;
      this.findings.fail("spans", "span-mismatch", detail, file);
    }
  }

  private async addSet(entry: Entry): Promise<void> {
    const items = (await this.document<SetList>("sets", entry, SET_LIST))?.items;
    if (!items) return;
    const { merkle, content } = entry;
    const mismatch = (detail: string): void => this.findings.fail("sets", "set-mismatch", detail, entry.file);
    if (!merkle || !content) return mismatch("its entry lacks merkle or content");
    if (merkle.leaves !== String(items.length)) mismatch(`it has ${items.length} items, not ${merkle.leaves}`);
    else if (merkleRoot(items.map((item) => item.digest)) !== merkle.root) mismatch("its items have another root");
    this.counts.sets++;
    const check = new SetContentCheck(items);
    if (!(await this.files.check(content.file, content))) return;
    const problem = (await this.files.feed("sets", content.file, content, check)) && check.problem;
    if (problem) mismatch(`${content.file} ${problem}`);
  }
}

function holds(parent: Uint8Array, span: StoredSpan & { as_split?: string }): boolean {
  const [start, end] = [Number(span.start), Number(span.end)];
  const bytes = parent.subarray(start, end);
  if (start > end || end > parent.length || digestBytes(bytes) !== span.digest) return false;
  return span.as_split === undefined || isHalvedDigest(bytes, span.as_split);
}

function areTotalsOf(claims: ClaimList["claims"], stated: unknown): boolean {
  const totals = claimTotals(claims);
  return isObject(stated) && CLAIM_RESULTS.every((result) => stated[result] === totals[result]);
}

/** Checks, piece by piece, that a set's content file is exactly its items joined in order. */
export class SetContentCheck {
  private index = 0;
  private taken = 0;
  private state = createSha256();
  private found: string | undefined;

  constructor(private readonly items: SetList["items"]) {}

  add(piece: Uint8Array): void {
    let at = 0;
    for (let item = this.items[this.index]; item && !this.found; item = this.items[++this.index]) {
      const part = piece.subarray(at, at + Number(item.bytes) - this.taken);
      this.state.update(part);
      at += part.length;
      this.taken += part.length;
      if (this.taken < Number(item.bytes)) return;
      if (this.state.hex() !== digestHex(item.digest)) this.found = `does not hold item ${this.index}`;
      this.state = createSha256();
      this.taken = 0;
    }
    if (at < piece.length) this.found ??= "holds more than the set's items";
  }

  /** What is wrong, once all the bytes have been added. */
  get problem(): string | undefined {
    return this.found ?? (this.index < this.items.length ? `ends before item ${this.index} does` : undefined);
  }
}
