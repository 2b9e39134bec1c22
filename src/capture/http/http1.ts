// Splits the bytes of an HTTP/1.1 message into head, body and chunk framing (RFC 9112). Validation is left to
// the client's own parser.

import type { MessageSide } from "../../redact/index.js";
import type { CapturedExchange } from "./exchange.js";
import type { CapturedMessage } from "./message.js";

type State = "head" | "sized" | "until-close" | "chunk-size" | "chunk" | "chunk-end" | "trailers" | "done" | "lost";

const LF = 10;
const MAX_HEAD_BYTES = 2 ** 20;

export class Http1Reader {
  #state: State = "head";
  /** The current line, as far as it has come. */
  #line = "";
  #inHead = false;
  /** The bytes left in the body, or in the current chunk. */
  #remaining = 0;
  readonly #message: CapturedMessage;

  constructor(
    readonly exchange: CapturedExchange,
    private readonly side: MessageSide,
  ) {
    this.#message = exchange[side];
  }

  get done(): boolean {
    return this.#state === "done";
  }

  /** Takes bytes from `from` on, and returns where it stopped: at their end, or at the message's. */
  read(bytes: Buffer, from: number): number {
    let at = from;
    while (at < bytes.length && this.#state !== "done") {
      if (this.#state === "lost") return bytes.length;
      const inData = this.#state === "sized" || this.#state === "chunk" || this.#state === "until-close";
      at = inData ? this.#readData(bytes, at) : this.#readLine(bytes, at);
    }
    return at;
  }

  /** The peer closed the connection in good order. */
  close(): void {
    if (this.#state === "until-close") this.#finish();
  }

  #readData(bytes: Buffer, at: number): number {
    const end = Math.min(bytes.length, at + this.#remaining);
    this.#message.addBody(bytes.subarray(at, end));
    this.#remaining -= end - at;
    if (this.#remaining > 0) return end;
    if (this.#state === "chunk") this.#state = "chunk-end";
    else this.#finish();
    return end;
  }

  #readLine(bytes: Buffer, at: number): number {
    const lineFeed = bytes.indexOf(LF, at);
    const end = lineFeed < 0 ? bytes.length : lineFeed + 1;
    const text = bytes.toString("latin1", at, end);
    const line = this.#line + text;
    this.#line = lineFeed < 0 ? line : "";
    if (this.#message.head.length + line.length > MAX_HEAD_BYTES) this.#lose("a head or chunk line is too long");
    else if (this.#state === "head") this.#message.head += text;
    else if (this.#fitsFraming(line)) this.#message.addFraming(text);
    else this.#lose("its chunk framing is malformed");
    if (lineFeed >= 0) this.#endLine(line);
    return end;
  }

  /** Malformed framing is not kept: it could be body bytes, which would escape the search for secrets. */
  #fitsFraming(line: string): boolean {
    if (this.#state === "chunk-end") return line === "\r" || isBlank(line);
    return this.#state === "trailers" || /^[\da-f]{1,32}(?:[;\s]|$)/i.test(line);
  }

  #endLine(line: string): void {
    switch (this.#state) {
      case "head":
        if (!isBlank(line)) this.#inHead = true;
        else if (this.#inHead) this.#endHead();
        break;
      case "chunk-size":
        this.#remaining = Number.parseInt(line, 16);
        this.#state = this.#remaining > 0 ? "chunk" : "trailers";
        if (this.#remaining === 0) this.#message.startTrailers();
        break;
      case "chunk-end":
        this.#state = "chunk-size";
        break;
      case "trailers":
        if (isBlank(line)) this.#finish();
    }
  }

  #endHead(): void {
    this.#inHead = false;
    const { startLine = "" } = this.#message.endHead();
    if (this.side === "request") {
      this.#startBody(0);
      return;
    }
    const status = Number(/^HTTP\/\d\.\d (\d{3})/.exec(startLine)?.[1]);
    if (Number.isNaN(status)) this.#lose("it is not HTTP");
    else if (status >= 200 || status === 101) {
      this.exchange.status = status;
      if (hasBody(this.exchange.method, status)) this.#startBody(Number.POSITIVE_INFINITY);
      else this.#finish();
    }
  }

  #startBody(unstatedLength: number): void {
    const coding = this.#message.field("transfer-encoding");
    const length = coding === undefined ? this.#message.field("content-length") : undefined;
    this.#remaining = length === undefined ? unstatedLength : Number(/^\d+$/.exec(length)?.[0]);
    if (coding !== undefined && /chunked$/i.test(coding)) this.#state = "chunk-size";
    else if (Number.isNaN(this.#remaining)) this.#lose("its content-length is malformed");
    else if (this.#remaining === 0) this.#finish();
    else this.#state = Number.isFinite(this.#remaining) ? "sized" : "until-close";
  }

  #finish(): void {
    this.#state = "done";
    this.#message.finish();
  }

  #lose(why: string): void {
    this.#state = "lost";
    this.#message.inexact ??= `${why}, so what followed was not kept`;
  }
}

function isBlank(line: string): boolean {
  return line === "\r\n" || line === "\n";
}

export function hasBody(method: string, status: number): boolean {
  if (method === "CONNECT" && status < 300) return false;
  return method !== "HEAD" && status !== 101 && status !== 204 && status !== 304;
}
