import type { Finding, Review } from "../../anchor/index.js";
import { counted, groupBy } from "../../util/index.js";
import { paint, safeLine } from "../terminal.js";

const MAX_FINDINGS = 50;
const MAX_PLACES = 5;

export function reviewView({ runs, files, bytes, findings, unscanned, alreadyAnchored }: Review): string {
  const open = findings.filter(({ accepted }) => !accepted);
  const byRule = groupBy(
    findings.filter(({ accepted }) => accepted),
    ({ rule }) => rule,
  );
  const kinds = [...byRule].map(([rule, all]) => `${rule}: ${all.length}`).join(", ");
  const accepted = kinds && `, and ${findings.length - open.length} accepted (${kinds})`;
  const scanned = `${counted(runs, "run")} (${counted(files, "file")}, ${counted(bytes, "byte")})`;
  return [
    ...open.slice(0, MAX_FINDINGS).flatMap(findingLines),
    ...(open.length > MAX_FINDINGS ? [`… and ${open.length - MAX_FINDINGS} more; --json lists them all`] : []),
    ...[...groupBy(unscanned, ({ reason }) => reason)].flatMap(([reason, files]) => [
      `${paint("yellow", "NOT SCANNED")}  ${safeLine(reason)}`,
      ...placeLines(files.map(({ file }) => file).slice(0, 3), files.length),
    ]),
    ...(alreadyAnchored ? [`Passed over ${counted(alreadyAnchored, "anchored run")}; --all scans every run.`] : []),
    `Reviewed ${scanned}: ${open.length === 0 ? "no findings" : counted(open.length, "finding")}${accepted}.`,
  ].join("\n");
}

function findingLines({ id, kind, rule, hint, files, places }: Finding): string[] {
  const named = places.slice(0, MAX_PLACES).map(({ file, within }) => (within ? `${file} (within ${within})` : file));
  return [`${paint("red", kind.toUpperCase())}  ${id}  ${rule}: ${safeLine(hint)}`, ...placeLines(named, files)];
}

function placeLines(shown: string[], total: number): string[] {
  const rest = total > shown.length ? [`and ${counted(total - shown.length, "more file")}`] : [];
  return [...shown, ...rest].map((line) => `    ${safeLine(line)}`);
}
