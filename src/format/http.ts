// HTTP exchanges as a record holds them, and how to read their messages.

import { concatBytes, toLatin1 } from "../util/index.js";
import type { BooleanText, Cut, Decimal, Kept } from "./kept.js";

/** One request and its response. Each redirect hop and each retry is its own exchange. */
export interface Exchange {
  transport: "undici" | "node:http" | "node:http2";
  method: string;
  /** Absolute, with the same cuts as the request's head. */
  url: string;
  /** The server, if `url` names another: the origin of an HTTP/2 session, or `unix:` and a socket's path. */
  peer?: string;
  /** The origin that was dialled in place of the server: a proxy, or wherever a custom connector went. */
  via?: string;
  /** It carried a tracer's batch, so neither body was kept. */
  telemetry?: "true";
  started: string;
  /** Absent if the exchange was still open when its record was written. */
  ended?: string;
  status?: Decimal;
  /** How the transfer ended, whatever the stage made of it. `failed` means that no response began. */
  state: "complete" | "partial" | "failed";
  /** Why it is not complete. */
  reason?: string;
  request: Message;
  response?: Message;
}

export interface Message {
  /** One character for each byte, up to and including the blank line. Interim (1xx) heads come first. */
  head: string;
  /**
   * `wire`: as the socket carried it. `decoded-fields`: not wire bytes, but one `name: value` line for each field,
   * with the pseudo-fields of HTTP/2 and no start line.
   */
  head_form: "wire" | "decoded-fields";
  head_cuts?: Cut[];
  /** The name of the input (request) or output (response) with the body: de-chunked, still compressed. */
  body?: string;
  /** Why `body` is absent. */
  no_body?: "empty" | "withheld" | "not-recorded";
  /** A secret had to be cut from a compressed body, so it is stored without its content coding. */
  decoded?: "true";
  /** For a chunked message: the bytes after the head without the chunks' data, so size lines and trailers. */
  framing?: Kept & { cuts?: Cut[] };
  /** Trailers that came as decoded fields, in the form of `head`. */
  trailers?: string;
  trailer_cuts?: Cut[];
  /** Why not all of the body could be searched for secrets. */
  unsearched?: string;
  /** Whether the body's bytes are all that the socket carried, with no cut. */
  body_exact: BooleanText;
  /** Why head, framing and body do not add up to the socket's bytes, apart from declared cuts. */
  inexact?: string;
}

export type Field = [name: string, value: string];

export interface Head {
  /** Absent for decoded fields. */
  startLine?: string;
  fields: Field[];
}

/** The final head of a message, past any interim responses. */
export function parseHead({ head, head_form }: Pick<Message, "head" | "head_form">): Head {
  const lines = (head.split(/\r?\n\r?\n/).findLast((block) => block !== "") ?? "").split(/\r?\n/);
  const startLine = head_form === "wire" ? lines.shift() : undefined;
  const fields: Field[] = [];
  for (const line of lines) {
    const colon = line.indexOf(":", 1);
    if (colon >= 0) fields.push([line.slice(0, colon), line.slice(colon + 1).trim()]);
  }
  return { startLine, fields };
}

/** A header's value, with repeated fields joined by commas. `name` must be in lower case. */
export function fieldValue(head: Head, name: string): string | undefined {
  let joined: string | undefined;
  for (const field of head.fields) {
    if (field[0].length !== name.length || field[0].toLowerCase() !== name) continue;
    joined = joined === undefined ? field[1] : `${joined}, ${field[1]}`;
  }
  return joined;
}

/** Values that servers put in an encoding header, though they compress nothing. */
const NO_CODING = new Set(["", "identity", "chunked", "aws-chunked", "none", "binary", "utf-8", "utf8"]);

/** The codings that a header names, in the order in which they were applied. */
export function contentCodings(header = ""): string[] {
  return header
    .toLowerCase()
    .split(/[\s,]+/)
    .filter((coding) => !NO_CODING.has(coding));
}

/** The message as the socket carried it: the head, then the body laid back into its chunk framing. */
export function wireBytes(head: string, body: Uint8Array, framing: Uint8Array = new Uint8Array()): Uint8Array {
  const { frame, rest } = framer(framing);
  return concatBytes([toLatin1(head), ...frame(body), rest()]);
}

/** Streams a body back into its chunk framing, for a body that does not fit in memory. */
export async function* reframe(
  body: AsyncIterable<Uint8Array> | Uint8Array[],
  framing: Uint8Array,
): AsyncGenerator<Uint8Array> {
  const { frame, rest } = framer(framing);
  for await (const block of body) yield concatBytes([...frame(block)]);
  yield rest();
}

/** Each chunk's size, and the place in the framing where its data stood. Trailers follow the size 0. */
export function* chunksIn(framing: Uint8Array): Generator<{ dataAt: number; size: number }, undefined> {
  for (const line of new TextDecoder("latin1").decode(framing).matchAll(/(?<=^|\n)([\da-f]+)[^\n]*\n?/gi)) {
    const size = Number.parseInt(line[1] as string, 16);
    if (size === 0) return;
    yield { dataAt: line.index + line[0].length, size };
  }
}

function framer(framing: Uint8Array): { frame(block: Uint8Array): Iterable<Uint8Array>; rest(): Uint8Array } {
  const chunks = chunksIn(framing);
  let [framed, owed] = [0, 0];
  function* frame(block: Uint8Array): Generator<Uint8Array> {
    for (let at = 0; at < block.length; ) {
      if (owed === 0) {
        // Body bytes that the framing has no chunk for are passed on at the end, not dropped.
        const { dataAt, size } = chunks.next().value ?? { dataAt: framing.length, size: Infinity };
        yield framing.subarray(framed, dataAt);
        [framed, owed] = [dataAt, size];
      }
      const data = block.subarray(at, at + owed);
      owed -= data.length;
      at += data.length;
      yield data;
    }
  }
  return { frame, rest: () => framing.subarray(framed) };
}

export function messagesOf({ request, response }: Exchange): Message[] {
  return response ? [request, response] : [request];
}
