// All that the recorder needs of the place where a run goes. Files are only ever added, or all replaced at once.

/** Holds content that is too large for memory, until it is committed or discarded. */
export interface Spool {
  write(bytes: Uint8Array): void;
  /** What was written, from `position`, into `buffer`. Returns how many bytes were read. */
  read(buffer: Uint8Array, position: number): number;
  /** Does nothing once the spool is committed. */
  discard(): void;
}

export type FileContent = { bytes: Uint8Array } | { spool: Spool; length: number };

export interface NewFile {
  /** From the top of the run, with forward slashes. */
  name: string;
  /** Absent for a folder that must be there even if it is empty. */
  content?: FileContent;
  /** An earlier file with the same bytes, which the writer may share. */
  sameAs?: string;
}

/** Synchronous until it closes: a finished stage is on disk before its caller goes on. */
export interface RunWriter {
  /** Adds a line to the journal, which tells `recover` what the records alone cannot. A durable run flushes it, unless it is a `hint`. */
  note(line: string, hint?: boolean): void;
  openSpool(): Spool;
  /** Adds the files in order. The last appears whole, and only after the others. If this throws, none was added. */
  commit(files: readonly NewFile[]): void;
  /** Reads part of a committed file, as `Spool.read` does. */
  read(name: string, buffer: Uint8Array, position: number): number;
  /**
   * Replaces all the committed files by those that `fill` commits to the writer that it is given. Until `fill` returns,
   * `read` gives the old ones. Whenever the process is killed, `recover` finds all of the old files or all of the new.
   */
  replace(fill: (copy: RunWriter) => void): void;
  /** Frees the spools, and drops the journal if the manifest was committed. */
  close(): Promise<void> | undefined;
}
