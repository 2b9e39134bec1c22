// Requests that carry what another run withholds, as when a batcher joins the inputs of several runs.

import type { FinalExchange, FinalMessage } from "../../capture/index.js";
import { asBuffer, unquoted } from "../../redact/index.js";
import { type Sender, withheldTexts } from "../withheld-elsewhere.js";
import { contentCoding, readableBody } from "./body.js";
import type { CallContents } from "./contents.js";

const WINDOW = 2 ** 22;
/** Enough for the longest spelling of a withheld text. */
const OVERLAP = 2 ** 16;

/** The stage's run withholds those texts too from here on, so its record says so, as it does of its own. */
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
    for (const bytes of piecesOf(request)) {
      if (bytes === undefined) run.withheldData.addForeign();
      else for (const text of texts.find(bytes, sender)) if (!isOwn(text)) run.withheldData.addForeign(text);
    }
  }
}

/** `undefined` for a body that cannot be searched here. */
function* piecesOf(request: FinalMessage): Generator<Buffer | undefined> {
  const { head, body, decoded } = request;
  yield Buffer.from(head, "latin1");
  if (body === undefined) return;
  if ("bytes" in body || (!decoded && contentCoding(request))) {
    const bytes = readableBody(request);
    yield bytes && asBuffer(bytes);
    return;
  }
  const window = Buffer.allocUnsafe(WINDOW + OVERLAP);
  for (let at = 0; at < body.length; at += WINDOW) yield window.subarray(0, body.spool.read(window, at));
}
