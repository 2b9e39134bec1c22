// Answers one request from the tape. The HTTP/1 and HTTP/2 servers share this.

import type { Socket } from "node:net";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { isTelemetry } from "../../capture/index.js";
import { ReplayError } from "../../diff/index.js";
import { fieldValue } from "../../format/index.js";
import { errorWithCode } from "../../util/index.js";
import type { Caller } from "./callers.js";
import { sendLive } from "./live.js";
import { liveRequest, type OutgoingHead } from "./match.js";
import type { RecordedExchange } from "./recorded.js";
import { sleep } from "./sleep.js";
import { requestLine, type Tape } from "./tape.js";

/** Both ends of one connection. */
export interface Connection {
  client: Socket;
  server: Socket;
  scheme: "http:" | "https:";
  /** Who made the request that is arriving. Only a hint: a pool may send a queued request in another caller's context. */
  caller(): Caller | undefined;
  refuse(what: string): void;
  /** The tape that is playing now. A connection may outlast many. */
  tape(): Tape;
  dialOut(connect: () => Socket): Socket;
}

/** What a server needs to answer a request. */
export interface Answer extends Pick<RecordedExchange, "response"> {
  exchange: Pick<RecordedExchange["exchange"], "method" | "state">;
}

interface Responder {
  /** Sends the recorded response, and ends it only if it was complete. Calls `sent` once the bytes are written. */
  send(answer: Answer, sent: () => void): void;
  /** Fails the exchange with `error`. With no error, hangs up as a peer would. */
  breakOff(error?: Error, recordedReason?: string): void;
  /** Fires when the client has gone. */
  gone: AbortSignal;
}

export async function respond(
  connection: Connection,
  head: OutgoingHead,
  bodyStream: Readable,
  responder: Responder,
): Promise<void> {
  const tape = connection.tape();
  const body = await buffer(bodyStream).catch(() => undefined);
  if (body === undefined) return;
  if (isTelemetry(head.url, head.fields, body)) return responder.send(receiptOfBatch(head), () => {});
  const recorded = await tape.take(liveRequest(head, body));
  if (recorded === "live") {
    const response = await sendLive(connection.dialOut, head, body, responder.gone).catch((error) => {
      if (!responder.gone.aborted) tape.noteLiveFailure(head.url, error);
      throw error;
    });
    return responder.send({ exchange: { method: head.method, state: "complete" }, response }, () => {});
  }
  if (recorded === undefined) {
    const message = `The replay did not answer ${requestLine(head)}: the run holds no such request.`;
    if (tape.match === "nearest") responder.send(finalRefusal(head, message), () => {});
    else responder.breakOff(new ReplayError("refused", message));
    return;
  }
  await tape.waitForTurn(recorded);
  await new Promise<void>((sent) => responder.send(recorded, sent));
  if (recorded.exchange.state !== "complete") await endAsRecorded(recorded, responder);
}

/** Clients wait and try again after a broken connection, but not after a 400. */
function finalRefusal({ method }: OutgoingHead, message: string): Answer {
  const body = Buffer.from(method === "HEAD" ? "" : JSON.stringify({ error: { message } }));
  return {
    exchange: { method, state: "complete" },
    response: { status: 400, fields: [["content-type", "application/json"]], trailers: [], body },
  };
}

/** A tracer's batch is dropped. The tracer is told that it arrived, or it would send it again. */
function receiptOfBatch({ method, fields }: OutgoingHead): Answer {
  const asked = fieldValue({ fields }, "content-type") ?? "";
  const isGrpc = asked.startsWith("application/grpc");
  const isProtobuf = isGrpc || asked.includes("protobuf");
  // An empty message, in the request's own encoding. Langfuse's client reads these two lists.
  const body = isProtobuf ? Buffer.alloc(isGrpc ? 5 : 0) : Buffer.from('{"successes":[],"errors":[]}');
  return {
    exchange: { method, state: "complete" },
    response: {
      status: 200,
      fields: [["content-type", isProtobuf ? asked : "application/json"]],
      trailers: isGrpc ? [["grpc-status", "0"]] : [],
      body,
    },
  };
}

const SYSTEM_CODE = /\b(E(?!RR)[A-Z_]{3,}|UND_ERR_CONNECT_TIMEOUT|[A-Z_]*CERT[A-Z_]*|UNABLE_TO_[A-Z_]+)\b/;
const HUNG_UP = /UND_ERR_(SOCKET|RES_CONTENT_LENGTH_MISMATCH)|ERR_HTTP2_|NGHTTP2_(?!CANCEL)|other side closed/;
/** A failing stream drops its unread data, so the client gets this long to read before the failure. */
const READING_MS = 100;
const PATIENCE_MS = 1000;
/** Waiting in steps gives the client turns of the event loop even where a busy machine gives it no time. */
const STEPS = 10;
const LONGEST_STEP_MS = 20;

/** Repeats a failure of the peer. If the client aborted in the run, waits about as long for it to abort again. */
async function endAsRecorded({ exchange, duration }: RecordedExchange, { breakOff, gone }: Responder): Promise<void> {
  const reason = exchange.reason ?? "";
  const code = SYSTEM_CODE.exec(reason)?.[0];
  const byPeer = code !== undefined || HUNG_UP.test(reason);
  const wait = byPeer ? (exchange.response ? READING_MS : 0) : duration + PATIENCE_MS;
  const steps = Math.max(STEPS, wait / LONGEST_STEP_MS);
  for (let step = 0; step < steps && !gone.aborted; step++) await sleep(wait / steps);
  if (!gone.aborted) breakOff(code === undefined ? undefined : errorWithCode(code, reason), reason);
}
