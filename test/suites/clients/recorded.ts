// Recording through the public API, and reading back what reached the disk.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect } from "vitest";
import { run } from "../../../src/entry/record.js";
import { folderReader } from "../../../src/files/folder-reader.js";
import { wireBytes } from "../../../src/format/http.js";
import { bodyEntry, readEntry } from "../../../src/read/content.js";
import { readRun } from "../../../src/read/run.js";
import { verify } from "../../../src/verify/verify.js";
import { tempDir } from "../../support/project.js";
import { latin1 } from "../../support/raw-server.js";

/** Runs `fn`, waits for the run to close, and checks that it verifies. What `fn` throws comes back as `error`. */
export async function record<T>(fn: () => T, options = {}) {
  const { promise, resolve: onClose } = deferred();
  const outcome = await run({ dir: tempDir(), onClose, ...options }, fn).then(
    ({ value }) => ({ value, error: undefined }),
    (error) => ({ value: undefined, error }),
  );
  return { ...outcome, ...(await stored(await promise)) };
}

function deferred() {
  let resolve: (value: unknown) => void;
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

export async function stored(closed) {
  expect(closed.error).toBeUndefined();
  const report = await verify(closed.dir);
  expect(report.rows.filter(({ result }) => result === "FAIL")).toEqual([]);
  const opened = await readRun(folderReader(closed.dir));
  const exchanges = [];
  for (const each of opened.records) {
    const load = async (message) => {
      const entry = bodyEntry(each.record, message);
      const bytes = Buffer.from(entry ? await readEntry(opened, each, entry) : []);
      const framing = message.framing && (await opened.reader.read(message.framing.file, 2 ** 20));
      return { ...message, entry, bytes, wire: latin1(wireBytes(message.head, bytes, framing)) };
    };
    for (const { request, response, ...rest } of each.record.stagewire.exchanges ?? []) {
      exchanges.push({
        ...rest,
        node: each.node,
        request: await load(request),
        response: response && (await load(response)),
      });
    }
  }
  return { closed, report, records: opened.records.map(({ record }) => record), exchanges, exchange: exchanges[0] };
}

/** Every file of a run and its name, gunzipped too where that is possible. */
export function everyByte(dir: string) {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files
    .flatMap(({ parentPath, name }) => {
      const bytes = readFileSync(join(parentPath, name));
      return [name, latin1(bytes), bytes[0] === 0x1f ? latin1(gunzipSync(bytes)) : ""];
    })
    .join("\n");
}

/** Nor in pieces: the texts of a stream's events, joined, must not spell it either. */
export function expectNoTrace(dir: string, key: string) {
  const all = everyByte(dir);
  const deltas = Array.from(all.matchAll(/"(?:content|text)":"([^"]{1,4})"/g), (match) => match[1]).join("");
  expect({ whole: all.includes(key), inPieces: deltas.includes(key) }).toEqual({ whole: false, inPieces: false });
}

/** What the socket carried, with a head's declared cuts made in it. */
export function withCuts(carried: string, { head_cuts = [] }) {
  const bytes = Buffer.from(carried, "latin1");
  for (const { start, end } of head_cuts) bytes.fill("*", Number(start), Number(end));
  return latin1(bytes);
}
