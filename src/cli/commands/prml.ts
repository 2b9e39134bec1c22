import { claimText, LINKAGE_FORMAT, type PrmlClaim } from "../../format/index.js";
import {
  hashManifest,
  type Locked,
  lockManifest,
  type ManifestReport,
  type OtherTry,
  verifyManifest,
} from "../../prml/index.js";
import { counted } from "../../util/index.js";
import { defineCommand, JSON_FLAG, UsageError, valueFlag } from "../command.js";
import { paint, printResult, safeLine, table } from "../terminal.js";

const FLAGS = {
  observed: valueFlag("X", "verify: the value to judge"),
  run: valueFlag("RUN", "verify: take the value from this run of evaluate()"),
  "expected-hash": valueFlag("HEX", "verify: the published hash, in place of the lock"),
  dataset: valueFlag("FILE", "verify: a file that must have the manifest's dataset.hash"),
  json: JSON_FLAG,
} as const;

/** From section 7 of PRML's specification. */
const PRML_EXIT_CODES = { pass: 0, locked: 0, tampered: 3, fail: 10, unmet: 11 } as const;

export default defineCommand({
  summary: "Hash, lock or verify an evaluation's claim, written in PRML",
  operands: ["hash|lock|verify", "FILE..."],
  flags: FLAGS,
  notes: [
    "A manifest is YAML, or JSON if its name ends in .json. Its version is prml/0.1 or prml/0.2. Its optional " +
      "fields are notes, prior_hash, dataset.uri, producer.signature (which is not checked), metric_args, model, " +
      "code and compute_envelope. Comments, line endings and the order of keys do not change its hash. The " +
      "comparator == holds within metric_args.tolerance, or 1e-9.",
    `The result in --json, and its exit code:
  pass, locked  0   The claim holds, or the manifest holds and no value was given
  fail          10  The value does not meet the claim
  tampered      3   The manifest or the run has changed
  unmet         11  No lock, another data set, or a run that is unfinished or of another manifest`,
    `falsify, PRML's reference command, verifies these locks, and stagewire verifies falsify's. Where
falsify 0.4.0 predates the specification's errata of November 2026, stagewire:
  - hashes as specified a string that starts with --- or ..., and a key that is empty or longer
    than 122 characters;
  - reads 1e-7 and 1.0e7 in YAML as numbers (write 1.0e-7 to suit both);
  - accepts the field code, and checks amendments;
  - refuses unquoted dates, numbers such as 010, .5 and .inf, aliases, other tags, keys that are
    not strings, a list in a list, and over 100 levels;
  - refuses fields of the wrong type, a seed out of range, lone surrogates, U+FFFE, U+FFFF and
    U+10FFFF, --observed nan or inf, and locking a created_at with an offset.
Unlike falsify, stagewire also accepts a lock whose hash is in capitals.`,
  ],
  examples: [
    "stagewire prml lock claim.yaml",
    "stagewire prml verify claim.yaml --run runs/RUN_ID",
    "stagewire prml verify claim.yaml --observed 0.91",
    "stagewire prml hash claim.yaml amendment.yaml",
  ],
  async run([action, ...files], { json, ...flags }) {
    if (action === "verify") {
      const { "expected-hash": expectedHash, ...options } = flags;
      const report = await verifyManifest(files, { ...options, expectedHash });
      printResult(report, json, () => manifestView(report));
      return PRML_EXIT_CODES[report.result];
    }
    if (action !== "hash" && action !== "lock")
      throw new UsageError("Say what to do: prml hash, prml lock or prml verify.");
    const [flag] = Object.keys(flags);
    if (flag !== undefined) throw new UsageError(`--${flag} goes with prml verify.`);
    if (action === "lock" && files.length > 1) throw new UsageError("Lock one manifest at a time.");
    const result: Partial<Locked> & { hash: string } =
      action === "lock" ? await lockManifest(String(files[0])) : { hash: await hashManifest(files) };
    printResult(result, json, () => hashView(result));
    return 0;
  },
});

const WORDS = {
  pass: ["green", "PASS"],
  locked: ["green", "LOCKED"],
  fail: ["red", "FAIL"],
  tampered: ["red", "TAMPERED"],
  unmet: ["yellow", "NO VERDICT"],
} as const;

const SHOWN_TRIES = 50;

function wordFor(result: ManifestReport["result"]): string {
  return paint(WORDS[result][0], WORDS[result][1]);
}

function hashView({ hash, lock, replaced }: Partial<Locked> & { hash: string }): string {
  if (lock === undefined) return hash;
  const warning =
    replaced && `It replaces the lock ${safeLine(replaced)}. Runs of that manifest do not count for this one.\n`;
  return `Locked in ${safeLine(lock)}: ${hash}\n${warning ?? ""}Publish this hash before you run the evaluation.`;
}

function manifestView({ result, detail, claim, amends, observed, run, others }: ManifestReport): string {
  if (detail !== undefined || claim === undefined) return `${wordFor(result)}  ${safeLine(detail ?? "")}`;
  const but = run?.complete ? "" : ` but is ${paint("yellow", "incomplete")}: \`stagewire show\` says why`;
  const source = run ? `in the run ${safeLine(run.id)}, which verifies${but}` : "as typed, which nothing here shows";
  const facts = table([
    ["claim", safeLine(claimText(claim))],
    ["observed", observed === undefined ? "nothing yet. Give --run or --observed" : `${observed}, ${source}`],
    ["data set", safeLine(claim.dataset.id)],
    ["manifest", claim.hash],
    ...amends.map((hash) => ["amends", hash]),
    ...(run
      ? [["linkage", `tier ${run.tier} of the draft ${LINKAGE_FORMAT}. Not checked: anchors of the lock and the start`]]
      : []),
  ]);
  return [wordFor(result), facts, ...(others ? ["", triesText(others, claim)] : [])].join("\n");
}

function triesText(others: OtherTry[], claim: PrmlClaim): string {
  const tries = others.filter((other) => other.claim);
  const unknown = others.filter((other) => !other.claim);
  const row = ({ id, claim: its, observed, verdict, note }: OtherTry): string[] => [
    `  ${safeLine(id)}`,
    verdict ? `${wordFor(verdict)}, observed ${observed}` : `no verdict: ${safeLine(note ?? "")}`,
    its && its.hash !== claim.hash ? `under another manifest: ${safeLine(claimText(its))}` : "",
  ];
  const list = (runs: OtherTry[]): string[] => [
    table(runs.slice(0, SHOWN_TRIES).map(row)),
    ...(runs.length > SHOWN_TRIES ? [`  and ${runs.length - SHOWN_TRIES} more, which --json lists`] : []),
  ];
  return [
    ...(tries.length > 0
      ? [`The store holds ${counted(tries.length, "other run")} of this claim:`, ...list(tries)]
      : ["No other run that can be read in the store is of this claim."]),
    ...(unknown.length > 0 ? [`${counted(unknown.length, "run")} cannot be ruled out:`, ...list(unknown)] : []),
    "A try that was made elsewhere, or before the lock, would not show here.",
  ].join("\n");
}
