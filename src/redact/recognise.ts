// Finds the secrets that can be recognised by their form or their name. The recorder and `review` share it.

import { namedSecrets } from "./named.js";
import { shapedSecrets } from "./shapes.js";
import { asBuffer, latin1, type Recognised } from "./spans.js";
import { unescaped } from "./spellings.js";
import { vaultSecrets } from "./vaults.js";
import { windowSpans } from "./windows.js";

/** No shorter text can hold a secret with its name, as `pwd=a1b2c3` does. */
const MIN_LENGTH = 10;
/** An encoded `:`, `=` or line feed: the sign of a URL or JSON that is itself the value of a parameter. */
const ENCODED_SIGNS = ["%3A", "%3a", "%3D", "%3d", "%0A", "%0a"];
/** Node keeps a longer string outside the heap, where some 80 MiB of them pile up before any is freed. */
const MAX_STRING_BYTES = 1_000_000;
/** Twice the longest list of credentials that is read. A longer value is recognised by its beginning. */
const OVERLAP_BYTES = 128 * 2 ** 10;

export function recognise(text: string): Recognised[] {
  if (text.length < MIN_LENGTH) return [];
  const found = scan(text).concat(vaultSecrets(text));
  if (!holdsEncoded(text)) return found;
  const plain = unescaped(text);
  return found.concat(
    scan(plain.text).map((secret) => ({ ...secret, ...plain.place(secret), cuts: secret.cuts?.map(plain.place) })),
  );
}

/** As `recognise`, with byte offsets. A large buffer becomes one string only if some window of it shows a secret. */
export function recogniseBytes(bytes: Uint8Array): Recognised[] {
  return bytes.length <= MAX_STRING_BYTES || anyWindowShowsSecret(asBuffer(bytes)) ? recognise(latin1(bytes)) : [];
}

function anyWindowShowsSecret(bytes: Buffer): boolean {
  const encoded = holdsEncoded(bytes);
  for (const { start, end } of windowSpans(bytes.length, MAX_STRING_BYTES, OVERLAP_BYTES)) {
    const text = bytes.toString("latin1", start, end);
    if (scan(text).length > 0 || (encoded && scan(unescaped(text).text).length > 0)) return true;
  }
  return false;
}

function holdsEncoded(written: string | Buffer): boolean {
  return written.includes("%") && ENCODED_SIGNS.some((sign) => written.includes(sign));
}

function scan(text: string): Recognised[] {
  return shapedSecrets(text).concat(namedSecrets(text));
}
