import type { SignResult } from "../../anchor/index.js";
import { counted, grouped } from "../../util/index.js";
import { safeLine } from "../terminal.js";

/** Of one run, or of one store's. */
export function signView(signatures: SignResult[]): string {
  const { run, key_id, file, status } = signatures[0] as SignResult;
  if (signatures.length === 1) {
    return safeLine(`${status === "added" ? "Signed" : "Already signed"} run ${run} with key ${key_id}: ${file}`);
  }
  const added = signatures.filter((signature) => signature.status === "added").length;
  const before = signatures.length > added ? ` ${grouped(signatures.length - added)} had its signature already.` : "";
  return `Signed ${counted(added, "run")} with key ${key_id}.${before}`;
}
