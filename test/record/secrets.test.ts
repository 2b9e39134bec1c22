import { writeFileSync } from "node:fs";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { current, digestOf, stage } from "../../src/entry/record.js";
import { digestBytes, digestHex } from "../../src/format/digest.js";
import { tempDir } from "../support/project.js";
import { slowTest } from "../support/slow.js";
import { allBytes, canary, PINNED, record, warnings } from "./support.js";

const echo = stage("echo", (value) => value, { rederivable: true, instrument: PINNED });
const stars = (text: string) => "*".repeat(text.length);

describe("a named secret", () => {
  it.each<[string, (key: string) => unknown]>([
    ["text", (key) => echo(`use ${key}\r\n`)],
    ["bytes", (key) => echo(Buffer.from(key))],
    ["data", (key) => echo({ deep: [new Set([key])], [key]: 1, url: new URL(`http://localhost/${key}`) })],
    ["an ill-formed string", (key) => echo(`\ud800${key}`)],
    ["an error", (key) => stage("s", () => Promise.reject(Object.assign(new Error(key), { code: key, name: key })))()],
    ["an error outside any stage", (key) => Promise.reject(new Error(key))],
    ["a config", (key) => stage("s", () => 1, { instrument: { ...PINNED, config: { any: key } } })()],
    ["facts", (key) => stage("s", () => current().assert({ [key]: [key] }, { k: key }))()],
    ["names and notes", (key) => stage("s", () => [current().output(key, 1), current().boundary(key, key)])()],
    ["a set", (key) => stage("s", () => current().set("set", [key, { key }]))()],
    ["chunks", (key) => stage("s", () => current().chunks("c", `a ${key}`, [{ start: 0, end: 8 }]))()],
    ["claims", (key) => stage("s", () => current().claims([{ text: key, result: "couldn't-check", reason: key }]))()],
  ])("is cut from %s", async (_, use) => {
    const key = canary();
    const recorded = await record(() => use(key), { secrets: [key, undefined], input: { anywhere: key } });
    expect(allBytes(recorded.dir)).not.toContain(key);
    expect(allBytes(recorded.dir)).not.toContain(digestHex(digestBytes(key)));
  });

  it("is overwritten in place, declared, and unchanged for the application", async () => {
    const key = `${canary()}"/+é`;
    const recorded = await record(() => echo({ note: `a ${key} b`, bytes: Buffer.from(key) }), { secrets: [key] });
    expect(recorded.value.note).toBe(`a ${key} b`);
    const cut = "*".repeat(Buffer.byteLength(key));
    expect(await recorded.read("echo")).toEqual({ note: `a ${cut} b`, bytes: Buffer.from(cut) });
    expect(recorded.entry("echo", "result").cuts).toHaveLength(2);
  });

  it("is found when a stream splits it between items", async () => {
    const key = canary();
    const pieces = `my key is ${key}!`.match(/.{1,5}/g)!;
    const recorded = await record(
      () => {
        const from = (name: string, wrap) => [
          ...stage(name, function* () {
            yield* pieces.map(wrap);
          })(),
        ];
        return [
          from("deltas", (text) => ({ id: "same", delta: { text } })),
          from("bytes", (text) => Buffer.from(text)),
        ];
      },
      { secrets: [key] },
    );
    expect((await recorded.read("deltas", "items")).map(({ delta }) => delta.text).join("")).toBe(
      `my key is ${stars(key)}!`,
    );
    expect(String(await recorded.read("bytes", "items"))).toBe(`my key is ${stars(key)}!`);
  });

  it.each([String, Buffer.from])("is cut from a stream that is left just before its end", async (wrap) => {
    const key = canary();
    const pieces = stage("s", function* () {
      yield* [key.slice(0, 9), key.slice(9, -1), key.slice(-1)].map((piece) => wrap(piece));
    });
    const recorded = await record(
      () => {
        const [first, second] = pieces();
        return [first, second];
      },
      { secrets: [key] },
    );
    expect([await recorded.read("s", "items")].flat().join("")).toBe(stars(key.slice(1)));
  });

  slowTest("is cut from a file wherever the blocks fall", async () => {
    const [key, path] = [canary(), `${tempDir()}/big`];
    writeFileSync(path, `${key}.`.repeat(100_000));
    const recorded = await record(
      stage("s", async () => {
        await current().file(path);
        await current().file(path, { name: "digest-only", keep: false });
      }),
      { secrets: [key] },
    );
    expect(String(await recorded.read("s", "big")) === `${stars(key)}.`.repeat(100_000)).toBe(true);
    expect(recorded.record("s").stagewire.not_recorded).toMatchObject([{ name: "digest-only" }]);
  });
});

