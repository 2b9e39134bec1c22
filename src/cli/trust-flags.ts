import { readFileSync } from "node:fs";
import { codeOf, commaSeparated, messageOf } from "../util/index.js";
import {
  type AuditPolicy,
  type CheckOptions,
  checkRequirements,
  DEFAULT_CLOCK_TOLERANCE,
  REQUIREMENTS,
  type Requirement,
  type RootFile,
  type Roots,
  readPolicy,
  withPolicyRead,
} from "../verify/index.js";
import { TRUSTED_PARSERS, type TrustedKind } from "../view/index.js";
import { type FlagValues, listFlag, UsageError, valueFlag } from "./command.js";
import { SOURCES_FLAG } from "./flags.js";

export const TRUST_FLAGS = {
  trust: listFlag("FILE", "A trust file: the signing keys that you accept"),
  "tsa-root": listFlag("FILE", "Certificates (PEM or DER) of RFC 3161 authorities that you accept"),
  "bitcoin-headers": listFlag("FILE", "Block headers that you accept, for OpenTimestamps"),
  "sigstore-root": listFlag("FILE", "A Sigstore trusted_root.json, for Rekor"),
  "clock-tolerance": valueFlag(
    "SECONDS",
    `How far a record's time may follow its anchor (default ${DEFAULT_CLOCK_TOLERANCE})`,
  ),
} as const;

/** Parses each file now, so that a bad one is named even if no run has a use for it. */
export async function rootsFrom(flags: FlagValues<typeof TRUST_FLAGS>): Promise<Roots> {
  const tolerance = flags["clock-tolerance"];
  if (tolerance !== undefined && !/^\d{1,9}$/.test(tolerance)) {
    throw new UsageError(`--clock-tolerance takes a whole number of seconds, not ${JSON.stringify(tolerance)}.`);
  }
  return {
    trust: await load(flags.trust, "trust"),
    tsaRoots: await load(flags["tsa-root"], "tsaRoots"),
    bitcoinHeaders: await load(flags["bitcoin-headers"], "bitcoinHeaders"),
    sigstoreRoots: await load(flags["sigstore-root"], "sigstoreRoots"),
    clockTolerance: tolerance === undefined ? undefined : Number(tolerance),
  };
}

async function load(paths: string[] | undefined, kind: TrustedKind): Promise<RootFile[] | undefined> {
  if (paths === undefined) return undefined;
  const files: RootFile[] = [];
  for (const path of paths) files.push(await readTrustedFile(path, kind));
  return files;
}

async function readTrustedFile(path: string, kind: TrustedKind): Promise<Uint8Array> {
  try {
    const file = readFileSync(path);
    await TRUSTED_PARSERS[kind](file);
    return file;
  } catch (error) {
    const code = codeOf(error);
    const isMalformed = code === "bad-root" || code === "bad-policy";
    throw new UsageError(isMalformed ? `${path}: ${messageOf(error)}` : `${path} cannot be read (${code}).`);
  }
}

/** Declared as `multiple` so that a second --policy can be refused, instead of silently replacing the first. */
export const POLICY_FLAG = { type: "string", multiple: true, value: "FILE" } as const;

export async function policyFrom([path, another]: string[] = []): Promise<AuditPolicy | undefined> {
  if (another !== undefined) throw new UsageError("Give --policy once, with all your rules in one file.");
  return path === undefined ? undefined : readPolicy(await readTrustedFile(path, "policy"));
}

/** What a check may be asked for, and whom it trusts. */
export const CHECK_FLAGS = {
  require: listFlag("LIST", `Fail if any of these is missing: ${REQUIREMENTS.join(",")}`),
  policy: { ...POLICY_FLAG, help: "Your own rules, in YAML or JSON: models, stages, retention and more" },
  sources: SOURCES_FLAG,
  ...TRUST_FLAGS,
} as const;

/** All but `sources`, which is a store and so is opened for each check. */
export async function checkOptionsFrom(flags: FlagValues<typeof CHECK_FLAGS>): Promise<CheckOptions> {
  const names = flags.require && commaSeparated(flags.require).map((name) => name.toLowerCase());
  checkRequirements(names);
  return withPolicyRead({
    require: names as Requirement[] | undefined,
    roots: await rootsFrom(flags),
    policy: await policyFrom(flags.policy),
  });
}
