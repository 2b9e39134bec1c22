// Plants a secret by source, spelling, carrier and moment, and searches the closed run with decoders of its own.
// `npm test` runs a sample, and the suite `slow` every combination.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { brotliDecompressSync, gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { current, stage } from "../../src/entry/record.js";
import { record } from "../record/support.js";
import { tempDir } from "../support/project.js";
import { listen } from "../support/raw-server.js";
import { sampleOf } from "../support/slow.js";

const SEED = process.env.STAGEWIRE_SEED ?? "planted";
const sha256 = (data) => createHash("sha256").update(data).digest();
const pieces = (text) => text.match(/.{1,5}/gs);
const post = async (url, init = {}) => (await (await fetch(url, { method: "POST", ...init })).arrayBuffer()).byteLength;
const during = (fn, options = {}) => stage("carry", fn, options)();
const teach = (fn, ...args) => stage("teach", fn)(...args);

/** How the run comes to know the secret. */
const SOURCES = {
  "current().secret()": (secret) => current().secret(secret),
  "a field's name": (secret) => teach(() => 1, { apiKey: secret }),
  "a bearer token": (secret, { url }) => teach(() => post(url, { headers: { authorization: `Bearer ${secret}` } })),
  "a header with a plain name": (secret, { url }) => teach(() => post(url, { headers: { "x-acme-access": secret } })),
  "an OAuth code": (secret, { url }) => teach(() => post(`${url}/callback?code=${encodeURIComponent(secret)}`)),
  "a response": (secret, { answer }) => teach(() => post(answer(JSON.stringify({ access_token: secret })))),
  "a withheld argument": (secret) => stage("teach", () => 1, { inputs: [{ withhold: true }] })({ patient: secret }),
};

const SPELLINGS = {
  plain: (secret) => secret,
  "escaped for JSON twice": (secret) => JSON.stringify(JSON.stringify(secret).replaceAll("/", "\\/")),
  "percent-encoded": encodeURIComponent,
  base64: (secret, n) => btoa(`${"ab:".slice(n % 3)}${secret}!`),
  base64url: (secret, n) => Buffer.from(`${"ab:".slice(n % 3)}${secret}`).toString("base64url"),
};

async function drain(items) {
  const stream = stage("carry", async function* () {
    yield* items;
  });
  for await (const _ of stream());
}

/** Each puts the text into the run. */
const CARRIERS = {
  "a text, and an edge from it": (text) =>
    stage("use", () => 1)(during(() => `A long line\r\nthat holds ${text} and more`)),
  "an object, and an edge from it": (text) => stage("use", () => 1)(during(() => ({ list: [{ note: text }] }))),
  "a key": (text) => during(() => new Map([[text, { [text]: 1 }]])),
  bytes: (text) => during(() => Buffer.from(`\0${text}`)),
  "bytes in an object": (text) => during(() => ({ data: Buffer.from(`\0${text}`) })),
  "a fact": (text) => during(() => current().assert({ seen: [text] }, { note: text })),
  "an error": (text) =>
    during(() => Promise.reject(new Error(`no ${text}`, { cause: new Error(text) }))).catch(() => {}),
  "a setting": (text) => during(() => 1, { instrument: { id: "tool", version: "1", config: { note: text } } }),
  "a set": (text) => during(() => current().set("rows", ["first", { note: text }, text, Buffer.from(text)])),
  chunks: (text) =>
    during(() => current().chunks("chunks", `See ${text} here`, ["See", text], { document: `${text}.md` })),
  claims: (text) =>
    during(() =>
      current().claims([{ text, result: "supported", parent: `See ${text}`, start: 4, end: 4 + text.length }]),
    ),
  "a file": (text) => {
    const file = join(tempDir(), "notes.txt");
    writeFileSync(file, `See ${text}`);
    return during(() => current().file(file));
  },
  "a stream's items": (text) => drain(pieces(text).map((content) => ({ content }))),
  "interleaved choices": (text) =>
    drain(
      pieces(text).flatMap((content) => [
        { index: 0, content: "and so " },
        { index: 1, content },
      ]),
    ),
  "a spooled stream": (text) => drain([...pieces(text).map((piece) => Buffer.from(piece)), Buffer.alloc(1.2e6, " ")]),
  "a request's body": (text, { url }) => during(() => post(url, { body: `see ${text}` })),
  "a request's path": (text, { url }) => during(() => post(`${url}/v1/${text.replace(/["\\]/g, "")}`)),
  "a compressed response": (text, { answer }) =>
    during(() => post(answer(gzipSync(`see ${text}`), { "content-encoding": "gzip" }))),
  "a response's events": (text, { answer }) => {
    const events = pieces(text).map((content) => `data: ${JSON.stringify({ content })}\n\n`);
    return during(() => post(answer(events.join(""), { "content-type": "text/event-stream" })));
  },
};

