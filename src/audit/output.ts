import { randomUUID } from "node:crypto";
import { accessSync, constants, existsSync, lstatSync, realpathSync, renameSync, rmSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { type OnProgress, PRIVATE_MODES, removeOnExit } from "../files/index.js";
import { MANIFEST_FILE, RECORDS_FOLDER } from "../format/index.js";
import { PACK_FILE, SUMS_FILE } from "../read/index.js";
import { codeOf } from "../util/index.js";
import { AuditError } from "./errors.js";

/** Where a pack or a report is written. */
export interface OutputOptions {
  /** The file to write, outside any run or pack. Only its owner may read it. It is `FILE.*.partial` until it is whole. */
  out: string;
  /** Replace `out` if it is there. */
  force?: boolean;
  /** Called as the work goes on. The total is an estimate until the last run is listed. */
  onProgress?: OnProgress;
}

/** Throws if `out` may not be written. Call it before long work, so that the user hears at once. */
export function assertWritable({ out, force }: OutputOptions): void {
  assertOutsideEvidence(out);
  try {
    accessSync(`${dirname(resolve(out))}/`, constants.W_OK);
  } catch (cause) {
    throw unwritable(out, cause);
  }
  const taken = lstatSync(resolve(out), { throwIfNoEntry: false });
  if (taken && !taken.isFile()) throw new AuditError("output-unwritable", `"${out}" is not a file. Name a file.`);
  if (taken && !force) throw new AuditError("output-exists", `${out} exists. Name another file, or use --force.`);
}

const NO_ROOM = ["ENOSPC", "EDQUOT", "EFBIG"];

/** Writes to a temporary file and renames it, so that a failure leaves nothing and replaces nothing. */
export async function writeWhole<T>(options: OutputOptions, write: (file: FileHandle) => Promise<T>): Promise<T> {
  const { out } = options;
  // Not a hidden file: if the process is killed, the draft holds users' data and should be noticed.
  const draft = `${out}.${randomUUID().slice(0, 8)}.partial`;
  const release = removeOnExit(resolve(draft));
  const file = await open(draft, "wx", PRIVATE_MODES.file).catch((cause) => {
    release();
    throw unwritable(out, cause);
  });
  try {
    const result = await write(file).finally(() => file.close());
    assertWritable(options);
    renameSync(draft, out);
    return result;
  } catch (cause) {
    if (!NO_ROOM.includes(codeOf(cause) ?? "")) throw cause;
    const message = `There is no room for ${out} (${codeOf(cause)}). Free some, or name a file on another disk.`;
    throw new AuditError("output-unwritable", message, { cause });
  } finally {
    rmSync(draft, { force: true });
    release();
  }
}

function unwritable(out: string, cause: unknown): AuditError {
  const message = `${out} cannot be written (${codeOf(cause)}). Name a file in a folder that you can write to.`;
  return new AuditError("output-unwritable", message, { cause });
}

const EVIDENCE = [
  { kind: "run", marks: [MANIFEST_FILE, RECORDS_FOLDER] },
  { kind: "pack", marks: [PACK_FILE, SUMS_FILE] },
];

/** Inside a run or a pack, the output could pack its own draft, fail the pack as unlisted, or replace evidence. */
function assertOutsideEvidence(out: string): void {
  const parent = dirname(resolve(out));
  if (!existsSync(parent)) return;
  for (let folder = realpathSync(parent); folder !== dirname(folder); folder = dirname(folder)) {
    const kind = EVIDENCE.find(({ marks }) => marks.every((name) => existsSync(join(folder, name))))?.kind;
    if (kind === undefined) continue;
    const message = `${out} would lie inside the ${kind} ${folder}. Name a file outside it, with --out.`;
    throw new AuditError("output-unwritable", message);
  }
}
