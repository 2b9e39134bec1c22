// Finds the secrets that a text gives away by itself. The recorder and `review` share it.

import { nameMarks } from "./name-marks.js";
import { NamedValues } from "./named.js";
import type { Recognised } from "./recognised.js";
import { shapedSecrets } from "./shapes.js";
import { asBuffer, latin1 } from "./spans.js";
import { unescaped } from "./spellings.js";
import { vaultSecrets } from "./vaults.js";

/** The shortest that holds a secret, as `pwd=a1b2c3` does. */
const MIN_LENGTH = 10;
/** A URL or JSON may itself be the value of a parameter. These show that it is. */
const ENCODED_SIGNS = ["%3A", "%3a", "%3D", "%3d", "%0A", "%0a"];
/** Node keeps a longer string outside the heap, where some 80 MiB of them pile up before any is freed. */
const PIECE_BYTES = 1_000_000;
/** Twice as far as a list of credentials is read. A longer value shows by its beginning. */
const PIECE_OVERLAP = 128 * 2 ** 10;

export function recognise(text: string): Recognised[] {
  if (text.length < MIN_LENGTH) return [];
  const found = scan(text).concat(vaultSecrets(text));
  if (!holdsEncoded(text)) return found;
  const plain = unescaped(text);
  return found.concat(
    scan(plain.text).map((secret) => ({ ...secret, ...plain.place(secret), cuts: secret.cuts?.map(plain.place) })),
  );
}

/** Its spans are offsets. Many bytes become one string only if a piece of them shows a secret. */
export function recogniseBytes(bytes: Uint8Array): Recognised[] {
  return bytes.length <= PIECE_BYTES || anyPieceShowsSecret(asBuffer(bytes)) ? recognise(latin1(bytes)) : [];
}

function anyPieceShowsSecret(bytes: Buffer): boolean {
  const encoded = holdsEncoded(bytes);
  for (let at = 0; at + PIECE_OVERLAP < bytes.length; at += PIECE_BYTES - PIECE_OVERLAP) {
    const piece = bytes.toString("latin1", at, at + PIECE_BYTES);
    if (scan(piece).length > 0 || (encoded && scan(unescaped(piece).text).length > 0)) return true;
  }
  return false;
}

function holdsEncoded(written: string | Buffer): boolean {
  return written.includes("%") && ENCODED_SIGNS.some((sign) => written.includes(sign));
}

function scan(text: string): Recognised[] {
  const found = shapedSecrets(text);
  const values = new NamedValues(text);
  for (const mark of nameMarks(text)) for (const secret of values.read(mark)) found.push(secret);
  return found;
}
