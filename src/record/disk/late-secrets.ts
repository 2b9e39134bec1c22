import type { RunWriter } from "../../files/index.js";
import { decodeContent } from "../../format/index.js";
import type { Secrets } from "../../redact/index.js";
import type { RunFiles, WrittenFile } from "../chain/run-files.js";

const BLOCK = 2 ** 20;

/**
 * The run's files that hold a secret which it met only after they were written. They are chained, so they stay. What
 * other runs learn meanwhile, and what this one knew from its start, costs no second reading.
 */
export function lateSecrets({ writer, written, secrets }: RunFiles): string[] {
  const isLate = (file: WrittenFile): boolean =>
    file.searched < secrets.lastLearned && holdsSecret(writer, file, secrets);
  return written.filter(isLate).map(({ file }) => file);
}

function holdsSecret(writer: RunWriter, { file, coding, length }: WrittenFile, secrets: Secrets): boolean {
  // A compressed body can only be read whole.
  const step = coding === undefined ? BLOCK : length;
  try {
    const block = Buffer.allocUnsafe(Math.min(length, step + secrets.longest));
    for (let at = 0; at < length; at += step) {
      const bytes = block.subarray(0, writer.read(file, block, at));
      if (secrets.findValues(decodeContent(bytes, coding)).length > 0) return true;
    }
  } catch {
    // `stagewire review` names what it cannot read; a guess here would be a false claim.
  }
  return false;
}
