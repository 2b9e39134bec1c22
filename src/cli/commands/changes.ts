import { listChanges, type SetupChange } from "../../catalog/index.js";
import { changesBetween } from "../../diff/index.js";
import { locateEvidence, type Store, type Unsearched } from "../../read/index.js";
import { counted, shellWord } from "../../util/index.js";
import { defineCommand } from "../command.js";
import { FILTER_FLAGS, filtersFrom } from "../filter-flags.js";
import { LISTING_FLAGS, listingPrinter } from "../listing.js";
import { paint, safeLine, table, withProgress } from "../terminal.js";

const CSV_COLUMNS = ["started", "stage", "subject", "what", "from", "to", "before", "after"] as const;
const SETTINGS_SHOWN = 3;

export default defineCommand({
  summary: "List when each stage's version, settings, code or model first changed",
  operands: ["[STORE]"],
  flags: { ...FILTER_FLAGS, ...LISTING_FLAGS },
  notes: [
    "The filters choose runs, and --stage also chooses among the changes. --json prints { changes }, oldest " +
      "first. Each has stage, subject (the instrument or the requested model), what (version, config, code or " +
      "model), from, to, before and after (the two runs), and started.",
  ],
  examples: ["stagewire changes runs", "stagewire changes runs --since 7d --stage retrieve"],
  async run([location = "runs"], flags) {
    const show = listingPrinter(flags);
    const unsearched: Unsearched[] = [];
    const options = { ...filtersFrom(flags), onUnsearched: (run: Unsearched) => unsearched.push(run) };
    const changes = await withProgress("Reading runs", (onProgress) =>
      listChanges(location, { ...options, onProgress }),
    );
    const { store } = await locateEvidence(location);
    await show({
      json: { changes, unsearched: unsearched.length === 0 ? undefined : unsearched },
      csv: () => [[...CSV_COLUMNS], ...changes.map((change) => CSV_COLUMNS.map((column) => change[column]))],
      text: () => changesTable(changes, store),
      unsearched,
    });
    return 0;
  },
});

function changesTable(changes: SetupChange[], store: Store): string {
  if (changes.length === 0) return "No changes.";
  const rows = changes.map((change) => {
    const { started, stage, subject, what, before, after } = change;
    const pair = [before, after].map((id) => shellWord(store.run(id).files.location));
    return [
      started.replace(/\.\d+Z$/, "Z"),
      subject === stage || subject === "" ? stage : `${stage} (${subject})`,
      what,
      described(change),
      `stagewire diff ${pair.join(" ")}`,
    ].map(safeLine);
  });
  const headings = ["FIRST SEEN", "STAGE", "WHAT", "CHANGE", "COMPARE"].map((heading) => paint("bold", heading));
  return `${table([headings, ...rows])}\n\n${counted(changes.length, "change")}`;
}

function described({ what, from, to }: SetupChange): string {
  if (what !== "config") return [from, to].map(withShortDigest).join(" → ");
  const settings = changesBetween("", from, to).map(({ path, before = "(none)", after = "(none)" }) =>
    `${path} ${before} → ${after}`.trim(),
  );
  return [...settings.slice(0, SETTINGS_SHOWN), ...(settings.length > SETTINGS_SHOWN ? ["…"] : [])].join(", ");
}

function withShortDigest(value: unknown): string {
  return String(value).replace(/^source-sha256:(.{12}).*/, "$1");
}
