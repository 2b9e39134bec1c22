// The twin of content-coding.ts. The browser's own DecompressionStream is asynchronous, so it cannot stand in.
import { Gunzip, Inflate, Unzlib } from "fflate";
import { concatBytes } from "../util/index.js";
import { streamBrotli } from "./brotli.browser.js";
import { contentCodings } from "./http.js";
import { LIMITS } from "./limits.js";

/** Deflate grows about a thousandfold at most, so one slice cannot overshoot the limit by much. */
const SLICE = 2 ** 14;

type Take = (chunk: Uint8Array) => void;

export function decodeContent(body: Uint8Array, contentEncoding: string | undefined): Uint8Array {
  return contentCodings(contentEncoding).reduceRight(decodeOnce, body);
}

function decodeOnce(body: Uint8Array, coding: string): Uint8Array {
  const chunks: Uint8Array[] = [];
  let length = 0;
  const take: Take = (chunk) => {
    length += chunk.length;
    if (length > LIMITS.valueBytes) throw new Error(`it decodes to more than ${LIMITS.valueBytes} bytes`);
    chunks.push(chunk);
  };
  if (coding === "br") streamBrotli(body, take);
  else if (coding === "gzip" || coding === "x-gzip") inflate(body, new Gunzip(take));
  else if (coding === "deflate") inflate(body, ((body[0] ?? 0) & 15) === 8 ? new Unzlib(take) : new Inflate(take));
  else throw new Error(`a browser cannot decode the content coding ${JSON.stringify(coding)}`);
  return concatBytes(chunks);
}

/** No slice is marked as the last, so that a body which was cut short gives what it holds. */
function inflate(body: Uint8Array, stream: { push(chunk: Uint8Array): void }): void {
  for (let at = 0; at < body.length; at += SLICE) stream.push(body.subarray(at, at + SLICE));
}
