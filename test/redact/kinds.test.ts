// How far each kind of secret reaches.
import { writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { current, run, stage } from "../../src/entry/record.js";
import { learnFromFields } from "../../src/redact/head.js";
import { looksRandom } from "../../src/redact/looks.js";
import { Secrets } from "../../src/redact/secrets.js";
import { CAPACITY } from "../../src/redact/shared.js";
import { WINDOW_BYTES } from "../../src/redact/windows.js";
import { allBytes, record } from "../record/support.js";
import { tempDir } from "../support/project.js";
import { chunk, chunkedHead, LAST_CHUNK, ok, rawServer } from "../support/raw-server.js";
import { hex, noise, stars, TOKENS } from "./samples.js";

const echo = stage("echo", (value) => value);
const get = stage("get", async (url: string, headers = {}) => (await fetch(url, { headers })).text());
const laterRunKeeps = async (text: string) => (await (await record(() => echo(text))).read("echo")) === text;
const knows = (secrets: Secrets, text: string) => secrets.findValues(Buffer.from(text)).length > 0;

describe("a certain secret", () => {
  test("is cut from later runs, unless it is short", async () => {
    await record(() => echo(1), { secrets: ["plain words, named", "test"] });
    expect([await laterRunKeeps("plain words, named"), await laterRunKeeps("the latest")]).toEqual([false, true]);
  });

  test("is not pushed out by guesses, and nor is a key that was sent", () => {
    const [named, sent, guessed] = [hex(32), hex(32), hex(32)];
    const secrets = new Secrets([named]);
    secrets.send(sent);
    secrets.guess(guessed);
    expect(knows(new Secrets(), guessed)).toBe(true);
    for (let i = 0; i < CAPACITY.guessed; i++) secrets.guess(hex(32));
    expect([named, sent, guessed].map((value) => knows(new Secrets(), value))).toEqual([true, true, false]);
  });

  test("stays known to the run that sent it, after other runs' keys have pushed it out", () => {
    const [secrets, sent] = [new Secrets(), hex(32)];
    secrets.send(sent);
    for (let i = 0; i < CAPACITY.sent; i++) new Secrets().send(hex(32));
    expect([knows(secrets, sent), knows(new Secrets(), sent)]).toEqual([true, false]);
  });

  test("is found as a URL, a form, XML or any language's JSON spells it", () => {
    const value = 'Zoë "F" <z@x.org>/+';
    const json = JSON.stringify(value);
    const written = [
      new URL(`http://localhost/${value}`).href,
      encodeURIComponent(value),
      `${new URLSearchParams({ a: value })}`,
      JSON.stringify(JSON.stringify(json)),
      json.replace("ë", "\\u00eb"),
      json.replace("<", "\\u003c").replace(">", "\\u003e"),
      "Zoë &quot;F&quot; &lt;z@x.org&gt;/+",
    ];
    expect(written.filter((text) => !knows(new Secrets([value]), text))).toEqual([]);
  });

  test.each([
    ["VENDOR_API_KEY_TEAM_A", hex(32), true],
    ["DB_PASSWORD_PROD", "plain words in a variable", true],
    ["SMTP_PASS", "hunter2-22", true],
    ["SEARCH_ADMIN_KEY", hex(32), true],
    ["JIRA_PROJECT_KEY", "shipping-policy", false],
    ["KMS_KEY_ID", hex(32), false],
    ["PASSWORD_POLICY", "at-least-twelve", false],
    ["DB_PASSWORD", "postgres", false],
    ["SIGNING_KEY", "/run/secrets/signing.pem", false],
  ])("%s=%s is one: %s", (name, value, isSecret) => {
    vi.stubEnv(name, value);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(knows(new Secrets().learnEnvironment(), value)).toBe(isSecret);
  });
});

describe("a guess", () => {
  test("is cut where it was found, and elsewhere only if it looks random", async () => {
    const token = hex(32);
    const recorded = await record(() => echo({ password: "refund was denied", token }));
    expect(await recorded.read("echo")).toEqual({ password: stars("refund was denied"), token: stars(token) });
    expect([await laterRunKeeps("Your refund was denied."), await laterRunKeeps(token)]).toEqual([true, false]);
  });

  test("from an outgoing header is cut from its whole run, and from a visitor's is not", async () => {
    const { origin } = await rawServer(({ send }) => send(ok("")));
    const key = "plain-words-as-a-key";
    const { dir } = await record(async () => [await get(origin, { "x-api-key": key }), echo(key)]);
    expect([allBytes(dir).includes(key), await laterRunKeeps(key)]).toEqual([false, true]);
    const secrets = new Secrets();
    learnFromFields({ secrets: secrets }, [["x-api-key", key]], "incoming");
    expect(knows(secrets, key)).toBe(false);
  });

  test("looks random if it is a key, and not if people write it", () => {
    const keys = Array.from({ length: 300 }, () => [hex(16), hex(32), noise(24), crypto.randomUUID()]).flat();
    expect(keys.filter((key) => !looksRandom(key)).length).toBeLessThan(3);
    const written = `shipping-policy internationalization getElementByIdAndNameOrClass claude-3-5-sonnet-20241022
      gpt-4o-mini-2024-07-18 Qwen2.5-72B-Instruct 2026-12-29T03:17:30Z ORD-2026-000123456 someone2@example.org
      https://example.org/v1/chat/completions Geschwindigkeitsbeschraenkung 1766696524000123 MAX_OUTPUT_TOKENS`;
    expect(written.split(/\s+/).filter(looksRandom)).toEqual([]);
  });

  test("of another run, or a new cookie, makes no run read its files again", async () => {
    const { origin } = await rawServer(({ send }) => send(ok("", `Set-Cookie: bm=${hex(32)}`)));
    let value: unknown;
    await record(async () => {
      echo("first");
      new Secrets().guess(hex(32));
      await get(origin);
      value = vi.spyOn(Secrets.prototype, "findValues");
    });
    onTestFinished(() => void vi.restoreAllMocks());
    expect(value).not.toHaveBeenCalled();
  });

  test("is cut from earlier files if another run made it known first", async () => {
    const apiKey = hex(32);
    const { dir } = await record(() => [echo(`early ${apiKey}`), new Secrets().guess(apiKey), echo({ apiKey })]);
    expect(allBytes(dir)).not.toContain(apiKey);
  });
});

describe.each([
  ["a pattern", "000-12-3456", { secrets: [/\b\d{3}-\d{2}-\d{4}\b/y] }],
  ["a pattern beyond ASCII", "Zoë Q", { secrets: [/Zo\p{L} Q/u] }],
  ["current().secret()", "Zyx", {}],
])("%s", (name, secret, options) => {
  const text = `Dear\n${secret}, hello`;
  const masked = (fn) => record(() => (name.startsWith("current") && current().secret(secret)) || fn(), options);
  const expectGone = ({ dir }) => expect(Buffer.from(allBytes(dir), "latin1").includes(secret)).toBe(false);

  test("is cut from values, and the rest is kept", async () => {
    const recorded = await masked(() => echo({ text, json: JSON.stringify(text), bytes: Buffer.from(text) }));
    const left = text.replace(secret, stars);
    expect(await recorded.read("echo")).toEqual({ text: left, json: JSON.stringify(left), bytes: Buffer.from(left) });
    expect(await laterRunKeeps(text)).toBe(true);
  });

  test("is cut from errors and facts", async () => {
    const fail = stage("fail", () => Promise.reject(current().assert({ text }) ?? new Error(text)));
    expectGone(await masked(fail));
  });

  test("is cut across a stream's items, and across events and chunks", async () => {
    const pieces = (whole: string) => whole.match(/.{1,2}/gs);
    const events = pieces(text).map((content) => `data: ${JSON.stringify({ content })}\n\n`);
    const { origin } = await rawServer(({ send }) =>
      send(
        chunkedHead("Content-Type: text/event-stream"),
        ...events.map((event) => chunk(Buffer.from(event))),
        LAST_CHUNK,
      ),
    );
    const items = stage("items", function* () {
      yield* pieces(text).map((content) => ({ content }));
    });
    const recorded = await masked(async () => [
      [...items()],
      await stage("events", async () => void (await (await fetch(origin)).text()))(),
    ]);
    const body = String(await recorded.read("events", "http-1.response"));
    const fromEvents = body.match(/\{.*\}/g).map((event) => JSON.parse(event));
    for (const list of [await recorded.read("items", "items"), fromEvents]) {
      expect(list.map(({ content }) => content).join("")).toBe(text.replace(secret, stars));
    }
  });

  test("is cut from a form and a path", async () => {
    const { origin } = await rawServer(({ send }) => send(ok("")));
    const body = new URLSearchParams({ text });
    const recorded = await masked(
      stage("post", async () => void (await fetch(`${origin}/${secret}`, { method: "POST", body }))),
    );
    expect(String(await recorded.read("post", "http-1.request"))).toMatch(/^text=Dear%0A\*+%2C\+hello$/);
    expect(recorded.record("post").stagewire.exchanges[0].url).toMatch(/\/\*+$/);
  });
});

describe("masking", () => {
  test("reaches the arguments of the stage that asks for it, and a number", async () => {
    const greet = stage("greet", (user) => [current().secret(user.name), current().secret(user.pin)]);
    const recorded = await record(() => greet({ name: "Zyx", pin: 4711, score: 0.4711 }));
    expect(await recorded.read("greet", "arg0")).toEqual({ name: "***", pin: "****", score: 0.4711 });
  });

  test("takes a whole character where a pattern matches half of it", () => {
    expect(new Secrets([/id:./]).cutText("id:😀 and id:x")).toBe("******* and ****");
  });

  test("keeps its place in a text with a byte-order mark and CRLF", async () => {
    const recorded = await record(() => echo("\uFEFFé 1111\r\n".concat("ü 2222\r\n".repeat(9999))), {
      secrets: [/\d{4}\b/],
    });
    expect(await recorded.read("echo")).toBe("é ****\n".concat("ü ****\n".repeat(9999)));
  });

  test("leaves the sizes of a body's chunks alone", async () => {
    const { origin } = await rawServer(({ send }) => send(chunkedHead(), chunk("a".repeat(0x4711)), LAST_CHUNK));
    const recorded = await record(() => get(origin), { secrets: ["4711"] });
    expect(recorded.record("get").stagewire.exchanges[0].response.framing.cuts).toBeUndefined();
  });

  test("covers a secret of any length", async () => {
    const long = noise(20_000);
    expect(await (await record(() => [current().secret(long), echo(`<${long}>`)])).read("echo")).toBe(
      `<${stars(long)}>`,
    );
  });

  test("skips what is unset, declares what it cannot use, and does nothing outside a run", async () => {
    current().secret("outside");
    const recorded = await record(
      () => [current().secret(undefined), current().secret({} as string), echo("outside")],
      { policy: "fail-open" },
    );
    expect([await recorded.read("echo"), recorded.closed.complete]).toEqual(["outside", false]);
    await expect(run({ dir: tempDir(), secrets: [{} as string] }, echo)).rejects.toMatchObject({
      code: "bad-argument",
    });
  });
});

describe("a token is cut whole", () => {
  test("when the first piece of a stream already looks like one", async () => {
    const token = TOKENS.Anthropic();
    const items = stage("items", function* () {
      yield* [token.slice(0, 60), token.slice(60)];
    });
    expect((await (await record(() => [...items()])).read("items", "items")).join("")).toBe(stars(token));
  });

  test("where a file's block or a body's window ends inside it", async () => {
    const [token, path] = [TOKENS.Anthropic(), `${tempDir()}/big`];
    const across = (boundary: number) => `${" ".repeat(boundary - 60)}${token} end`;
    writeFileSync(path, across(5 * 2 ** 18));
    const { origin } = await rawServer(({ send }) => send(ok(across(WINDOW_BYTES))));
    const { dir } = await record(
      stage("s", async () => void [await current().file(path), await (await fetch(origin)).text()]),
    );
    expect(allBytes(dir).match(/ \*+ end/g)).toEqual(Array(2).fill(` ${stars(token)} end`));
  });
});
