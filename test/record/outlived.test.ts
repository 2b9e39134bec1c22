// Streams that are consumed in less usual ways, and what a stage says beside its values.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { current, stage } from "../../src/entry/record.js";
import { tempDir } from "../support/project.js";
import { rawServer as openServer } from "../support/raw-server.js";
import { rawServer, response } from "../view/show/support.js";
import { allBytes, canary, record } from "./support.js";

const STOPPED = "the application stopped reading";
const returning = (value: any, options?): any => stage("s", () => value, options)();
const unfinished = (source = {}) => new ReadableStream({ start: (controller) => controller.enqueue("a"), ...source });

describe.each(["fail-closed", "fail-open"])("a fetched Response, under %s", (policy) => {
  const HALF = "HTTP/1.1 200 OK\r\ncontent-length: 8\r\n\r\nhalf";

  it("fails its stage if its body breaks off", async () => {
    const { url } = await rawServer(HALF);
    const get = stage("s", () => fetch(url));
    const recorded = await record(async () => expect((await get()).text()).rejects.toThrow("terminated"), { policy });
    expect(recorded.record("s").outcome).toMatchObject({ class: "error", status: "broke-off" });
  });

  it("does not answer for an earlier try", async () => {
    const { url } = await rawServer(HALF, response("whole"));
    const get = stage("s", async () => {
      await expect((await fetch(url)).text()).rejects.toThrow();
      return fetch(url);
    });
    const recorded = await record(async () => (await get()).text(), { policy });
    expect(recorded.record("s").outcome.class).toBe("ok");
  });

  it.each([undefined, "enough"])("is only partial if the application cancels it with %s", async (reason) => {
    const { origin } = await openServer(({ send }) => send(HALF));
    const get = stage("s", () => fetch(origin));
    const recorded = await record(async () => (await get()).body!.cancel(reason), { policy });
    expect(recorded.record("s")).toMatchObject({
      outcome: { class: "ok" },
      stagewire: { exchanges: [{ state: "partial" }] },
    });
  });
});

describe("a web stream", () => {
  it("is partial when it is cancelled while a read waits", async () => {
    const recorded = await record(async () => {
      const reader = returning(unfinished()).getReader();
      await reader.read();
      await Promise.all([reader.read(), reader.cancel()]);
    });
    expect(recorded.entry("s", "items").partial).toBe(STOPPED);
  });

  it("is partial when its pipe is aborted", async () => {
    const recorded = await record(async () => {
      const abort = new AbortController();
      const sink = new WritableStream({ write: () => void setImmediate(() => abort.abort()) });
      await expect(returning(unfinished()).pipeTo(sink, { signal: abort.signal })).rejects.toThrow();
    });
    expect([recorded.thrown, recorded.entry("s", "items").partial]).toEqual([undefined, STOPPED]);
  });

  it("ends when its source fails to cancel", async () => {
    const error = new Error("cannot cancel");
    const recorded = await record(() => returning(unfinished({ cancel: () => Promise.reject(error) })).cancel());
    expect([recorded.thrown, recorded.entry("s", "items").partial]).toEqual([error, STOPPED]);
  });

  it("is still whole after a refused cancel, and unlocked after a refused pipe", async () => {
    const recorded = await record(async () => {
      const stream = returning(new Blob(["hello"]).stream());
      await stream.pipeTo({}).catch(() => {});
      const reader = stream.getReader();
      await stream.cancel().catch(() => {});
      reader.releaseLock();
      return text(stream);
    });
    expect([recorded.value, recorded.entry("s", "items").partial]).toEqual(["hello", undefined]);
  });

  it("is unlocked after a loop that it failed", async () => {
    const stream = new ReadableStream({ pull: () => Promise.reject(new Error("broke")) }, { highWaterMark: 0 });
    const recorded = await record(() => text(returning(stream)));
    expect([recorded.thrown.message, stream.locked]).toEqual(["broke", false]);
  });

  it("ends with Readable.fromWeb, its items recorded or, where Node hides them, declared lost", async () => {
    const recorded = await record(() => text(Readable.fromWeb(returning(new Blob(["hello"]).stream()))));
    const { outputs, stagewire, emission } = recorded.record("s");
    expect([recorded.value, emission.gaps]).toEqual(["hello", []]);
    if (outputs.length > 0) expect(String(await recorded.read("s", "items"))).toBe("hello");
    else expect(stagewire.not_recorded).toMatchObject([{ reason: expect.stringContaining("Readable.fromWeb") }]);
    if (process.version.startsWith("v20.")) expect(outputs).toHaveLength(1);
  });

  it("ends when its reader is read past its own `read`", async () => {
    const recorded = await record(async () => {
      const reader = returning(new Blob(["hello"]).stream()).getReader();
      while (!(await ReadableStreamDefaultReader.prototype.read.call(reader)).done);
    });
    expect(recorded.record("s").stagewire.not_recorded).toMatchObject([{ name: "items" }]);
  });

  it("of bytes has branches of bytes", async () => {
    const recorded = await record(async () => {
      const reader = returning(new Blob(["hello"]).stream())
        .tee()[0]
        .getReader({ mode: "byob" });
      const read = () => reader.read(new Uint8Array(8));
      return [Buffer.from((await read()).value).toString(), (await read()).done];
    });
    expect([recorded.value, recorded.entry("s", "items").bytes]).toEqual([["hello", true], "5"]);
  });
});

