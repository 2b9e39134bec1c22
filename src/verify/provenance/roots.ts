import { messageOf } from "../../util/index.js";
import { VerifyError } from "../errors.js";

/** The content of a file, not its path. */
export type RootFile = string | Uint8Array;

/** What the verifier's user trusts. Nothing is trusted by default. */
export interface Roots {
  /**
   * Trust files, ours or onetrace's: the keys whose signatures show authorship. If a key is listed more than once, the
   * stricter entry counts: first one that is marked `compromised`, then one with a window.
   */
  trust?: readonly RootFile[];
  /**
   * Certificates of RFC 3161 authorities, as DER or as PEM bundles. A token's signer must be certified for
   * time-stamping alone, and its path is validated by RFC 5280 at the token's time. Unlike `openssl ts -verify`, this
   * also enforces policy constraints, and trusts a given certificate that is not a self-signed root.
   */
  tsaRoots?: readonly RootFile[];
  /** JSON objects from a block's height to its 80-byte header in hex. */
  bitcoinHeaders?: readonly RootFile[];
  /**
   * Sigstore `trusted_root.json` files: Rekor logs and their time-stamp authorities. An entry that another client
   * signed with a Fulcio certificate can be checked in Node, but not in a browser.
   */
  sigstoreRoots?: readonly RootFile[];
  /** Seconds by which a record's own time may follow its anchor. 300 by default. */
  clockTolerance?: number;
}

export const DEFAULT_CLOCK_TOLERANCE = 300;

const NO_FILES: RootFile[] = [];

/** Makes a parser for lists of root files. It caches by list, so that checking many runs parses each file once. */
export function rootParser<T>(kind: string, parse: (file: RootFile) => T[]): (files?: readonly RootFile[]) => T[] {
  const parsed = new WeakMap<readonly RootFile[], T[]>();
  return (files = NO_FILES) => {
    try {
      if (!parsed.has(files)) parsed.set(files, files.flatMap(parse));
      return parsed.get(files) as T[];
    } catch (cause) {
      throw new VerifyError("bad-root", `Not ${kind}: ${messageOf(cause)}.`, { cause });
    }
  };
}

/** A user's file as text, without its byte-order mark. */
export function rootFileText(file: RootFile): string {
  const text = typeof file === "string" ? file.replace(/^\uFEFF/, "") : new TextDecoder().decode(file);
  if (text.includes("\0")) throw new Error("it is binary or UTF-16 text. Save it as UTF-8");
  return text;
}

export function rootFileJson(file: RootFile): unknown {
  const text = rootFileText(file);
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the file, which may be a private key given by mistake.
    const place = / at position \d+/.exec(messageOf(error))?.[0] ?? "";
    throw new Error(text.trim() === "" ? "it is empty" : `it is not valid JSON${place}`);
  }
}
