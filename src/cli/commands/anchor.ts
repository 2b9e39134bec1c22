import { type AnchorOutcome, type AnchorResult, anchor, FindingsError } from "../../anchor/index.js";
import { defineCommand, JSON_FLAG, listFlag, switchFlag, UsageError, valueFlag } from "../command.js";
import { ACCEPT_FLAG, TIMEOUT_FLAG, timeoutFrom } from "../flags.js";
import { paint, print, printJson, printResult, safeLine, table, withProgress } from "../terminal.js";
import { reviewView } from "../views/review.js";

export default defineCommand({
  summary: "Publish a run's head, or a store's newest batch, so that its time can be proved",
  operands: ["PATH"],
  flags: {
    tsa: valueFlag("URL", "An RFC 3161 time-stamp authority"),
    calendar: listFlag("URL", "An OpenTimestamps calendar"),
    rekor: valueFlag("URL", "A Rekor v1 log"),
    "rekor-v2": valueFlag("URL", "A Rekor v2 log; needs --tsa for the time"),
    git: valueFlag("URL", "A git repository to push a commit to; a path will do"),
    "git-branch": valueFlag("NAME", "Its branch (default stagewire-anchors)"),
    "git-tag": switchFlag("Push an annotated tag instead"),
    accept: { ...ACCEPT_FLAG, help: `${ACCEPT_FLAG.help}. \`unverified\` lets through a sealed run that fails` },
    again: switchFlag("Call each service even if such an anchor is there"),
    timeout: TIMEOUT_FLAG,
    json: JSON_FLAG,
  },
  notes: [
    "It first verifies and reviews the runs that the services have not seen, and sends nothing if one fails. It " +
      "skips a service whose anchor is already there, and a token from any authority counts for --tsa. If one " +
      "service fails, the others are still asked.",
    "Calls honour HTTPS_PROXY, HTTP_PROXY and NO_PROXY, and follow no redirect. A user and password in a URL are " +
      "sent as basic authentication, and are not stored. A calendar gets a salted digest, and must be https:// " +
      "unless it is on loopback. A git commit has the line `Stagewire-Head: sha256:…`, and a tag is named " +
      "stagewire/HEX.",
    "A Rekor proof is a Sigstore bundle. To check it without stagewire, decode the anchor's proof, take its " +
      "source.public_key and the head's 32 raw bytes, and run `cosign verify-blob --bundle bundle.json --key key.pub " +
      "--trusted-root trusted_root.json head.bin`. Add --use-signed-timestamps for v2.",
    "Exit codes: 0 every anchor is there; 1 a finding, or a run that does not verify; 2 a service failed, or " +
      "another error.",
  ],
  examples: [
    'stagewire anchor runs/RUN_ID --tsa "$TSA_URL"',
    'stagewire seal runs ; stagewire anchor runs --tsa "$TSA_URL" --accept personal,unverified',
  ],
  async run([path], flags) {
    const { tsa, calendar: calendars, rekor, "rekor-v2": rekorV2, accept, again, json } = flags;
    const { git: remote, "git-branch": branch, "git-tag": tag } = flags;
    if (remote === undefined && (branch ?? tag)) throw new UsageError("Name the repository with --git URL.");
    const git = remote === undefined ? undefined : { remote, branch, tag };
    const options = { tsa, calendars, rekor, rekorV2, git, accept, again, timeout: timeoutFrom(flags.timeout) };
    try {
      const result = await withProgress("Scanned", (onProgress) => anchor(path as string, { ...options, onProgress }));
      printResult(result, json, () => anchorView(result));
      return result.anchors.some(({ status }) => status === "failed") ? 2 : result.unverified ? 1 : 0;
    } catch (error) {
      if (!(error instanceof FindingsError)) throw error;
      if (json) printJson({ review: error.review, anchors: [] });
      else print(refusalView(error));
      return 1;
    }
  },
});

function anchorView({ head, run, batch, review, unverified = [], anchors }: AnchorResult): string {
  const pending = anchors.some(({ method, status }) => method === "opentimestamps" && status === "added");
  return [
    ...(review ? [reviewView(review)] : []),
    ...unverified.map(({ reason }) => `${paint("red", "NOT VERIFIED")}  ${safeLine(reason)}`),
    run === undefined ? `Batch ${batch}, digest ${head}` : `Run ${safeLine(run)}, head ${head}`,
    table(anchors.map(outcomeRow)),
    ...(pending ? ["An OpenTimestamps proof takes some hours to reach a block. Then run `stagewire upgrade`."] : []),
  ].join("\n");
}

function refusalView({ review, message }: FindingsError): string {
  return `${reviewView(review)}\n${message}`;
}

function outcomeRow(outcome: AnchorOutcome): string[] {
  const [status, detail] =
    outcome.status === "failed" ? [paint("red", "FAILED"), outcome.error] : [outcome.status, outcome.file];
  return [`  ${status}`, outcome.method, safeLine(outcome.service), safeLine(detail)];
}
