// The reader's own files: whom they trust, and what they expect. They never come from the evidence.
import { digestBytes } from "../../format/index.js";
import { messageOf } from "../../util/index.js";
import {
  blockHeaders,
  loadRekor,
  loadRfc3161,
  readPolicy,
  trustedKeys,
  type VerifyOptions,
} from "../../verify/index.js";

/** Each throws if the file is not of its kind. */
export const TRUSTED_PARSERS = {
  trust: async (file: Uint8Array) => trustedKeys([file]),
  tsaRoots: async (file: Uint8Array) => (await loadRfc3161()).tsaCertificates([file]),
  sigstoreRoots: async (file: Uint8Array) => (await loadRekor()).sigstoreRoots([file]),
  bitcoinHeaders: async (file: Uint8Array) => blockHeaders([file]),
  policy: readPolicy,
};

export type TrustedKind = keyof typeof TRUSTED_PARSERS;

export const TRUSTED_KINDS: Record<TrustedKind, string> = {
  trust: "trust file",
  tsaRoots: "time-stamp authority's certificate",
  sigstoreRoots: "Sigstore trusted root",
  bitcoinHeaders: "list of Bitcoin block headers",
  policy: "policy",
};

export interface TrustedFile {
  kind: TrustedKind;
  name: string;
  bytes: Uint8Array;
  digest: string;
}

const MAX_BYTES = 16 * 2 ** 20;

/** What a dropped file may be, by its name. Empty for one that is more likely to be evidence. */
export function trustedKindsFor(name: string): TrustedKind[] {
  if (/\.ya?ml$/i.test(name)) return ["policy"];
  if (/\.json$/i.test(name)) return ["trust", "sigstoreRoots", "policy"];
  return /\.(pem|crt|cer|der|txt|hex)$/i.test(name) ? ["tsaRoots", "bitcoinHeaders", "policy"] : [];
}

/** Parses the file as each of `kinds` in turn. If none fits, throws with every parser's reason. */
export async function readTrusted(file: File, kinds: readonly TrustedKind[]): Promise<TrustedFile> {
  if (file.size > MAX_BYTES) throw new Error("It is larger than 16 MiB, which no trust file, root or policy is.");
  const bytes = new Uint8Array(await file.arrayBuffer());
  const refusals: string[] = [];
  for (const kind of kinds) {
    try {
      await TRUSTED_PARSERS[kind](bytes);
      return { kind, name: file.name, bytes, digest: digestBytes(bytes) };
    } catch (error) {
      refusals.push(messageOf(error));
    }
  }
  throw new Error(refusals.join(" "));
}

/** There is one policy at a time, and a file that is added again replaces itself. Files may share a name. */
export function withTrusted(files: readonly TrustedFile[], added: TrustedFile): TrustedFile[] {
  const isReplaced = ({ kind, digest }: TrustedFile): boolean =>
    kind === added.kind && (kind === "policy" || digest === added.digest);
  return [...files.filter((file) => !isReplaced(file)), added];
}

export function verifyOptionsFrom(files: readonly TrustedFile[]): VerifyOptions {
  const all = (kind: TrustedKind): Uint8Array[] => files.flatMap((file) => (file.kind === kind ? [file.bytes] : []));
  const roots = {
    trust: all("trust"),
    tsaRoots: all("tsaRoots"),
    sigstoreRoots: all("sigstoreRoots"),
    bitcoinHeaders: all("bitcoinHeaders"),
  };
  return { roots, policy: all("policy")[0] };
}
