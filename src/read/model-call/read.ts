// Reads a record's exchanges as calls to a model. This is a reading of the stored bytes; the bytes stay the evidence.

import { ReadError, unlessOutage } from "../../files/index.js";
import type { Message } from "../../format/index.js";
import { readDecodedBody } from "../content.js";
import type { StoredRecord, StoredRun } from "../run.js";
import { type ParsedCall, readCall } from "./call.js";

export interface ModelCall extends ParsedCall {
  /** The exchange's position in the record's `exchanges`, from 0. */
  exchange: number;
}

/** Ignores a body that cannot be read or decoded. With `strict`, an altered or missing body throws. */
export async function readModelCalls(
  run: StoredRun,
  stored: StoredRecord,
  { maxBytes, strict }: { maxBytes?: number; strict?: boolean } = {},
): Promise<ModelCall[]> {
  function unreadable(error: unknown): undefined {
    if (strict && error instanceof ReadError && (error.code === "altered" || error.code === "missing")) throw error;
    return unlessOutage(undefined)(error);
  }
  const readBody = async (message?: Message): Promise<Uint8Array | undefined> =>
    message && readDecodedBody(run, stored, message, maxBytes).catch(unreadable);
  const calls: ModelCall[] = [];
  for (const [position, exchange] of (stored.record.stagewire?.exchanges ?? []).entries()) {
    const reading = await readCall(exchange, readBody).catch(unreadable);
    if (reading) calls.push({ exchange: position, ...reading.call });
  }
  return calls;
}

/** A call to a model, read from a captured exchange, with the node that made it. */
export interface ListedModelCall extends Omit<ModelCall, "exchange"> {
  /** The stage call that made it, such as `generate` or `tool#2`. */
  node: string;
  /** Its number among that stage call's exchanges, from 1, as `stagewire show` counts them. */
  exchange: number;
}

/** A record's model calls as the public API gives them. */
export async function listedModelCalls(run: StoredRun, stored: StoredRecord): Promise<ListedModelCall[]> {
  const calls = await readModelCalls(run, stored, { strict: true });
  return calls.map((call) => ({ node: stored.node, ...call, exchange: call.exchange + 1 }));
}
