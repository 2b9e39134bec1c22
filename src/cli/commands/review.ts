import { review } from "../../anchor/index.js";
import { defineCommand, JSON_FLAG, switchFlag } from "../command.js";
import { ACCEPT_FLAG } from "../flags.js";
import { printResult, withProgress } from "../terminal.js";
import { reviewView } from "../views/review.js";

export default defineCommand({
  summary: "Scan a run or a store for secrets and personal data before it is anchored",
  operands: ["PATH"],
  flags: {
    accept: ACCEPT_FLAG,
    all: switchFlag("Of a store, also the runs that are anchored already"),
    json: JSON_FLAG,
  },
  notes: [
    "Credentials are found by secretlint's recommended rules (secretlint-disable comments are not obeyed) and by " +
      "the recorder's own. The rule known-secret finds the values of this process's credential variables, and " +
      "late-secret a file that may hold a secret which the recorder learned too late.",
    "The rules for personal data are email (except role mailboxes such as support@), payment-card and iban (with " +
      "a valid check digit), us-ssn (with dashes) and phone (with a country code, or in the North American form).",
    "Each file is also read with compression, base64, JSON escapes and percent-encoding undone, and a streamed " +
      "answer is read joined. Review before you seal, since an erased run leaves its head in the ledger. An " +
      "acceptance is not stored.",
    "Exit codes: 0 nothing was found, or all was accepted; 1 a finding; 2 an error.",
  ],
  examples: ["stagewire review runs/RUN_ID", "stagewire review runs --accept email"],
  async run([path], { accept, all, json }) {
    const result = await withProgress("Scanned", (onProgress) => review(path as string, { accept, all, onProgress }));
    printResult(result, json, () => reviewView(result));
    return result.findings.every(({ accepted }) => accepted) ? 0 : 1;
  },
});