const MOMENTS = {
  before: async (learn, carry) => [await learn(), await carry()],
  after: async (learn, carry) => [await carry(), await learn()],
  "inside a stage around both": (learn, carry) => stage("outer", async () => void [await carry(), await learn()])(),
};

/** Every way to read the bytes, through several layers of encoding. */
function* readings(bytes: Buffer, depth = 0): Generator<string> {
  const text = bytes.toString("latin1");
  yield text;
  if (depth === 3) return;
  const inner = [percentDecode(text).replace(/\\+(["/])/g, "$1")];
  if (text.startsWith("\x1f\x8b")) inner.push(gunzipSync(bytes).toString("latin1"));
  const streamed = Array.from(text.matchAll(/"content":"((?:[^"\\]|\\.)*)"/g), (match) => match[1]);
  inner.push(streamed.filter((piece) => piece !== "and so ").join(""));
  const runs = (text.match(/[\w+/-]{16,}/g) ?? []).filter((run) => !/^[\da-f]+$/.test(run));
  inner.push(
    runs
      .flatMap((run) => [0, 1, 2, 3].map((skip) => Buffer.from(run.slice(skip), "base64").toString("latin1")))
      .join("\n"),
  );
  for (const each of inner) if (each !== text && each !== "") yield* readings(Buffer.from(each, "latin1"), depth + 1);
}

/** The files of a store. A tar is read here, and not by stagewire. */
function* filesOf(store: string): Generator<[string, Buffer]> {
  for (const entry of readdirSync(store, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const bytes = readFileSync(join(entry.parentPath, entry.name));
    const tar = entry.name.endsWith(".tar.br") ? brotliDecompressSync(bytes) : Buffer.alloc(0);
    if (tar.length === 0) yield [entry.name, bytes];
    for (let at = 0; at < tar.length && tar[at] !== 0; ) {
      const size = Number.parseInt(tar.toString("latin1", at + 124, at + 135), 8);
      yield [tar.toString("latin1", at, tar.indexOf(0, at)), tar.subarray(at + 512, at + 512 + size)];
      at += 512 * (1 + Math.ceil(size / 512));
    }
  }
}

/** The files that hold any ten characters of the secret, or the digest of a text that was planted. */
function holders(dir: string, secret: string, planted: string) {
  const signs = [...Array.from(secret.slice(9), (_, at) => secret.slice(at, at + 10)), sha256(planted).toString("hex")];
  return [...filesOf(dirname(dir))].flatMap(([name, bytes]) => {
    const start = bytes.subarray(0, 2 ** 15);
    return [name, ...readings(start)].some((text) => signs.some((sign) => text.includes(sign))) ? name : [];
  });
}

async function plant(name, learn, spelling, carrier, moment) {
  const random = sha256(`${SEED} ${name}`);
  const secret = `q7Zk2${random.toString("base64url", 0, 9)}/x9+${random.toString("base64url", 9, 18)}`.replace(
    /[-_]/g,
    "W",
  );
  const planted = SPELLINGS[spelling](secret, random[30]);
  const answers = [["{}"]];
  const server = createServer((request, response) => {
    const [body, headers] = answers[Number(/^\/answers\/(\d+)/.exec(request.url)?.[1] ?? 0)];
    request.resume().on("end", () => response.writeHead(200, headers).end(body));
  });
  const url = await listen(server);
  const vendor = { url, answer: (...answer) => `${url}/answers/${answers.push(answer) - 1}` };
  const both = () =>
    MOMENTS[moment](
      () => learn(secret, vendor),
      () => CARRIERS[carrier](planted, vendor),
    );
  const bystander = stage("bystander", () => "order 4711, request 3f2b8c1e-9a47-4d6b-b1c5-7e20f9d4a8c3");
  // `record` also checks that the run verifies.
  const recorded = await record(async () => void [bystander(), await both()], { packed: random[31] % 2 === 0 });
  expect([recorded.thrown, recorded.closed.error, recorded.manifest.gaps]).toEqual([undefined, undefined, undefined]);
  expect(await recorded.read("bystander")).toBe(bystander());
  return holders(recorded.dir, secret, planted);
}

const pairs = Object.keys(SPELLINGS).flatMap((spelling) => Object.keys(CARRIERS).map((carrier) => [spelling, carrier]));
const cases = Object.keys(SOURCES)
  .flatMap((source) => pairs.flatMap((pair) => Object.keys(MOMENTS).map((moment) => [source, ...pair, moment])))
  // docs/secrets.md: a setting is not withheld.
  .filter(([source, , carrier]) => !(source === "a withheld argument" && carrier === "a setting"));

test.each(sampleOf(cases, 47))("%s, %s, in %s, learned %s", async (source, ...rest) => {
  expect(await plant([source, ...rest].join(), SOURCES[source], ...rest)).toEqual([]);
});

test.each(sampleOf(pairs, 11))("the search finds what the run never learns: %s, in %s", async (spelling, carrier) => {
  expect(await plant(`${spelling} ${carrier}`, () => {}, spelling, carrier, "after")).not.toEqual([]);
});
