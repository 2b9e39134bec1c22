// A run's sources, as `sources` prints them and as `show` ends.
import { digestHex } from "../../format/index.js";
import type { Traced } from "../../lineage/index.js";
import { counted, groupBy, paint, safeLine, table } from "../../util/index.js";
import { dim, firstLines, paragraphs } from "./parts.js";

export function sourcesText({ sources, doubts, isSettled }: Traced, full: boolean): string {
  const reasons = firstLines(doubts, 5, false, (doubt) => `  ${safeLine(doubt)}`).join("\n");
  const unsettled =
    !isSettled &&
    [
      `${paint("yellow", "NOT RUN")}: the run's sources cannot ${sources.length > 0 ? "all " : ""}be named.`,
      reasons,
      dim("If the ingests are in another store, give it with --sources."),
    ].join("\n");
  if (sources.length === 0) return unsettled || "No sources: the run used no chunk of an ingested document.";

  const shared = groupBy(sources, ({ digest }) => digest);
  const rows = sources.map(({ document, version, run, start, end, uses, stale, digest }) => [
    safeLine(document),
    digestHex(version).slice(0, 12),
    `${start}–${end}`,
    safeLine(run),
    [uses.join(", "), stale && paint("red", "STALE"), shared.get(digest)?.[1] && dim("shared")]
      .filter(Boolean)
      .join("  "),
  ]);
  const [header = "", ...lines] = table([["SOURCE", "VERSION", "BYTES", "INGEST", "USES"], ...rows]).split("\n");
  const stale = sources.filter((source) => source.stale).length;
  const notes = [
    stale > 0 &&
      `${paint("red", `${counted(stale, "stale chunk")}`)}: the document had changed before this run, but the index still served the old text.`,
    shared.size < sources.length &&
      dim("A shared chunk is in several documents, and the run may have had it from any of them."),
    sources.some((source) => source.stale === null) &&
      dim("Later ingests cannot be seen here, so a chunk may be stale."),
  ];
  return paragraphs([
    [dim(header), ...firstLines(lines, 20, full, String)].join("\n"),
    notes.filter(Boolean).join("\n"),
    unsettled,
  ]);
}
