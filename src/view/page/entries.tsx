import type { VNode } from "preact";
import { type Entry, type Exchange, isDriverStage, type Message, readableBlocks } from "../../format/index.js";
import { bodyEntry, codingOf } from "../../read/index.js";
import { counted } from "../../util/index.js";
import { entryName, type RecordInRun, readMessage, readShown } from "../model/content.js";
import { formatSize, visible } from "../model/wording.js";
import { BytesViewer } from "./bytes.js";
import { Blocks } from "./driver-call.js";
import { useLoaded, usePaged } from "./hooks.js";
import { Digest, FactList, Fold, Mark, TrustLabel } from "./marks.js";

/** Values up to this size are open from the start. */
const SMALL_BYTES = 600;

export function EntryList({ place, entries }: { place: RecordInRun; entries: Entry[] }): VNode {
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

function EntryFold({ place, entry }: { place: RecordInRun; entry: Entry }): VNode {
  const isAltered = useLoaded(async () => (await readShown(place, entry)).altered, [entry]).value;
  const { name: stage } = place.stored.record.stage;
  function layOut(value: unknown): VNode | undefined {
    const blocks = isDriverStage(stage) ? readableBlocks(stage, entryName(entry), value) : undefined;
    return blocks && <Blocks blocks={blocks} />;
  }
  const isOpen = isDriverStage(stage)
    ? entry.role !== "items"
    : Number(entry.bytes) <= SMALL_BYTES && entry.role !== "parent";
  const summary = (
    <>
      <b>
        <bdi>{visible(entry.role === "parent" ? "A text that is cited" : entryName(entry))}</bdi>
      </b>{" "}
      <TrustLabel trust={entry.trust_class} /> <small>· {formatSize(Number(entry.bytes))}</small>{" "}
      {entry.partial !== undefined && <Mark tone="caution">Partial</Mark>}{" "}
      {isAltered && <Mark tone="fail">Altered</Mark>}
    </>
  );
  return (
    <Fold summary={summary} open={isOpen}>
      <BytesViewer
        name={entry.name}
        load={() => readShown(place, entry)}
        facts={<EntryFacts entry={entry} />}
        layOut={layOut}
      />
      <Caveats entry={entry} />
    </Fold>
  );
}

function EntryFacts({ entry }: { entry: Entry }): VNode {
  return (
    <FactList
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

function Caveats({ entry }: { entry: Entry }): VNode {
  return (
    <FactList
      facts={[
        ["Partial", entry.partial],
        ["Cut", entry.cuts && `${counted(entry.cuts.length, "secret")} overwritten with *`],
        ["Not recorded", entry.placeholders && `${counted(Number(entry.placeholders), "part")} of this value`],
      ]}
    />
  );
}

interface MessagesProps {
  place: RecordInRun;
  /** Whether each message starts unfolded, showing its raw bytes unless they are compressed. */
  raw?: boolean;
}

export function Messages({ exchange, ...props }: MessagesProps & { exchange: Exchange }): VNode {
  return (
    <>
      <MessageFold {...props} title="Request" message={exchange.request} />
      {exchange.response && <MessageFold {...props} title="Response" message={exchange.response} />}
    </>
  );
}

function MessageFold({ place, raw, title, message }: MessagesProps & { title: string; message: Message }): VNode {
  const entry = bodyEntry(place.stored.record, message);
  const summary = (
    <>
      <b>{title}</b> {entry && <TrustLabel trust={entry.trust_class} />}{" "}
      <small>· {entry ? formatSize(Number(entry.bytes)) : visible(`body ${message.no_body}`)}</small>
    </>
  );
  const facts = entry && <EntryFacts entry={entry} />;
  return (
    <Fold summary={summary} open={raw}>
      <BytesViewer
        name={title.toLowerCase()}
        load={() => readMessage(place, message)}
        raw={raw && !codingOf(message)}
        facts={facts}
      />
      <FactList
        facts={[
          ["Head", message.head_form !== "wire" && "Decoded fields, not the bytes on the wire"],
          ["Cut from head", message.head_cuts && `${counted(message.head_cuts.length, "value")} overwritten with *`],
          ["Body", entry && message.body_exact !== "true" && "Not exactly what the socket carried"],
          ["Inexact", message.inexact],
          ["Trailers", message.trailers],
        ]}
      />
      {entry && <Caveats entry={entry} />}
    </Fold>
  );
}
