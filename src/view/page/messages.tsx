// An exchange's request and response, as they crossed the wire.
import type { VNode } from "preact";
import { type Exchange, type Message, wireBytes } from "../../format/index.js";
import { AlteredError, bodyEntry, readKept } from "../../read/index.js";
import { counted } from "../../util/index.js";
import { fromBytes, isRecordAltered, type Place, readBody, readContent } from "../model/content.js";
import { size, visible } from "../model/wording.js";
import { type Viewed, Viewer } from "./bytes.js";
import { Caveats, EntryFacts } from "./entries.js";
import { Fold } from "./fold.js";
import { Facts, Origin } from "./marks.js";

interface Props {
  place: Place;
  /** Open, and raw, from the start. */
  raw?: boolean;
}

export function Messages({ exchange, ...props }: Props & { exchange: Exchange }): VNode {
  return (
    <>
      <MessageFold {...props} title="Request" message={exchange.request} />
      {exchange.response && <MessageFold {...props} title="Response" message={exchange.response} />}
    </>
  );
}

function MessageFold({ place, raw, title, message }: Props & { title: string; message: Message }): VNode {
  const entry = bodyEntry(place.stored.record, message);
  const summary = (
    <>
      <b>{title}</b> {entry && <Origin trust={entry.trust_class} />}{" "}
      <small>· {entry ? size(Number(entry.bytes)) : visible(`body ${message.no_body}`)}</small>
    </>
  );
  const facts = entry && <EntryFacts entry={entry} />;
  return (
    <Fold summary={summary} open={raw}>
      <Viewer name={title.toLowerCase()} load={() => readMessage(place, message)} raw={raw} facts={facts} />
      <Facts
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

async function readMessage(place: Place, message: Message): Promise<Viewed> {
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
  const value = { head: message.head.trimEnd(), ...(decoded && { body: fromBytes(decoded.bytes) }) };
  return { bytes: wireBytes(message.head, body?.bytes ?? new Uint8Array(), framing), altered, value };
}