it("records a cursor's rows, though its `next` gives no iterator results", async () => {
  class Cursor {
    #rows = [{ id: "a", done: true }, { id: "b" }];
    next = async () => this.#rows.shift();
    async *[Symbol.asyncIterator]() {
      for (let row = await this.next(); row; row = await this.next()) yield row;
    }
  }
  const recorded = await record(async () => {
    for await (const _ of returning(new Cursor()));
  });
  expect(await recorded.read("s", "items")).toEqual([{ id: "a", done: true }, { id: "b" }]);
});

it("claims no bytes of a Node stream that some were put back into", async () => {
  const recorded = await record(async () => {
    const stream = returning(Readable.from([Buffer.from("hello")], { objectMode: false }));
    await once(stream, "readable");
    stream.unshift(stream.read().subarray(2));
    return text(stream);
  });
  expect([recorded.value, recorded.record("s").outputs]).toEqual(["llo", []]);
  expect(recorded.record("s").stagewire.not_recorded).toMatchObject([{ name: "items" }]);
});

describe("what is withheld", () => {
  const EMAIL = "patient.nine@example.org";
  const BODY = JSON.stringify({ email: EMAIL });
  const withheld = { output: { withhold: true } };
  const use = stage("use", (_: unknown) => {});

  it("follows the text of a stream of bytes", async () => {
    const recorded = await record(async () => use(await text(returning(new Blob([BODY]).stream(), withheld))));
    expect(recorded.nodes).toContain("use");
    expect(allBytes(recorded.dir)).not.toContain(EMAIL);
  });

  it.each(["fail-closed", "fail-open"])("follows the JSON of a fetched Response, under %s", async (policy) => {
    const { url } = await rawServer(response(BODY));
    const lookUp = stage("s", () => fetch(url), withheld);
    const recorded = await record(async () => use((await (await lookUp()).json()).email), { policy });
    expect(recorded.nodes).toContain("use");
    expect(allBytes(recorded.dir)).not.toContain(EMAIL);
  });

  it("includes a file's name", async () => {
    const path = join(tempDir(), `${EMAIL}.txt`);
    writeFileSync(path, "notes");
    const recorded = await record(stage("s", () => current().file(path, { withhold: true })));
    expect(recorded.record("s").stagewire.withheld).toMatchObject([{ name: "file" }]);
    expect(allBytes(recorded.dir)).not.toContain(EMAIL);
  });
});

it.each<[string, (key: string) => unknown]>([
  ["a fact before the one that names it", (key) => current().assert({ note: `using ${key}`, apiKey: key })],
  ["a constant", (key) => current().assert({ apiKey: key }, { path: `x/${key}` })],
  ["the result, where a fact names it", (key) => [current().assert({ apiKey: key }), `used ${key}`]],
  ["a URL among the facts", (key) => current().assert({ db: `postgres://app:${key}@db/orders` })],
  ["a boundary's note", (key) => current().boundary("database", `postgres://app:${key}@db/orders`)],
  ["an error about a header", (key) => new Headers({ authorization: `Bearer ${key}\nx` })],
])("cuts a key from %s", async (_, fn) => {
  const key = canary();
  const recorded = await record(stage("s", () => fn(key)));
  expect(allBytes(recorded.dir)).not.toContain(key);
  expect(allBytes(recorded.dir)).toContain("*".repeat(key.length));
});

it("declares a citation whose id is no run's, and still verifies", async () => {
  const recorded = await record(stage("s", () => current().from({ id: "runs/a", head: `sha256:${"a".repeat(64)}` })));
  expect(recorded.record("s").stagewire.not_recorded).toMatchObject([{ side: "edge" }]);
});
