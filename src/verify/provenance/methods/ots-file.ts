// The OpenTimestamps proof format: a tree of operations on a digest, with attestations at its leaves.

import { ripemd160, sha1 } from "@noble/hashes/legacy.js";
import { keccak_256 } from "@noble/hashes/sha3.js";
import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { concatBytes, equalBytes, sha256Hex, toUtf8 } from "../../../util/index.js";

const MAGIC = "004f70656e54696d657374616d7073000050726f6f6600bf89e2e884e89294";
const VERSION = 1;
const ATTESTATION = 0x00;
const MORE = 0xff;
const PENDING = "83dfe30d2ef90c8e";
const BITCOIN = "0588960d73d71901";
const MAX = { message: 4096, payload: 8192, uri: 1000, depth: 256 };

const OP_SHA1 = 0x02;
const OP_RIPEMD160 = 0x03;
export const OP_SHA256 = 0x08;
const OP_KECCAK256 = 0x67;
export const OP_APPEND = 0xf0;
const OP_PREPEND = 0xf1;
const OP_REVERSE = 0xf2;
const OP_HEXLIFY = 0xf3;

const OPERATIONS: Record<number, (message: Uint8Array, argument: Uint8Array) => Uint8Array> = {
  [OP_SHA1]: (message) => sha1(message),
  [OP_RIPEMD160]: (message) => ripemd160(message),
  [OP_SHA256]: (message) => hexToBytes(sha256Hex(message)),
  [OP_KECCAK256]: (message) => keccak_256(message),
  [OP_APPEND]: (message, argument) => concatBytes([message, argument]),
  [OP_PREPEND]: (message, argument) => concatBytes([argument, message]),
  [OP_REVERSE]: (message) => message.toReversed(),
  [OP_HEXLIFY]: (message) => toUtf8(bytesToHex(message)),
};

interface Attestation {
  tag: string;
  payload: Uint8Array;
  /** In a pending attestation: the calendar server that promised to finish it. */
  calendar?: string;
  /** In a Bitcoin attestation: the block whose Merkle root is the message. */
  height?: number;
}

export interface Stamp {
  message: Uint8Array;
  attestations: Attestation[];
  branches: { operation: number; argument: Uint8Array; stamp: Stamp }[];
}

export function emptyStamp(message: Uint8Array): Stamp {
  return { message, attestations: [], branches: [] };
}

/** The stamp that an operation leads to, added if it is not there yet. */
export function applyOperation(from: Stamp, operation: number, argument: Uint8Array = new Uint8Array()): Stamp {
  const message = OPERATIONS[operation]?.(from.message, argument);
  if (message === undefined) throw new Error(`it has the unknown operation 0x${operation.toString(16)}`);
  if (message.length > MAX.message) throw new Error(`a message in it is longer than ${MAX.message} bytes`);
  const known = from.branches.find((branch) => branch.operation === operation && equalBytes(branch.argument, argument));
  if (known) return known.stamp;
  const stamp = emptyStamp(message);
  from.branches.push({ operation, argument, stamp });
  return stamp;
}

export function mergeStamps(into: Stamp, from: Stamp): void {
  const id = ({ tag, payload }: Attestation): string => tag + bytesToHex(payload);
  const known = new Set(into.attestations.map(id));
  into.attestations.push(...from.attestations.filter((attestation) => !known.has(id(attestation))));
  for (const { operation, argument, stamp } of from.branches)
    mergeStamps(applyOperation(into, operation, argument), stamp);
}

export function attestationsOf(stamp: Stamp): (Attestation & { stamp: Stamp })[] {
  return [
    ...stamp.attestations.map((attestation) => ({ ...attestation, stamp })),
    ...stamp.branches.flatMap((branch) => attestationsOf(branch.stamp)),
  ];
}

