import type { RunWriter } from "../../files/index.js";
import { decodeContent } from "../../format/index.js";
import { readWindows, type Secrets } from "../../redact/index.js";
import type { RunFiles, WrittenFile } from "../chain/run-files.js";

/**
 * The files that hold a secret which the run learned only after writing them. They are hash-chained, so they cannot be
 * changed. A file is read again only if this run itself has learned a secret since.
 */
export function lateSecrets({ writer, written, secrets }: RunFiles): string[] {
  const isLate = (file: WrittenFile): boolean =>
    file.searched < secrets.lastLearned && holdsSecret(writer, file, secrets);
  return written.filter(isLate).map(({ file }) => file);
}

function holdsSecret(writer: RunWriter, { file, coding, length }: WrittenFile, secrets: Secrets): boolean {
  const source = { read: (buffer: Uint8Array, position: number) => writer.read(file, buffer, position) };
  try {
    // A compressed body can only be decoded whole, so it gets one window of its own length.
    for (const window of readWindows(source, length, coding === undefined ? undefined : length)) {
      if (secrets.findValues(decodeContent(window, coding)).length > 0) return true;
    }
  } catch {
    // `stagewire review` names what it cannot read; a guess here would be a false claim.
  }
  return false;
}
