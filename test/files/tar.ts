// Tars for tests, made by the library's own writer or byte by byte.
import { readFileSync } from "node:fs";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { packTar, unpackTar } from "modern-tar";
import { run, stage } from "../../src/entry/record.js";

export const brotli = (bytes: Uint8Array) =>
  brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } });

export const tarOf = (dir: string) => brotliDecompressSync(readFileSync(`${dir}.tar.br`));

export const entriesOf = (dir: string) => unpackTar(tarOf(dir), { strict: true });

export const entry = (name: string, text = "", header = {}) => ({
  header: { name, size: text.length, ...header },
  body: text,
});

export const pack = async (entries: any[]) => Buffer.from(await packTar(entries));

/** Changes the header at `at`, and gives it a right checksum again. */
export function patched(tar: Buffer, at: number, field: number, text: string) {
  const copy = Buffer.from(tar);
  const header = copy.subarray(at, at + 512);
  header.write(text, field, "latin1");
  header.fill(" ", 148, 156);
  header.write(
    `${header
      .reduce((sum, byte) => sum + byte)
      .toString(8)
      .padStart(6, "0")}\0`,
    148,
  );
  return copy;
}

export const shout = stage("shout", (text: string) => `${text.toUpperCase()}!`);

/** Records a closed packed run of two stage calls. */
export async function recordPacked(dir: string, id?: string, options = {}) {
  const input = `private text of ${id}`;
  return (await run({ dir, id, input, stages: [shout], packed: true, ...options }, (text) => shout(shout(text))))
    .closed;
}
