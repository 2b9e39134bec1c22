// Looks for a text anywhere in a run, under any of the encodings that commonly hide one.

import { decodeContent, isDigest, type Message, Placeholder, parseHead } from "../format/index.js";
import { fromBase64, toLatin1 } from "../util/index.js";
import { parseJson } from "./model-call/json.js";
import type { StoredRun } from "./run.js";
import { MAX_DEPTH, MAX_LAYERS, type OnPlace, Search, searchRun } from "./search.js";

/** A shorter text, such as an order's number, would be found by chance in some digest, header or base64 of many runs. */
const SHORTEST_IN_NOISE = 7;
const BASE64_RUN = /[\w+/-]{12}[\w+/-]*/g;
/** Formats that hold text in a compressed form, by their first bytes: PDF, zip, zstd, bzip2, xz, 7z and Parquet. */
const COMPRESSED = /^(255044462d|504b0304|28b52ffd|425a683|fd377a58|377abcaf|50415231)/;
const GZIP = "1f8b08";
const decoder = new TextDecoder();

/** Whether the run holds `text`, in any letter case. If it was not found but may be there, returns the reason. */
export function grep(run: StoredRun, text: string, onPlace?: OnPlace): Promise<boolean | string> {
  return searchRun(run, Object.assign(new TextSearch(text), { onPlace }));
}

class TextSearch extends Search {
  private readonly wanted: string;

  constructor(text: string) {
    super();
    this.wanted = folded(text);
  }

  finds(value: unknown, layer = 0, depth = 0): boolean {
    if (typeof value === "string") return this.findsInText(value, layer);
    if (typeof value === "number" || typeof value === "bigint") return String(value).includes(this.wanted);
    if (typeof value !== "object" || value === null || value instanceof Placeholder) return false;
    if (value instanceof URL || value instanceof Date) return this.finds(value.toJSON(), layer);
    if (value instanceof ArrayBuffer) return this.findsInBytes(new Uint8Array(value), layer);
    if (value instanceof Uint8Array) return this.findsInBytes(value, layer);
    if (depth > MAX_DEPTH) this.doubt("it holds data that is nested too deeply");
    if (depth > MAX_DEPTH || ArrayBuffer.isView(value)) return false;
    const isList = Array.isArray(value) || value instanceof Map || value instanceof Set;
    return (isList ? [...value] : Object.entries(value).flat()).some((item) => this.finds(item, layer, depth + 1));
  }

  override findsInHead(message: Message): boolean {
    const fields = parseHead(message).fields.filter(([name]) => !/^(date|content-length|:.*)$/i.test(name));
    // A head has one character for each byte.
    const values = fields.map(([, value]) => toLatin1(value));
    if (this.wanted.length >= SHORTEST_IN_NOISE) return this.finds(values);
    return values.some((value) =>
      folded(decoder.decode(value))
        .split(/[\s,;="]/)
        .includes(this.wanted),
    );
  }

  private findsInBytes(bytes: Uint8Array, layer: number): boolean {
    const start = Array.from(bytes.subarray(0, 5), (byte) => byte.toString(16).padStart(2, "0")).join("");
    if (start.startsWith(GZIP) && layer < MAX_LAYERS) {
      try {
        return this.findsInBytes(decodeContent(bytes, "gzip"), layer + 1);
      } catch {
        // It is declared below.
      }
    }
    if (start.startsWith(GZIP) || COMPRESSED.test(start))
      this.doubt("it holds a compressed file, such as a PDF or a zip");
    const text = decoder.decode(bytes);
    if (this.findsInText(text, layer)) return true;
    if (!text.includes("\ufffd") && !text.includes("\0")) return false;
    // UTF-16 may begin at an odd offset, where Latin letters in big-endian order read as little-endian too.
    const others = [
      new TextDecoder("latin1").decode(bytes),
      ...[0, 1].map((offset) => new TextDecoder("utf-16le").decode(bytes.subarray(offset))),
      new TextDecoder("utf-16be").decode(bytes),
    ];
    return others.some((other) => folded(other).includes(this.wanted));
  }

  private findsInBase64(text: string, layer: number): boolean {
    if (this.wanted.length < SHORTEST_IN_NOISE) return false;
    // Mail and PEM break it into lines.
    for (const [run] of text.replace(/\r?\n(?<=[A-Za-z\d+/]{60}\r?\n)/g, "").matchAll(BASE64_RUN)) {
      const standard = run.replaceAll("-", "+").replaceAll("_", "/");
      if (this.findsInBytes(fromBase64(standard.length % 4 === 1 ? standard.slice(0, -1) : standard), layer + 1))
        return true;
    }
    return false;
  }

  private findsInText(text: string, layer: number): boolean {
    if (this.wanted.length < SHORTEST_IN_NOISE && isDigest(text as unknown)) return false;
    if (folded(text).includes(this.wanted)) return true;
    if (layer === MAX_LAYERS) return false;
    // JSON without an escape hides nothing.
    if (text.includes("\\") && this.finds(parseJson(text), layer + 1)) return true;
    if (this.findsInBase64(text, layer)) return true;
    if (/%[\da-f]{2}/i.test(text) && this.findsInText(percentDecoded(text), layer + 1)) return true;
    // A URL or a form.
    return /^[^\s=]*=\S*$/.test(text) && this.finds([...new URLSearchParams(text)], layer + 1);
  }
}

/** Unlike `decodeURIComponent`, it leaves a stray `%` alone. */
function percentDecoded(text: string): string {
  return new URLSearchParams(`=${text.replace(/[&+]/g, encodeURIComponent)}`).get("") ?? text;
}

/** Case folding. It goes through both cases, so that ß matches SS and ς matches σ. */
function folded(text: string): string {
  return text.toLowerCase().toUpperCase().normalize();
}
