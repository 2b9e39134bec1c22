// Sets and files: recorded as they are read, in constant memory.
import type { Spool } from "../../files/index.js";
import { merkleRoot, type SetList } from "../../format/index.js";
import type { Secrets } from "../../redact/index.js";
import type { HashedContent } from "../chain/run-files.js";
import type { OpenRun } from "../run/open-run.js";
import { ByteSink } from "../streams/byte-sink.js";
import { listSnapshot, MEDIA_TYPES, snapshot, snapshotBytes } from "../value/snapshot.js";
import { type DraftEntry, withhold } from "./part.js";
import type { CallEntries } from "./parts.js";

export function fillSet(run: OpenRun, parts: CallEntries, part: DraftEntry, values: Iterable<unknown>): void {
  const sink = new ByteSink({ openSpool: () => run.openSpool() });
  const items: SetList["items"] = [];
  const searched = run.secrets.generation;
  let cut = false;
  let placeholders = 0;
  try {
    for (const value of values) {
      const item = snapshot(value, run.encoding);
      if (part.withhold) run.withheldData.add(item);
      else if (run.withheldData.covers(item)) withhold(part, run.withheldData.reason);
      if (part.withheld) continue;
      sink.write(item.bytes);
      items.push({ bytes: String(item.bytes.length), digest: item.digest, recipe: item.recipe });
      cut ||= item.cuts.length > 0;
      placeholders += item.placeholders ?? 0;
    }
    if (part.withheld) return;
    sink.spoolUnless(parts);
    const root = merkleRoot(items.map(({ digest }) => digest));
    part.stored = {
      ...listSnapshot({ items }, run.secrets),
      cuts: cut ? [{ reason: "secret" }] : [],
      placeholders,
      searched,
    };
    part.set = {
      merkle: { root, leaves: String(items.length), odd_leaf: "promote", recipe: "R5" },
      content: sink.finish() as HashedContent,
    };
  } finally {
    if (part.set === undefined) sink.discard();
  }
}

const NOWHERE: Spool = { write() {}, read: () => 0, discard() {} };

/** A sink for the bytes of a file or a stream, which stops at the first sign of withheld data. */
export function byteSinkFor(run: OpenRun, part: DraftEntry): ByteSink {
  return new ByteSink({
    openSpool: () => (part.digestOnly ? NOWHERE : run.openSpool()),
    secrets: run.secrets,
    admits(bytes) {
      if (run.withheldData.find(bytes).length > 0) withhold(part, run.withheldData.reason);
      return !part.withheld;
    },
  });
}

export function fillFromSink(part: DraftEntry, sink: ByteSink, secrets: Secrets): void {
  const content = sink.finish(part.partial !== undefined);
  if (content === undefined) return;
  if (part.digestOnly && content.cuts.length > 0) part.problem = "it holds a secret, which no digest may cover";
  else if ("spool" in content) part.stored = { ...content, recipe: "R1", mediaType: MEDIA_TYPES.bytes };
  else {
    part.snapshot = snapshotBytes(content.bytes, "R1", secrets, []);
    part.snapshot.cuts = content.cuts;
  }
}
