import { randomUUID } from "node:crypto";
import { lstatSync, renameSync, rmSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { resolve } from "node:path";
import { codeOf } from "../format/errors.js";
import { AuditError } from "./errors.js";

export interface OutputOptions {
  /** The file to write. */
  out: string;
  /** Replace `out` if it is there. */
  force?: boolean;
  onProgress?: (done: number, total: number) => void;
}

/** Gives the file its name only once it is whole, so a failure leaves nothing and replaces nothing. */
export async function writeWhole<T>(
  { out, force }: OutputOptions,
  write: (file: FileHandle) => Promise<T>,
): Promise<T> {
  function assertFree(): void {
    const taken = lstatSync(resolve(out), { throwIfNoEntry: false });
    if (taken && !taken.isFile()) throw new AuditError("output-unwritable", `"${out}" is not a file. Name a file.`);
    if (taken && !force) throw new AuditError("output-exists", `${out} exists. Name another file, or use --force.`);
  }
  assertFree();
  // Not hidden: what a killed process leaves holds users' data, and should be seen.
  const draft = `${out}.${randomUUID().slice(0, 8)}.partial`;
  const file = await open(draft, "wx").catch((cause) => {
    const message = `${out} cannot be written (${codeOf(cause)}). Name a file in a folder that you can write to.`;
    throw new AuditError("output-unwritable", message, { cause });
  });
  try {
    const result = await write(file).finally(() => file.close());
    assertFree();
    renameSync(draft, out);
    return result;
  } finally {
    rmSync(draft, { force: true });
  }
}
