// One direction of an exchange: what has come so far, and what a record may say of it.

import { contentCodings, type Field, fieldValue, type Head, type Message, parseHead } from "../../format/index.js";
import {
  cutFraming,
  cutHead,
  learnFromFields,
  learnFromUrl,
  type MessageSide,
  type Redactor,
} from "../../redact/index.js";
import { CodedBody, plainBody } from "./body/coded.js";
import { GRPC_CODING, UnsearchableError } from "./body/decoder.js";
import { describeError, type FinalMessage, type Owner, reportFault } from "./owner.js";
import type { TelemetrySniffer } from "./telemetry.js";

const MAX_FRAMING_BYTES = 16 * 2 ** 20;
/** A token response is small. Its secret must be known before the application can return or throw it. */
const LEARN_AT_ONCE_BYTES = 8 * 2 ** 10;

export class CapturedMessage {
  head = "";
  form: Message["head_form"] = "wire";
  /** Whether its last byte came. */
  whole = false;
  /** Why what is stored may differ from what was on the wire. */
  inexact?: string;
  bodyLength = 0;
  /** Keeps its body without the content coding, even if no secret has to be cut from it. */
  keepsDecoded = false;
  #parsed: Head = { fields: [] };
  #parsedLength = 0;
  #mediaType = "";
  #body?: Redactor | CodedBody;
  #withheld: boolean;
  /** Why its body could not be stored, such as a full disk. */
  storeError: unknown;
  #bodyLost = false;
  #framing?: string;
  #framingLost = false;
  #trailersAt?: number;
  #trailers?: string;

  constructor(
    private readonly owner: Owner,
    private readonly side: MessageSide | "incoming",
    /** Shared by a request that may be telemetry and its response. */
    private readonly sniffer?: TelemetrySniffer,
  ) {
    this.#withheld = !owner.keepsBodies;
  }