describe("a secret that nobody named", () => {
  it("is learned from the environment", async () => {
    const [key, password] = [canary(), canary()];
    vi.stubEnv("VENDOR_API_KEY", key);
    vi.stubEnv("DATABASE_URL", `postgres://app:${password}@localhost/db`);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await (await record(() => echo(`${key} ${password}`))).read("echo")).toBe(
      `${stars(key)} ${stars(password)}`,
    );
  });

  it.each<[string, (key: string) => unknown]>([
    ["a field", (apiKey) => ({ options: { apiKey } })],
    ["a field with a doubtful name", (token) => ({ token })],
    ["a header", (key) => new Map([["Authorization", `Bearer ${key}`]])],
    ["a URL's password", (key) => `https://me:${key}@localhost/`],
    ["a URL's query", (key) => new URL(`https://localhost/?key=${key}`)],
    [
      "a client",
      (apiKey) =>
        new (class Client {
          apiKey = apiKey;
          fetch = () => {};
        })(),
    ],
  ])("is learned from %s, and cut from an earlier argument too", async (_, holder) => {
    const key = canary();
    const recorded = await record(() => stage("s", (..._args) => key)([Buffer.from(key), key], holder(key)));
    expect(allBytes(recorded.dir)).not.toContain(key);
    expect(await recorded.read("s", "arg0")).toEqual([Buffer.from(stars(key)), stars(key)]);
  });

  it("is cut only where it was found, if it is short", async () => {
    const recorded = await record(() => echo({ password: "hunter2", text: "a hunter2 joke" }));
    expect(await recorded.read("echo")).toEqual({ password: "*******", text: "a hunter2 joke" });
  });

  it("is cut from what the run had written already", async () => {
    const [key, warned] = [canary(), warnings()];
    const recorded = await record(() => [echo(`early ${key}`), echo({ apiKey: key })]);
    expect(await recorded.read("echo")).toBe(`early ${stars(key)}`);
    expect(await warned()).toEqual([]);
  });

  it("is cut from an earlier result that is handed on under a credential's name", async () => {
    const key = canary();
    const use = stage("use", () => 1, { inputs: [{ name: "apiKey" }] });
    const recorded = await record(() => use(echo(key)));
    expect(await recorded.read("use", "apiKey")).toBe(stars(key));
    expect(allBytes(recorded.dir)).not.toContain(key);
  });

  it("is cut from an earlier result that is handed on once it is known, which then cites no equal bytes", async () => {
    const [key, prose] = [canary(), "A text that is long enough to be an edge: "];
    const use = stage("use", () => 1);
    const recorded = await record(() => use({ apiKey: key }, echo(prose + key)));
    expect(await recorded.read("use", "arg1")).toBe(prose + stars(key));
    expect(recorded.record("use").stagewire.edges).toBeUndefined();
    expect(allBytes(recorded.dir)).not.toContain(key);
  });

  it("leaves ordinary data alone", async () => {
    const data = {
      max_tokens: "100000000000000",
      logprobs: ["internationalization", ".addEventListener", "-".repeat(64)].map((token) => ({ token })),
      key: "reports/2026/final-report.pdf",
      nextPageToken: "CiAKGjBpNDd2Nmp2Zml2",
      secret: "The secret of good bread is time.",
      author: "Ada-Lovelace-1815",
      docs: "Connect with postgres://user:password@host/db and ?key=value.",
      url: "https://localhost/search?q=tokens&key=name",
    };
    const recorded = await record(() => echo(data));
    expect([await recorded.read("echo"), recorded.entry("echo", "result").cuts]).toEqual([data, undefined]);
    expect(recorded.entry("echo", "result").digest).toBe(digestOf(data));
  });
});
