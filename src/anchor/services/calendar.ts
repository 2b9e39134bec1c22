// OpenTimestamps calendars.

import { randomBytes } from "node:crypto";
import { bytesToHex } from "@noble/hashes/utils.js";
import { rawDigest } from "../../format/index.js";
import { messageOf } from "../../util/index.js";
import {
  applyOperation,
  emptyStamp,
  formatOts,
  METHODS,
  mergeStamps,
  OP_APPEND,
  OP_SHA256,
  parseOtsTree,
  type Stamp,
} from "../../verify/index.js";
import { AnchorError } from "../errors.js";
import { callService } from "./http.js";
import { publicAddress, type Service, urlUnder } from "./service.js";

const MAX_REPLY_BYTES = 10_000;
/** Plain HTTP is allowed on loopback, for testing. Other verifiers fail a proof that names such a calendar. */
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])$/;

/** Each calendar gets its own proof, so a repeated `anchor` asks only the calendars that failed. */
export function calendarService(url: URL, timeout: number): Service {
  const name = publicAddress(url);
  if (url.protocol !== "https:" && !LOOPBACK.test(url.hostname)) {
    throw new AnchorError("bad-option", `The anchor format allows only https:// calendars, not ${name}.`);
  }
  return {
    method: METHODS.opentimestamps,
    name,
    issued: ({ source }) => Array.isArray(source.calendars) && source.calendars.includes(name),
    async submit(head) {
      const stamp = emptyStamp(rawDigest(head));
      // The calendar sees a salted digest, and so learns nothing of the head.
      const salted = applyOperation(applyOperation(stamp, OP_APPEND, randomBytes(16)), OP_SHA256);
      mergeStamps(salted, await ask(urlUnder(url, "digest"), salted.message, timeout, salted.message));
      return { proof: formatOts(stamp), source: { calendars: [name] }, asserted_time: null };
    },
  };
}

/** The rest of a pending proof. HTTP 404 means that the calendar has none yet. */
export function fetchCompletion(calendar: URL, commitment: Uint8Array, timeout: number): Promise<Stamp> {
  return ask(urlUnder(calendar, `timestamp/${bytesToHex(commitment)}`), commitment, timeout);
}

async function ask(url: URL, message: Uint8Array, timeout: number, body?: Uint8Array): Promise<Stamp> {
  const headers = { accept: "application/vnd.opentimestamps.v1" };
  const reply = await callService({ url, headers, body, maxBytes: MAX_REPLY_BYTES, timeout });
  try {
    return parseOtsTree(message, reply);
  } catch (cause) {
    throw new AnchorError("service-failed", `its answer is no OpenTimestamps proof: ${messageOf(cause)}`, { cause });
  }
}
