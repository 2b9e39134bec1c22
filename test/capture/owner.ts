// Stands in for the recorder, so that capture is tested by itself.
import { randomBytes } from "node:crypto";
import { expect } from "vitest";
import { startCapture } from "../../src/capture/http/capture.js";
import { context, type FinalMessage, type LiveExchange, type Owner } from "../../src/capture/http/owner.js";
import type { Spool } from "../../src/files/run-writer.js";
import { wireBytes } from "../../src/format/http.js";
import { Secrets } from "../../src/redact/secrets.js";
import { latin1, type RawExchange } from "../support/raw-server.js";

export class MemorySpool implements Spool {
  bytes = Buffer.alloc(0);
  discarded = false;
  write(bytes: Uint8Array) {
    this.bytes = Buffer.concat([this.bytes, bytes]);
  }
  read(buffer: Uint8Array, position: number) {
    return this.bytes.copy(buffer, 0, position);
  }
  discard() {
    this.discarded = true;
  }
}

export class TestOwner implements Owner {
  listening = true;
  keepsBodies = true;
  keep = { headers: new Set<string>(), query: new Set<string>() };
  secrets = new Secrets();
  live: LiveExchange[] = [];
  faults: string[] = [];
  peers = new Set<string>();
  spools: MemorySpool[] = [];

  constructor(options: Partial<Owner> = {}) {
    Object.assign(this, options);
  }
  adopt(exchange: LiveExchange) {
    this.live.push(exchange);
  }
  openSpool() {
    this.spools.push(new MemorySpool());
    return this.spools.at(-1);
  }
  fault(reason: string) {
    this.faults.push(reason);
  }
  crossed({ peer }) {
    this.peers.add(peer);
  }
  run<T>(work: () => T) {
    expect(startCapture()).toEqual([]);
    return context().owners.run(this, work);
  }
  ended() {
    const open = this.live.filter((exchange) => !exchange.ended);
    return Promise.all(open.map((exchange) => new Promise<void>((done) => Object.assign(exchange, { onEnd: done }))));
  }
  finalize() {
    return this.live.map((exchange) => exchange.finalize());
  }
}

/** Runs `work` as a stage would, waits for its exchanges to end, and seals them. */
export async function capture<T>(work: () => T, options: Partial<Owner> = {}) {
  const owner = new TestOwner(options);
  const value = await owner.run(work);
  await owner.ended();
  const exchanges = owner.finalize();
  return { value, owner, exchanges, exchange: exchanges[0] };
}

export function bodyOf({ body }: FinalMessage) {
  return body ? Buffer.from("bytes" in body ? body.bytes : (body.spool as MemorySpool).bytes) : Buffer.alloc(0);
}

export const wireText = (message: FinalMessage) =>
  latin1(wireBytes(message.head, bodyOf(message), message.framing?.bytes));

/** Both directions are what the server kept, with nothing cut. */
export function expectExact(exchange, raw: Pick<RawExchange, "received" | "sent">) {
  expect(wireText(exchange.request)).toBe(raw.received);
  expect(wireText(exchange.response)).toBe(raw.sent);
  expect(exchange.state).toBe("complete");
  for (const message of [exchange.request, exchange.response]) {
    expect([message.head_form, message.body_exact, message.inexact]).toEqual(["wire", "true", undefined]);
  }
}

/** Every byte that a recorder would store. */
export const storedText = (exchanges) =>
  exchanges
    .flatMap((exchange) => [exchange.request, exchange.response].filter(Boolean).map(wireText))
    .concat(JSON.stringify(exchanges, (key, value) => (key === "bytes" || key === "spool" ? undefined : value)))
    .join("\n");

/** A secret that no other test has taught the process, and whose look gives nothing away. */
export const canary = () => `Zq${randomBytes(16).toString("hex")}`;

export const stars = (text: string) => "*".repeat(text.length);