  /** Call when `head` reaches a blank line. Parses the newest head in it, since 1xx heads may come before. */
  endHead(): Head {
    this.#parsed = parseHead({ head: this.head.slice(this.#parsedLength), head_form: this.form });
    this.#parsedLength = this.head.length;
    learnFromFields(this.owner, this.#parsed.fields, this.side);
    if (this.side !== "response") learnFromUrl(this.owner.secrets, this.#parsed.startLine?.split(" ")[1] ?? "");
    return this.#parsed;
  }

  /** Adds a head that was seen only as parsed fields, as in HTTP/2. */
  addFields(fields: readonly Field[]): void {
    this.form = "decoded-fields";
    this.head += `${fieldLines(fields)}\r\n`;
    this.endHead();
  }

  addTrailerFields(fields: readonly Field[]): void {
    learnFromFields(this.owner, fields, this.side);
    if (fields.length > 0) this.#trailers = `${fieldLines(fields)}\r\n`;
  }

  field(name: string): string | undefined {
    return fieldValue(this.#parsed, name);
  }

  addBody(bytes: Uint8Array): void {
    this.bodyLength += bytes.length;
    if (this.sniffer && this.side === "request") this.#keep(this.sniffer.pass(bytes));
    else if (!this.sniffer?.isTelemetry) this.#keep(bytes);
  }

  /** Decides whether a request is telemetry, since no more of its body will be seen. */
  endSniffing(): void {
    if (this.side === "request") this.#keep(this.sniffer?.decide());
  }

  #keep(bytes: Uint8Array | undefined): void {
    if (!bytes) return;
    this.#withheld ||= !this.owner.keepsBodies;
    if (this.side === "request") this.owner.texts?.sending(bytes, this);
    else if (!this.#withheld) this.owner.texts?.receiving(bytes, this);
    if (bytes.length === 0 || this.#bodyLost || this.#withheld) return;
    try {
      this.#body ??= this.#openBody();
      this.#body.append(bytes);
    } catch (error) {
      this.#loseBody(error);
    }
  }

  addFraming(text: string): void {
    if (this.#framingLost || this.#withheld) return;
    this.#framing = (this.#framing ?? "") + text;
    if (this.#framing.length <= MAX_FRAMING_BYTES) return;
    this.#framing = undefined;
    this.#framingLost = true;
    this.inexact ??= `its chunk framing is over ${MAX_FRAMING_BYTES} bytes, and was not kept`;
  }

  /** What follows in the framing is trailers. */
  startTrailers(): void {
    this.#trailersAt = this.#framing?.length;
  }

  finish(): void {
    if (this.side === "incoming" && !this.whole) this.owner.texts?.served(this);
    this.whole = true;
    this.endSniffing();
    if (this.bodyLength > LEARN_AT_ONCE_BYTES) return;
    try {
      this.#body?.learn();
    } catch (error) {
      this.#loseBody(error);
    }
  }

  /** Call once no more can come. */
  moveToSpool(): void {
    try {
      this.#body?.moveToSpool(!this.whole);
    } catch (error) {
      this.#loseBody(error);
    }
  }

  /** `stopped` says why the message is not whole, if it is not. */
  finalizeBody(stopped: string): FinalBody {
    const body = this.#body;
    const absent = { body_exact: "false", no_body: "not-recorded" } as const;
    if (this.bodyLength === 0 && this.whole) return { body_exact: "true", no_body: "empty" };
    if (this.sniffer?.isTelemetry) {
      this.discard();
      this.#framing = undefined;
      this.inexact = "it is telemetry, which may hold other users' data";
      return absent;
    }
    if (this.#withheld) {
      this.discard();
      return { ...absent, no_body: "withheld" };
    }
    if (!body) return absent;
    try {
      const final = body.finish(!this.whole);
      const { decoded = false, corrupt = false } = body instanceof CodedBody ? body : {};
      const undecodable = decoded && corrupt ? "it is corrupt, and is kept as far as it decodes" : undefined;
      const partial = final.partial ?? (this.whole ? undecodable : stopped);
      if (decoded) this.inexact ??= "its body is stored decoded, since a secret had to be cut from it";
      const exact = !decoded && partial === undefined && final.cuts.length === 0;
      return {
        body: { ...final, partial, mediaType: this.owner.secrets.cutText(this.#mediaType).toLowerCase() },
        body_exact: exact ? "true" : "false",
        ...(decoded && { decoded: "true" }),
        ...(corrupt && !decoded && { unsearched: "it is corrupt, and was searched for secrets as far as it decodes" }),
      };
    } catch (error) {
      this.#loseBody(error);
      return absent;
    }
  }

  /** Call after both bodies are finalized, since a body may reveal a secret that a head repeats. */
  finalize(body: FinalBody): FinalMessage {
    const head = cutHead(this.head, this.form === "wire", this.owner);
    const final: FinalMessage = { head: head.text, head_form: this.form, ...body };
    if (head.cuts.length > 0) final.head_cuts = head.cuts;
    if (this.#framing && !this.#withheld && !this.#bodyLost && !body.decoded) {
      const { text, cuts } = cutFraming(this.#framing, this.#trailersAt ?? this.#framing.length, this.owner);
      final.framing = { bytes: Buffer.from(text, "latin1"), cuts };
    }
    if (this.#trailers) {
      const { text, cuts } = cutHead(this.#trailers, false, this.owner);
      final.trailers = text;
      if (cuts.length > 0) final.trailer_cuts = cuts;
    }
    if (this.inexact) final.inexact = this.inexact;
    this.#body = this.#framing = undefined;
    return final;
  }

  discard(): void {
    const body = this.#body;
    this.#body = undefined;
    try {
      body?.discard();
    } catch (error) {
      reportFault(this.owner, error);
    }
  }

  #openBody(): Redactor | CodedBody {
    const type = /^[\w.+-]{1,64}\/[\w.+-]{1,127}/.exec(this.field("content-type") ?? "");
    this.#mediaType = type?.[0] ?? "application/octet-stream";
    const codings = contentCodings(`${this.field("content-encoding") ?? ""},${this.field("transfer-encoding") ?? ""}`);
    if ((this.field("grpc-encoding") ?? "identity") !== "identity") codings.unshift(GRPC_CODING);
    if (codings.length === 0) return plainBody(this.owner, this.#mediaType.toLowerCase());
    const body = new CodedBody(this.owner, this.#mediaType.toLowerCase(), codings);
    if (this.keepsDecoded) body.keepDecoded();
    return body;
  }

  #loseBody(error: unknown): void {
    const why =
      error instanceof UnsearchableError ? `it cannot be searched for secrets: ${error.message}` : describeError(error);
    if (!(error instanceof UnsearchableError)) this.storeError = error;
    this.#bodyLost = true;
    this.inexact = `its body was not kept (${why})`;
    this.discard();
    reportFault(this.owner, `the body of a ${this.side} was not kept (${why})`);
  }
}

export type FinalBody = Pick<FinalMessage, "body" | "body_exact" | "no_body" | "decoded" | "unsearched">;

function fieldLines(fields: readonly Field[]): string {
  // A value that was never sent has not been checked, and must not pass for further lines.
  return fields.map(([name, value]) => `${`${name}: ${value}`.replace(/[\r\n\u0100-\uffff]/g, " ")}\r\n`).join("");
}
