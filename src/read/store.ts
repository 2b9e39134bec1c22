// `Store` lists runs and opens one. Whether a run is a folder, an archive or part of a pack is settled in `Store.run`.

import {
  ArchiveCache,
  type Directory,
  type FolderEntry,
  idOfArchive,
  type KeyAccess,
  Keyring,
  type LocalCopy,
  mapBounded,
  numberedFiles,
  type OnProgress,
  type Reader,
  type RunDirectory,
  readOnly,
  runDirectory,
  subdirectory,
  withEncryptedCatalog,
  within,
} from "../files/index.js";
import { ANCHORS_FOLDER, isRunName, LEDGER_FOLDER, SIGNATURES_FOLDER } from "../format/index.js";
import { Ledger } from "../ledger/index.js";
import { compareCodePoints } from "../util/index.js";
import type { Filters } from "./filters.js";
import { type Candidate, candidatesOf, compareRuns, type FoundRun, findRun } from "./list.js";
import { CITED_FOLDER, type PackStatement, RUNS_FOLDER } from "./pack.js";
import { type FolderKind, kindOf } from "./run.js";
import { parseSideFile, problemOf, readSideFiles, type SideFile } from "./side-files.js";

/** What a store holds, where it is not an ordinary folder of runs. */
interface StoreLayout {
  /** The folder is a pack, with its runs in `runs/` and `cited/`. */
  pack?: PackStatement;
  /** A run with no folder around it, as at the top of a zip. It is the store's only run. */
  lone?: { id: string; files: Directory };
  /** It holds only some of the files of some of a store's runs, as a report does. */
  excerpt?: boolean;
  /** In place of the identity and the keys of the present task. */
  access?: KeyAccess;
  /** Keeps the keys that are read from a bucket. */
  copy?: LocalCopy;
}

/** Runs and their ledger: in a folder, a bucket, a zip or a pack. It caches what it reads, so open one for each task. */
export class Store {
  /** The files as they are stored. A packed run is one file here. */
  readonly files: Directory;
  readonly ledger: Ledger;
  readonly keyring: Keyring;
  readonly pack: PackStatement | undefined;
  /** Whether it is known to hold only some runs of a store, and perhaps only some of their files. */
  readonly isExcerpt: boolean;
  readonly #lone: StoreLayout["lone"];
  readonly #openedWith: [Directory, StoreLayout];
  readonly #cited: Set<string>;
  readonly #archives = new ArchiveCache();

  constructor(files: Directory, layout: StoreLayout = {}) {
    const { pack, lone, excerpt = false, access, copy } = layout;
    this.#openedWith = [files, layout];
    this.keyring = new Keyring(files, access, copy);
    this.files = withEncryptedCatalog(files, this.keyring);
    this.ledger = new Ledger(files);
    this.pack = pack;
    this.isExcerpt = excerpt || pack !== undefined || lone !== undefined;
    this.#lone = lone;
    this.#cited = new Set(pack?.cited.map(({ id }) => id));
  }

  get location(): string {
    return this.files.location;
  }

