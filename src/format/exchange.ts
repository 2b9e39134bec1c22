// One HTTP request and its response, as a record holds them. Each redirect hop and each retry is its own exchange.
import type { BooleanText, Cut, Decimal, Kept } from "./kept.js";

export interface Exchange {
  transport: "undici" | "node:http" | "node:http2";
  method: string;
  /** Absolute, with the same cuts as the request's head. */
  url: string;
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
