// No digest covers the manifest, so all that it says is checked against the records.
import {
  type AnyManifest,
  type ChainLink,
  canonicalText,
  type Gap,
  MANIFEST_FILE,
  nodeName,
} from "../../format/index.js";
import { quoted } from "../../util/index.js";
import type { ChainCheck, ExaminedRecord, Findings } from "./findings.js";

export function checkManifestEntry(
  link: ChainLink,
  { record: { stage }, node, file }: ExaminedRecord,
  findings: Findings,
): void {
  if (link.index === stage.index && link.stage === stage.name && link.instance === stage.instance) return;
  const listedAs = `${quoted(nodeName({ name: link.stage, instance: link.instance }))} at index ${quoted(link.index)}`;
  const detail = `the manifest lists it as ${listedAs}, but it is ${quoted(node)} at index ${quoted(stage.index)}`;
  findings.fail("manifest", "manifest-mismatch", detail, file);
}

/** In a stagewire run, the manifest's other members can be derived from the records too, so they are compared. */
export function manifestCheck(manifest: AnyManifest, findings: Findings): ChainCheck {
  const gaps: Gap[] = [];
  let last: ExaminedRecord | undefined;
  const differs = (detail: string): void => findings.fail("manifest", "manifest-mismatch", detail, MANIFEST_FILE);
  return {
    add(examined) {
      for (const gap of examined.record.emission.gaps) gaps.push(gap);
      last = examined;
    },
    finish() {
      if (!last?.ours) {
        if (manifest.stagewire && !last?.record.stagewire) differs("it has a stagewire member, and the records do not");
        return;
      }
      const { record, ours } = last;
      const sameVersion = manifest.format === record.format.replace("/", "-chain/");
      if (!sameVersion) differs(`its format is ${quoted(manifest.format)}, over records in ${quoted(record.format)}`);
      if (manifest.stagewire?.version !== ours.version) differs("its stagewire.version is not that of the records");
      if (manifest.stagewire?.recovered !== ours.recovered) differs("it and the last record differ on recovery");
      if (manifest.anchor.state !== record.anchor.state) differs("its anchor state is not that of the records");
      if (manifest.outputs_kept !== "all") differs('its outputs_kept is not "all", though the records keep them');
      if (manifest.edges === undefined) differs("it has no edges member");
      if (!sameGaps(manifest.gaps ?? [], gaps)) differs("its gaps are not those that the records declare");
    },
  };
}

function sameGaps(a: Gap[], b: Gap[]): boolean {
  try {
    return canonicalText(a) === canonicalText(b);
  } catch {
    return false; // A gap holds a number or a lone surrogate, which stagewire never writes.
  }
}
