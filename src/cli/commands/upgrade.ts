import { type UpgradeOutcome, upgrade } from "../../anchor/index.js";
import { defineCommand, JSON_FLAG, listFlag } from "../command.js";
import { TIMEOUT_FLAG, timeoutFrom } from "../flags.js";
import { printResult, safeLine, withProgress } from "../terminal.js";
import { rootsFrom, TRUST_FLAGS } from "../trust-flags.js";

export default defineCommand({
  summary: "Finish the pending OpenTimestamps proofs of a run or a store",
  operands: ["PATH"],
  flags: {
    calendar: listFlag("URL", "A calendar that may be asked"),
    "bitcoin-headers": TRUST_FLAGS["bitcoin-headers"],
    timeout: TIMEOUT_FLAG,
    json: JSON_FLAG,
  },
  notes: [
    "A pending proof names its calendar, which may differ from the pool that you submitted to. That calendar is " +
      "asked only if --calendar names it.",
    "The headers file is a JSON object from a block's height to its 80-byte header in hex, such as " +
      '{"358391":"0200…"}. Your own node prints a header with `bitcoin-cli getblockheader HASH false`, and the hash ' +
      "with `bitcoin-cli getblockhash HEIGHT`.",
    "Exit codes: 0 each proof is finished or still pending; 2 a calendar failed or was not named, or a header is " +
      "missing.",
  ],
  examples: ['stagewire upgrade runs --calendar "$CALENDAR_URL" --bitcoin-headers headers.json'],
  async run([path], { calendar: calendars = [], timeout, json, ...trust }) {
    const { bitcoinHeaders } = await rootsFrom(trust);
    const options = { calendars, bitcoinHeaders, timeout: timeoutFrom(timeout) };
    const result = await withProgress("Read", (onProgress) => upgrade(path as string, { ...options, onProgress }));
    printResult(result, json, () => upgradeView(result.proofs));
    return result.proofs.every(({ status }) => status === "added" || status === "pending") ? 0 : 2;
  },
});

function upgradeView(proofs: UpgradeOutcome[]): string {
  if (proofs.length === 0) return "No OpenTimestamps proof is pending.";
  return proofs.map((proof) => safeLine(`${proof.pending}: ${outcomeText(proof)}`)).join("\n");
}

function outcomeText(proof: UpgradeOutcome): string {
  switch (proof.status) {
    case "added":
      return `now in Bitcoin block ${proof.block}; wrote ${proof.file}`;
    case "needs-header":
      return `in Bitcoin block ${proof.block}; to store the proof, give that block's header with --bitcoin-headers`;
    case "pending":
      return `still pending at ${proof.calendar}`;
    case "calendar-not-named":
      return `not asked; to allow it, add --calendar ${proof.calendar}`;
    case "failed":
      return `FAILED at ${proof.calendar}: ${proof.error}`;
  }
}
