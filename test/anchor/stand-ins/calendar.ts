// An OpenTimestamps calendar with a block chain of its own. It writes its bytes by hand, not with our codec.
import { hash, randomBytes } from "node:crypto";
import type { Handler } from "./serve.js";

const bytes = (...parts: (string | Uint8Array)[]) =>
  Buffer.concat(parts.map((part) => (typeof part === "string" ? Buffer.from(part, "hex") : part)));
const sha256d = (data: Uint8Array) => hash("sha256", hash("sha256", data, "buffer"), "buffer");
const sized = (content: Uint8Array) => bytes(Uint8Array.of(content.length), content);

export function calendar() {
  const waiting: Buffer[] = [];
  const finished = new Map<string, Buffer>();
  const headers: Record<number, string> = {};

  const handler: Handler = (body, { method, url, headers: { host }, socket }) => {
    if (method !== "POST") return finished.get(url!.replace("/timestamp/", "")) ?? { status: 404, body: "Pending" };
    if (url !== "/digest" || body.length > 64) return { status: 400 };
    const prefix = randomBytes(12);
    waiting.push(bytes(prefix, body));
    const address = Buffer.from(`${"encrypted" in socket ? "https" : "http"}://${host}`);
    return bytes("f1", sized(prefix), "0083dfe30d2ef90c8e", sized(sized(address)));
  };

  /** Puts each waiting commitment in a block. Gives the text of a headers file for all blocks so far. */
  function mine(time = Date.now()) {
    for (const commitment of waiting.splice(0)) {
      const [height, sibling] = [1000 + finished.size, randomBytes(32)];
      const header = Buffer.alloc(80);
      sha256d(bytes(commitment, sibling)).copy(header, 36);
      header.writeUInt32LE(Math.floor(time / 1000), 68);
      // The easiest target that there is, as on a test network.
      header.writeUInt32LE(0x207fffff, 72);
      while (sha256d(header)[31]! >= 0x7f) header[76]!++;
      headers[height] = header.toString("hex");
      const attestation = bytes("000588960d73d71901", sized(Uint8Array.of(height | 128, height >> 7)));
      finished.set(commitment.toString("hex"), bytes("f0", sized(sibling), "0808", attestation));
    }
    return JSON.stringify(headers);
  }

  return { handler, mine };
}
