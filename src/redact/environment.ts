import { looksRandom } from "./looks.js";
import { isCredential, isDescriptive, mayNameCredential, secretParts } from "./names.js";
import { recognise } from "./recognise.js";

const OF_INTEREST = /key|token|secret|pass|pwd|auth|credential|cookie|jwt|url|uri|dsn|proxy|conn/i;

/** By name, the last value and its secrets. Each run reads the environment, and it seldom changes. */
const lastRead = new Map<string, { value: string; secrets: string[] }>();

/** The secrets of this process's credential variables. */
export function environmentSecrets(): string[] {
  return Object.keys(process.env).flatMap((name) => {
    if (!OF_INTEREST.test(name)) return [];
    const value = process.env[name] ?? "";
    if (lastRead.get(name)?.value !== value) lastRead.set(name, { value, secrets: secretsOf(name, value.trim()) });
    return lastRead.get(name)?.secrets ?? [];
  });
}

function secretsOf(name: string, value: string): string[] {
  // A URL, a connection string or JSON with a password in it.
  const inside = recognise(value).flatMap(({ guesses = [] }) => guesses);
  return name !== "PWD" && isCredentialVariable(name, value) ? [...secretParts(value), ...inside] : inside;
}

function isCredentialVariable(name: string, value: string): boolean {
  if (mayNameCredential(name)) return isCredential(name, value, "environment");
  // `OPENAI_API_KEY_TEAM_A` is a key, but `KMS_KEY_ID` and `PASSWORD_POLICY` are none.
  const words = name.split("_");
  const stems = words.map((_, count) => words.slice(0, count + 1).join("_"));
  return !isDescriptive(name) && looksRandom(value) && stems.some((stem) => isCredential(stem, value, "environment"));
}