  /** The same store with nothing cached, to see what other processes have done since. */
  reopen(): Store {
    return new Store(...this.#openedWith);
  }

  /** The same store, to read only. What it has read from a bucket once, it reads again from `copy`. */
  through(copy: LocalCopy): Store {
    const [files, { lone, ...layout }] = this.#openedWith;
    return new Store(copy.of(files), { ...layout, copy, lone: lone && { ...lone, files: copy.of(lone.files) } });
  }

  /** Reads nothing yet, so the run need not exist: ask its `kind()`. */
  run(id: string): RunHandle {
    if (id === this.#lone?.id) return new RunHandle(id, this.#lone.files, this);
    const folder = this.pack ? subdirectory(this.files, this.#cited.has(id) ? CITED_FOLDER : RUNS_FOLDER) : this.files;
    return new RunHandle(id, runDirectory(folder, id, this.#archives, this.keyring), this);
  }

  /**
   * The runs that pass the filters, oldest first, judged by their own files. Those that the ledger names and that are
   * gone count too. For a large store, `findRuns` in catalog/ gives the same answer without opening every run.
   */
  async runs(filters: Filters = {}, only?: string[], onProgress?: OnProgress): Promise<FoundRun[]> {
    const judge = (candidate: Candidate): Promise<FoundRun[]> => findRun(this.run(candidate.id), candidate, filters);
    const { entries } = await this.ledger.scan();
    const found = await mapBounded(candidatesOf(await this.#names(), entries, only), judge, onProgress);
    return found.flat().sort((a, b) => compareRuns(a.listed, b.listed));
  }

  /** The ids of the folders and archives that may be runs, in code point order. */
  async ids(): Promise<string[]> {
    return [...(await this.#names())].filter(isRunName).sort(compareCodePoints);
  }

  async #names(): Promise<Set<string>> {
    const names = new Set<string>();
    await this.eachName((name) => names.add(name));
    return names;
  }

  /** Visits each folder's name and each archive's id, in no order and perhaps twice. It builds no list on a disk. */
  async eachName(visit: (name: string) => unknown): Promise<void> {
    function visitEntry({ name, folder }: FolderEntry): void {
      const id = folder ? name : idOfArchive(name.endsWith(".tar.open") ? name.slice(0, -".open".length) : name);
      if (id !== undefined) visit(id);
    }
    if (this.#lone) visit(this.#lone.id);
    else if (this.files.eachEntry) this.files.eachEntry(visitEntry);
    else {
      for (const folder of this.pack ? [RUNS_FOLDER, CITED_FOLDER] : [""]) {
        (await this.files.list(folder))?.forEach(visitEntry);
      }
    }
  }
}

/** One run: its files, and the signatures, anchors and proof that vouch for it. Nothing here is verified. */
export class RunHandle<Holder extends Store | undefined = Store> {
  constructor(
    /** Its name in the store. Anyone can rename a folder, so its records may give another id. */
    readonly id: string,
    readonly files: RunDirectory,
    /** Where its ledger and the runs that it cites are looked for. */
    readonly store: Holder,
  ) {}

  kind(): Promise<FolderKind | undefined> {
    return kindOf(this.files);
  }

  signatures(): Promise<SideFile[]> {
    return readSideFiles(this.files, SIGNATURES_FOLDER);
  }

  /** The files of `anchors/`, and among them the `proof()` of a packed run. */
  async anchors(): Promise<SideFile[]> {
    const proof = await this.proof().catch(problemOf);
    if (proof && "problem" in proof) return [{ path: ANCHORS_FOLDER, ...proof }];
    const stored = await readSideFiles(this.files, ANCHORS_FOLDER);
    return proof ? stored.toSpliced(proof.number - 1, 0, { path: proof.path, ...parseSideFile(proof.bytes) }) : stored;
  }

  /**
   * The inclusion proof of a sealed packed run, derived from the ledger. A run in a folder has its proof in `anchors/`
   * instead. `path` is where a copy of the run should hold it: the first free number, so that none is skipped.
   */
  async proof(): Promise<{ number: number; path: string; bytes: Uint8Array } | undefined> {
    const bytes = (await this.files.isPacked?.()) && (await this.store?.ledger.prove(this.id));
    if (!bytes) return undefined;
    const taken = new Set((await numberedFiles(this.files, ANCHORS_FOLDER)).map(({ number }) => number));
    let number = 1;
    while (taken.has(number)) number++;
    return { number, path: `${ANCHORS_FOLDER}/${number}.json`, bytes };
  }
}

/** A run that may have no store around it. */
export type AnyRun = RunHandle<Store | undefined>;

/** The run whose files these are. Without a store, its citations and its place in a ledger are not looked at. */
export function runIn(files: Reader, store?: Store): AnyRun {
  return new RunHandle("run", readOnly(files, "The run"), store);
}

/** Whether this folder has a ledger, or else holds a run and is not a run itself. */
export async function isStore(files: Reader): Promise<boolean> {
  if ((await files.list(LEDGER_FOLDER)) !== undefined) return true;
  if ((await kindOf(files)) !== undefined) return false;
  const entries = (await files.list("")) ?? [];
  if (entries.some(({ name, folder }) => !folder && idOfArchive(name))) return true;
  for (const { name } of entries.filter(({ name, folder }) => folder && isRunName(name))) {
    const kind = await kindOf(within(files, name));
    if (kind !== undefined && kind !== "unreadable") return true;
  }
  return false;
}

/** A store whose runs were all pushed and removed is empty, but for folders of its own such as `_keys`. */
export async function isStoreOrEmpty(files: Reader): Promise<boolean> {
  return (await isStore(files)) || ((await files.list(""))?.every(({ name }) => /^[_.]/.test(name)) ?? false);
}
