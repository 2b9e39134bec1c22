// Requests that carry what another run withholds, as when a batcher joins the inputs of several runs.

import type { FinalExchange, FinalMessage } from "../../capture/index.js";
import { asBuffer, readWindows, type Sender, unquoted, withheldTexts } from "../../redact/index.js";
import { contentCoding, readableBody } from "./body.js";
import type { CallContents } from "./contents.js";

/** Adds each such text to what the stage's own run withholds, so that the request is withheld and declared. */
export function withholdShared(
  { run, parts, definition }: CallContents,
  finals: readonly FinalExchange[],
  sender: Sender,
): void {
  const texts = withheldTexts();
  if (texts.isEmpty || definition.wire.withhold === false) return;
  // What the stage was given itself is this run's own text, whoever else withholds the same.
  const inputs = parts.all.flatMap(({ side, snapshot }) =>
    side === "input" && snapshot ? [asBuffer(snapshot.bytes)] : [],
  );
  const isOwn = (text: string): boolean =>
    inputs.some((bytes) => bytes.includes(text) || bytes.includes(unquoted(text)));
  for (const { request } of finals) {
    for (const bytes of windowsOf(request)) {
      if (bytes === undefined) run.withheldData.addForeign();
      else for (const text of texts.find(bytes, sender)) if (!isOwn(text)) run.withheldData.addForeign(text);
    }
  }
}

/** The head and the body. Yields `undefined` for a body that cannot be searched here. */
function* windowsOf(request: FinalMessage): Generator<Buffer | undefined> {
  const { head, body, decoded } = request;
  yield Buffer.from(head, "latin1");
  if (body === undefined) return;
  if ("bytes" in body || (!decoded && contentCoding(request))) {
    const bytes = readableBody(request);
    yield bytes && asBuffer(bytes);
    return;
  }
  yield* readWindows(body.spool, body.length);
}
