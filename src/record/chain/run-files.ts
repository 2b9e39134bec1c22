// A run's files: each content once, and committed together with the record that lists it.

import { type FileContent, type NewFile, noteAbandoned, type RunWriter } from "../../files/index.js";
import { ARTIFACTS_FOLDER, digestHex, KEPT_FOLDER, type Kept, LIMITS, type Recipe } from "../../format/index.js";
import { Secrets } from "../../redact/index.js";
import { overLimit } from "../errors.js";
import { RunDigests } from "./digests.js";
import type { OpenFileNote } from "./open-file.js";

export type HashedContent = FileContent & { digest: string; searched?: number; coding?: string };

export function lengthOf(content: FileContent): number {
  return "bytes" in content ? content.bytes.length : content.length;
}

export interface WrittenFile {
  file: string;
  /** The secrets' generation when its bytes were last searched. */
  searched: number;
  /** Its content coding, if it is a compressed body. */
  coding?: string;
  digest?: string;
  length: number;
}

/** Names an entry of the record `stem`, or with the side "wire" all of its exchanges. The run's own have no stem. */
export function exemption(stem: string, side: string, name = ""): string {
  return `${stem}/${side}/${name}`;
}

export class RunFiles {
  readonly writer: RunWriter;
  readonly secrets: Secrets;
  readonly bodyDigests = new RunDigests();
  readonly written: WrittenFile[] = [];
  /** What a label keeps even if it holds withheld data, as `exemption` spells it. */
  readonly exemptions = new Set<string>();
  readonly #fileByDigest = new Map<string, string>();
  /** The files of the record that is being made. */
  #pending: (NewFile & { content?: Partial<HashedContent> })[] = [];
  #bytes = 0;
  #oldestSearch = Infinity;
  #unsearchedHead: string | undefined;

  constructor(writer: RunWriter, secrets = new Secrets()) {
    this.secrets = secrets;
    this.writer = writer;
  }

  /** Adds a line to the journal, for `recover`. A failure is ignored: the next record will fail too, and that is reported. */
  note(note: OpenFileNote): void {
    try {
      if (note.abandoned) noteAbandoned(this.writer);
      else this.writer.note(JSON.stringify(note), note.open !== undefined);
    } catch {}
  }

  /** If the process dies before the run has searched its files for a new secret, `recover` must declare them. */
  noteIfUnsearched(head: string): void {
    if (this.#oldestSearch >= this.secrets.lastLearned || head === this.#unsearchedHead) return;
    this.#unsearchedHead = head;
    this.note({ unsearched: head });
  }

  /** Adds bytes that are not an output, unless the run has them already. */
  keep(content: HashedContent, recipe: Recipe): Kept {
    const { digest } = content;
    const file = this.#fileByDigest.get(digest) ?? this.#add(`${KEPT_FOLDER}/${digestHex(digest)}`, content);
    return { bytes: String(lengthOf(content)), digest, file, recipe };
  }

  /** Adds an output under its own name, as every verifier expects. */
  addArtifact(stem: string, name: string, content: HashedContent): string {
    return this.#add(`${ARTIFACTS_FOLDER}/${stem}/${name}`, content);
  }

  addArtifactFolder(stem: string): void {
    this.#pending.push({ name: `${ARTIFACTS_FOLDER}/${stem}` });
  }

  /** Writes what was added, and then this file, which lists it. */
  commit(name: string, bytes: Uint8Array): void {
    const files = this.#pending.concat({ name, content: { bytes } });
    const { generation } = this.secrets;
    const written: WrittenFile[] = [];
    for (const { name: file, content, sameAs } of files) {
      if (content === undefined || sameAs) continue;
      const { searched = generation, coding, digest } = content;
      written.push({ file, searched, coding, digest, length: lengthOf(content) });
    }
    const total = written.reduce((sum, { length }) => sum + length, this.#bytes);
    if (total > LIMITS.bytesInRun)
      throw overLimit(`a run holds at most ${LIMITS.bytesInRun} bytes; split the work over runs`);
    this.writer.commit(files);
    for (const each of written) {
      this.written.push(each);
      this.#oldestSearch = Math.min(this.#oldestSearch, each.searched);
    }
    this.#bytes = total;
    this.#pending = [];
  }

  /** Forgets the files of a record that could not be written. */
  rollBack(): void {
    for (const { content, sameAs } of this.#pending.splice(0))
      if (!sameAs) this.#fileByDigest.delete(content?.digest ?? "");
  }

  /** Also frees what an open run needs, since timers and sockets made in the run can keep it alive long after. */
  close(): Promise<void> | undefined {
    this.#fileByDigest.clear();
    this.exemptions.clear();
    this.bodyDigests.clear();
    this.written.length = 0;
    return this.writer.close();
  }

  #add(name: string, content: HashedContent): string {
    const sameAs = this.#fileByDigest.get(content.digest);
    this.#pending.push({ name, content, sameAs });
    if (sameAs === undefined) this.#fileByDigest.set(content.digest, name);
    return name;
  }
}
