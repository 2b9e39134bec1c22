// Turns a closed archive into an age payload, and writes its header apart as the run's key.
import { existsSync, mkdirSync, readFileSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { codeOf } from "../../util/index.js";
import { ageHeader, noteIn } from "../age/header.js";
import { KEY_SUFFIX, KEYS_FOLDER, KEYS_NOTE_FILE, keysNote } from "../age/names.js";
import { NONCE_BYTES, PayloadEncrypter } from "../age/payload.js";
import { flushFolder, withOpenFile } from "../disk.js";
import { modesIn } from "../modes.js";
import { ARCHIVE_SUFFIX } from "./names.js";

/** How a run is to be encrypted when it closes. */
export interface Encryption {
  to: string[];
  /** An absolute path. Absent for the store's own folder of keys. */
  keys?: string;
}

const NOTE_START = '{"encrypt":';

export function keyFileOf(dir: string, { keys }: Encryption): string {
  return join(keys ?? join(dirname(dir), KEYS_FOLDER), basename(dir) + KEY_SUFFIX);
}

/** The line of the journal from which `encryptionNoted` learns it, should the process die. */
export function encryptionNote(encrypt: Encryption): string {
  return JSON.stringify({ encrypt });
}

/** How the open run `dir` is to be encrypted, if it is. */
export function encryptionNoted(dir: string): Encryption | undefined {
  try {
    const lines = readFileSync(dir + ARCHIVE_SUFFIX.journal, "utf8").split("\n");
    const note = lines.find((line) => line.startsWith(NOTE_START));
    return note && JSON.parse(note).encrypt;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Whether any run of this store was to be encrypted. It stays known after a loss of power. */
export function hasEncryptedRuns(store: string): boolean {
  return [KEYS_FOLDER, KEYS_NOTE_FILE].some((name) => existsSync(join(store, name)));
}

/** Makes the folder for the run's key. If that lies outside the store, the store says so. */
export function prepareKeys(dir: string, encryption: Encryption): void {
  const [store, keys] = [dirname(dir), dirname(keyFileOf(dir, encryption))];
  const { folder, file } = modesIn(store);
  const note = join(store, KEYS_NOTE_FILE);
  const [lacksKeys, lacksNote] = [!existsSync(keys), keys !== join(store, KEYS_FOLDER) && !existsSync(note)];
  if (lacksKeys) mkdirSync(keys, { recursive: true, mode: modesIn(dirname(keys)).folder & folder });
  if (lacksNote) {
    mkdirSync(store, { recursive: true, mode: folder });
    writeFileSync(note, keysNote(keys), { mode: file, flush: true });
  }
  if (lacksKeys || lacksNote) flushFolder(store);
}

/** Removes the key that an unfinished attempt wrote for its draft. Any other key is another run's. */
export function dropKeyOfDraft(dir: string, encryption: Encryption): void {
  const [file, draft] = [keyFileOf(dir, encryption), dir + ARCHIVE_SUFFIX.draft];
  if (!existsSync(file) || !existsSync(draft)) return;
  const [header, nonce] = [readFileSync(file), Buffer.alloc(NONCE_BYTES)];
  withOpenFile(draft, "r", (descriptor) => readSync(descriptor, nonce));
  if (header.length === 0 || noteIn(header)?.nonce === nonce.toString("hex")) unlinkSync(file);
}

/** Writes the run's payload as its draft, and then its key. */
export class ArchiveEncrypter {
  readonly #payload = new PayloadEncrypter();

  constructor(
    private readonly dir: string,
    private readonly encryption: Encryption,
    private readonly durable: boolean,
  ) {}

  /** For a small run, which is then encrypted even if the process exits at once. */
  writeNow(compressed: Uint8Array): void {
    writeFileSync(
      this.dir + ARCHIVE_SUFFIX.draft,
      this.#payload.encrypt(compressed, true),
      this.#optionsIn(dirname(this.dir)),
    );
    this.#writeKey();
  }

  /** For a run of any size, in flat memory. */
  async writeStreaming(compressed: AsyncIterable<Uint8Array>): Promise<void> {
    const payload = this.#payload;
    async function* encrypted(): AsyncIterable<Uint8Array> {
      for await (const piece of compressed) yield payload.encrypt(piece, false);
      yield payload.encrypt(new Uint8Array(), true);
    }
    await writeFile(this.dir + ARCHIVE_SUFFIX.draft, encrypted(), this.#optionsIn(dirname(this.dir)));
    this.#writeKey();
  }

  #optionsIn(folder: string): { flush: boolean; mode: number } {
    return { flush: this.durable, mode: modesIn(folder).file };
  }

  /** Never replaces a key: stores may share a folder of keys, and two runs an id. */
  #writeKey(): void {
    const file = keyFileOf(this.dir, this.encryption);
    const header = ageHeader(this.#payload.fileKey, this.encryption.to, this.#payload.nonce.toString("hex"));
    writeFileSync(file, header, { flag: "wx", ...this.#optionsIn(dirname(file)) });
    if (this.durable) flushFolder(dirname(file));
  }
}