/** A detached `.ots` file over a SHA-256 digest. */
export function parseOts(bytes: Uint8Array): Stamp {
  const cursor = new Cursor(bytes);
  if (bytesToHex(bytes.subarray(0, MAGIC.length / 2)) !== MAGIC) throw new Error("it is not an OpenTimestamps file");
  cursor.take(MAGIC.length / 2);
  if (cursor.integer() !== VERSION) throw new Error(`it is not of version ${VERSION}`);
  if (cursor.byte() !== OP_SHA256) throw new Error("it does not start from a SHA-256 digest");
  return parseOtsTree(cursor.take(32), cursor.take(cursor.left));
}

/** A bare tree, as a calendar sends it. */
export function parseOtsTree(message: Uint8Array, bytes: Uint8Array): Stamp {
  const cursor = new Cursor(bytes);
  const stamp = emptyStamp(message);
  readInto(stamp, cursor, 0);
  cursor.end();
  return stamp;
}

export function formatOts(stamp: Stamp): Uint8Array {
  return concatBytes([hexToBytes(MAGIC), Uint8Array.of(VERSION, OP_SHA256), stamp.message, formatTree(stamp)]);
}

function readInto(stamp: Stamp, cursor: Cursor, depth: number): void {
  if (depth >= MAX.depth) throw new Error(`it is deeper than ${MAX.depth} operations`);
  for (let more = true; more; ) {
    let tag = cursor.byte();
    more = tag === MORE;
    if (more) tag = cursor.byte();
    if (tag === ATTESTATION) stamp.attestations.push(readAttestation(cursor));
    else {
      const argument = takesArgument(tag) ? cursor.sized(MAX.message) : undefined;
      readInto(applyOperation(stamp, tag, argument), cursor, depth + 1);
    }
  }
}

function readAttestation(cursor: Cursor): Attestation {
  const attestation: Attestation = { tag: bytesToHex(cursor.take(8)), payload: cursor.sized(MAX.payload) };
  const payload = new Cursor(attestation.payload);
  if (attestation.tag === BITCOIN) attestation.height = payload.integer();
  else if (attestation.tag === PENDING) attestation.calendar = String.fromCharCode(...payload.sized(MAX.uri));
  else return attestation;
  payload.end();
  if (/[^\w./:-]/.test(attestation.calendar ?? "")) throw new Error("a calendar's address has a forbidden character");
  return attestation;
}

function formatTree({ attestations, branches }: Stamp): Uint8Array {
  const steps = [
    ...attestations.map(({ tag, payload }) => [Uint8Array.of(ATTESTATION), hexToBytes(tag), sized(payload)]),
    ...branches.map(({ operation, argument, stamp }) => [
      Uint8Array.of(operation),
      takesArgument(operation) ? sized(argument) : argument,
      formatTree(stamp),
    ]),
  ];
  return concatBytes(steps.flatMap((step, at) => (at < steps.length - 1 ? [Uint8Array.of(MORE), ...step] : step)));
}

function takesArgument(operation: number): boolean {
  return operation === OP_APPEND || operation === OP_PREPEND;
}

/** Prefixes the bytes with their length in LEB128. `MAX` keeps every length within two bytes. */
function sized(bytes: Uint8Array): Uint8Array {
  const { length } = bytes;
  return Uint8Array.of(...(length < 128 ? [length] : [length | 128, length >> 7]), ...bytes);
}

class Cursor {
  #rest: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.#rest = bytes;
  }

  get left(): number {
    return this.#rest.length;
  }

  take(length: number): Uint8Array {
    if (length > this.left) throw new Error("it ends too early");
    const taken = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return taken;
  }

  byte(): number {
    return this.take(1)[0] as number;
  }

  /** LEB128. */
  integer(): number {
    let value = 0;
    for (let shift = 0; shift < 49; shift += 7) {
      const byte = this.byte();
      value += (byte & 127) * 2 ** shift;
      if (byte < 128) return value;
    }
    throw new Error("a number in it is too large");
  }

  sized(limit: number): Uint8Array {
    const length = this.integer();
    if (length > limit) throw new Error(`a field in it is longer than ${limit} bytes`);
    return this.take(length);
  }

  end(): void {
    if (this.left > 0) throw new Error("it has bytes after its end");
  }
}
