import { readFileSync } from "node:fs";
import { codeOf, messageOf } from "../util/index.js";
import {
  type AuditPolicy,
  blockHeaders,
  DEFAULT_CLOCK_TOLERANCE,
  loadRekor,
  loadRfc3161,
  type RootFile,
  type Roots,
  readPolicy,
  trustedKeys,
} from "../verify/index.js";
import { type FlagValues, UsageError } from "./command.js";

const FILES = { type: "string", multiple: true, value: "FILE" } as const;

export const TRUST_FLAGS = {
  trust: { ...FILES, help: "A trust file: the signing keys that you accept" },
  "tsa-root": { ...FILES, help: "Certificates (PEM or DER) of RFC 3161 authorities that you accept" },
  "bitcoin-headers": { ...FILES, help: "Block headers that you accept, for OpenTimestamps" },
  "sigstore-root": { ...FILES, help: "A Sigstore trusted_root.json, for Rekor" },
  "clock-tolerance": {
    type: "string",
    value: "SECONDS",
    help: `How far a record's time may follow its anchor (default ${DEFAULT_CLOCK_TOLERANCE})`,
  },
} as const;

/** Parses each file now, so that a bad one is named even if no run has a use for it. */
export async function rootsFrom(flags: FlagValues<typeof TRUST_FLAGS>): Promise<Roots> {
  const tolerance = flags["clock-tolerance"];
  if (tolerance !== undefined && !/^\d{1,9}$/.test(tolerance)) {
    throw new UsageError(`--clock-tolerance takes a whole number of seconds, not ${JSON.stringify(tolerance)}.`);
  }
  return {
    trust: await load(flags.trust, async () => trustedKeys),
    tsaRoots: await load(flags["tsa-root"], async () => (await loadRfc3161()).tsaCertificates),
    bitcoinHeaders: await load(flags["bitcoin-headers"], async () => blockHeaders),
    sigstoreRoots: await load(flags["sigstore-root"], async () => (await loadRekor()).sigstoreRoots),
    clockTolerance: tolerance === undefined ? undefined : Number(tolerance),
  };
}

type Parser = (files: RootFile[]) => unknown;

async function load(paths: string[] | undefined, parser: () => Promise<Parser>): Promise<RootFile[] | undefined> {
  if (paths === undefined) return undefined;
  const parse = await parser();
  return paths.map((path) => {
    try {
      const file = readFileSync(path);
      parse([file]);
      return file;
    } catch (error) {
      const code = codeOf(error);
      throw new UsageError(code === "bad-root" ? `${path}: ${messageOf(error)}` : `${path} cannot be read (${code}).`);
    }
  });
}

/** `multiple` only so that a second file is refused, where it would silently replace the first. */
export const POLICY_FLAG = { type: "string", multiple: true, value: "FILE" } as const;

export async function policyFrom([path, another]: string[] = []): Promise<AuditPolicy | undefined> {
  if (another !== undefined) throw new UsageError("Give --policy once, with all your rules in one file.");
  if (path === undefined) return undefined;
  try {
    return await readPolicy(readFileSync(path));
  } catch (error) {
    const code = codeOf(error);
    throw new UsageError(code === "bad-policy" ? `${path}: ${messageOf(error)}` : `${path} cannot be read (${code}).`);
  }
}
