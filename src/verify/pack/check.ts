import type { VerifyOptions } from "../options.js";
import type { Reader } from "../reader.js";
import { type Report, summarize } from "../report.js";
import { PACK_FILE, RUNS_FOLDER, readStatement, SUMS_FILE } from "./statement.js";
import { checkSums } from "./sums.js";
import { withoutLitter } from "./tree.js";

/** A pack that has lost its statement is still a pack, and fails as one. */
export async function isPack(reader: Reader): Promise<boolean> {
  const names = new Set((await reader.list(""))?.map(({ name }) => name));
  return names.has(PACK_FILE) || (names.has(SUMS_FILE) && names.has(RUNS_FOLDER));
}

export async function verifyPack(reader: Reader, options: VerifyOptions = {}): Promise<Report> {
  const pack = withoutLitter(reader);
  const read = await readStatement(pack);
  if ("refusal" in read) return summarize([read.refusal], false);
  return summarize(await checkSums(pack, options), false);
}
