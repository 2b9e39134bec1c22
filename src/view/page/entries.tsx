import type { VNode } from "preact";
import { type Entry, type Exchange, type Message, wireBytes } from "../../format/index.js";
import { AlteredError, bodyEntry, readKept } from "../../read/index.js";
import { counted } from "../../util/index.js";
import {
  entryName,
  isRecordAltered,
  jsonOrTextOf,
  type RecordInRun,
  readBody,
  readContent,
  readShown,
} from "../model/content.js";
import { formatSize, visible } from "../model/wording.js";
import { BytesViewer, type Viewed } from "./bytes.js";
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
    <Fold summary={summary} open={Number(entry.bytes) <= SMALL_BYTES && entry.role !== "parent"}>
      <BytesViewer name={entry.name} load={() => readShown(place, entry)} facts={<EntryFacts entry={entry} />} />
      <Caveats entry={entry} />
    </Fold>
  );
}

export function EntryFacts({ entry }: { entry: Entry }): VNode {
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

export function Caveats({ entry }: { entry: Entry }): VNode {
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
  /** Open, and raw, from the start. */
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
      <BytesViewer name={title.toLowerCase()} load={() => readMessage(place, message)} raw={raw} facts={facts} />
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

async function readMessage(place: RecordInRun, message: Message): Promise<Viewed> {
  const entry = bodyEntry(place.stored.record, message);
  const body = entry && (await readContent(place, entry));
  let altered = body?.altered ?? isRecordAltered(place);
  let framing: Uint8Array | undefined;
  try {
    // Framing no longer fits a body of another length.
    if (body && !altered && message.framing) framing = await readKept(place.run.reader, message.framing);
  } catch (error) {
    if (!(error instanceof AlteredError)) throw error;
    altered = true;
  }
  const decoded = await readBody(place, message).catch(() => body);
  const value = { head: message.head.trimEnd(), ...(decoded && { body: jsonOrTextOf(decoded.bytes) }) };
  return { bytes: wireBytes(message.head, body?.bytes ?? new Uint8Array(), framing), altered, value };
}
