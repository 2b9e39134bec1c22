import { readFileSync } from "node:fs";
import { codeOf, messageOf } from "../util/index.js";
import { type AuditPolicy, readPolicy } from "../verify/index.js";
import { UsageError } from "./command.js";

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
