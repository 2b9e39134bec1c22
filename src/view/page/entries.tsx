import type { VNode } from "preact";
import type { Entry } from "../../format/index.js";
import { counted } from "../../util/index.js";
import { nameOf, type Place, readShown } from "../model/content.js";
import { size, visible } from "../model/wording.js";
import { Viewer } from "./bytes.js";
import { Fold } from "./fold.js";
import { useLoaded, usePaged } from "./hooks.js";
import { Digest, Facts, Mark, Origin } from "./marks.js";

/** Values up to this size are open from the start. */
const SMALL_BYTES = 600;

export function Entries({ place, entries }: { place: Place; entries: Entry[] }): VNode {
  const [shown, more] = usePaged(entries, 12);
  return (
    <>
      {shown.map((entry) => (
        <EntryFold key={entry.name} place={place} entry={entry} />
      ))}
      {more}
    </>
  );
}

function EntryFold({ place, entry }: { place: Place; entry: Entry }): VNode {
  const isAltered = useLoaded(async () => (await readShown(place, entry)).altered, [entry]).value;
  const summary = (
    <>
      <b>
        <bdi>{visible(entry.role === "parent" ? "A text that is cited" : nameOf(entry))}</bdi>
      </b>{" "}
      <Origin trust={entry.trust_class} /> <small>· {size(Number(entry.bytes))}</small>{" "}
      {entry.partial !== undefined && <Mark tone="caution">Partial</Mark>}{" "}
      {isAltered && <Mark tone="fail">Altered</Mark>}
    </>
  );
  return (
    <Fold summary={summary} open={Number(entry.bytes) <= SMALL_BYTES && entry.role !== "parent"}>
      <Viewer name={entry.name} load={() => readShown(place, entry)} facts={<EntryFacts entry={entry} />} />
      <Caveats entry={entry} />
    </Fold>
  );
}

export function EntryFacts({ entry }: { entry: Entry }): VNode {
  return (
    <Facts
      facts={[
        ["File", entry.file],
        ["Digest", <Digest key="digest" of={entry.digest} />],
        ["Type", [entry.media_type, entry.recipe && `recipe ${entry.recipe}`].filter(Boolean).join(", ")],
        ["Merkle root", entry.merkle && <Digest of={entry.merkle.root} />],
        ["Normalised", entry.normalised && "Line endings or a byte-order mark were changed before storing"],
      ]}
    />
  );
}

export function Caveats({ entry }: { entry: Entry }): VNode {
  return (
    <Facts
      facts={[
        ["Partial", entry.partial],
        ["Cut", entry.cuts && `${counted(entry.cuts.length, "secret")} overwritten with *`],
        ["Not recorded", entry.placeholders && `${counted(Number(entry.placeholders), "part")} of this value`],
      ]}
    />
  );
}
