import { type SignAllResult, type SignResult, sign, signAll } from "../../anchor/index.js";
import { locateEvidence } from "../../read/index.js";
import type { SignOptions } from "../../record/index.js";
import { codeOf, counted, grouped, messageOf } from "../../util/index.js";
import { defineCommand, JSON_FLAG, UsageError, valueFlag } from "../command.js";
import { print, printJson, printNotice, safeLine } from "../terminal.js";

export default defineCommand({
  summary: "Verify runs, or all of a store's, and sign their chain heads",
  operands: ["RUN..."],
  flags: {
    key: valueFlag("FILE", "The private key, from `stagewire keygen` (required)"),
    signer: valueFlag("NAME", "A name to put in the signature file; it is not signed"),
    json: JSON_FLAG,
  },
  notes: [
    "Signing again with the same key changes nothing, and another key adds another signature. In a store, it " +
      "skips unclosed and erased runs, and refuses a run that has changed since it was sealed.",
    "Exit codes: 0 every closed run is signed, or there is none; 2 a run was refused, and the others were signed.",
  ],
  examples: ["stagewire sign runs/RUN_ID --key keys/2026.pem", "stagewire sign runs --key keys/2026.pem"],
  async run(runs, { key, signer, json }) {
    if (key === undefined) throw new UsageError("Name the private key with --key FILE. `stagewire keygen` makes one.");
    const { signatures, failed }: SignAllResult = { signatures: [], failed: [] };
    for (const run of runs) {
      const result = await signAt(run, { key, signer });
      for (const signature of result.signatures) signatures.push(signature);
      if (!json && result.signatures.length > 0) print(signView(result.signatures));
      else if (!json && result.failed.length === 0) print(`Nothing to sign: ${safeLine(run)} holds no closed run.`);
      for (const failure of result.failed) {
        failed.push(failure);
        printNotice(failure.reason);
      }
    }
    if (json) printJson({ signatures, failed });
    return failed.length > 0 ? 2 : 0;
  },
});

async function signAt(location: string, key: SignOptions): Promise<SignAllResult> {
  try {
    const place = await locateEvidence(location).catch(() => undefined);
    if (place && !place.run) return await signAll(location, key);
    return { signatures: [await sign(location, key)], failed: [] };
  } catch (error) {
    // One bad run must not leave the rest unsigned. A bad key or an outage would fail them all.
    if (!["no-run", "not-verified"].includes(codeOf(error) ?? "")) throw error;
    return { signatures: [], failed: [{ run: location, reason: messageOf(error) }] };
  }
}

/** `signatures` are those of one run, or of all the runs of one store. */
function signView(signatures: SignResult[]): string {
  const { run, key_id, file, status } = signatures[0] as SignResult;
  if (signatures.length === 1) {
    return safeLine(`${status === "added" ? "Signed" : "Already signed"} run ${run} with key ${key_id}: ${file}`);
  }
  const added = signatures.filter((signature) => signature.status === "added").length;
  const before = signatures.length > added ? ` ${grouped(signatures.length - added)} had its signature already.` : "";
  return `Signed ${counted(added, "run")} with key ${key_id}.${before}`;
}
