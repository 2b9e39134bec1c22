import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:http2";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test, vi } from "vitest";
import WebSocket from "ws";
import { FLAG, project, runsIn, serve, TAG_BY_USER } from "../../integrations/register/support.js";

const app = (name: string) => join(import.meta.dirname, "apps", name);
const NODES = (process.env.STAGEWIRE_NODES ?? "20 22 24 26").split(" ");
const nodeOf = (major: string) =>
  process.version.startsWith(`v${major}.`) ? process.execPath : join(process.env.TOOLS!, `node${major}/bin/node`);

/** All of a response but its date. */
async function answerOf(origin: string, path: string, body: string | undefined, isHttp2: boolean) {
  const [method, headers] = [body ? "POST" : "GET", { "content-type": "application/json" }];
  if (!isHttp2) {
    const response = await fetch(origin + path, { method, headers, body });
    return {
      headers: { ...Object.fromEntries(response.headers), date: "" },
      status: response.status,
      text: await response.text(),
    };
  }
  const session = connect(origin);
  const stream = session.request({ ":method": method, ":path": path, ...headers }).end(body);
  const [head] = await once(stream, "response");
  return {
    headers: { ...head, date: "" },
    status: head[":status"],
    text: await text(stream).finally(() => session.close()),
  };
}

const chatBody = (n: number) =>
  JSON.stringify({ user: `u-${n}`, question: `Where is the order with the number ${n}?` });

function traffic({ origin }, users: number, isHttp2 = false) {
  const chats = Array.from({ length: users }, (_, n) => answerOf(origin, "/chat", chatBody(n), isHttp2));
  return Promise.all([...chats, answerOf(origin, "/health", undefined, isHttp2)]);
}

/** Each chat is one complete run, with its own request, call and answer. */
async function expectRuns(dir: string, answers: { text: string }[]) {
  const runs = await runsIn(join(dir, "runs"), answers.length - 1);
  expect(new Set(runs.map(({ tags }) => tags.user)).size).toBe(runs.length);
  for (const run of runs) {
    const n = Number(run.tags.user.slice(2));
    const { question } = JSON.parse(chatBody(n));
    expect(answers[n].text).toBe(`You asked: ${question}`);
    expect([run.complete, await run.received(), await run.sent()]).toEqual([true, chatBody(n), answers[n].text]);
    expect(run.record("request").stagewire.exchanges).toHaveLength(1);
    expect(new Set((await run.everything()).match(/the number \d+/g))).toEqual(new Set([`the number ${n}`]));
  }
  return runs;
}

describe.each(["express", "fastify", "hono", "nest", "http", "http2", "http2-streams"])("%s", (name) => {
  const isHttp2 = name.startsWith("http2");
  let bare: unknown;

  test.for(NODES)("on Node %s, answers as it does without the flag", async (major) => {
    bare ??= await traffic(await serve(project(), [app(`${name}.js`)]), 3, isHttp2);
    const dir = project(TAG_BY_USER);
    const server = await serve(dir, [...FLAG, app(`${name}.js`)], { program: nodeOf(major) });
    const answers = await traffic(server, 3, isHttp2);
    expect(answers).toEqual(bare);
    await expectRuns(dir, answers);
    expect(server.output).toEqual({ stdout: "", stderr: `stagewire: recording requests to ${dir}/runs\n` });
  });
});

const NODE_OPTIONS = FLAG.join(" ");
const tsx = join(import.meta.dirname, "node_modules/.bin/tsx");

test.for([
  ["NODE_OPTIONS and npm start", ["start", "--silent"], { program: "npm", env: { NODE_OPTIONS } }],
  ["tsx", [...FLAG, app("typed.ts")], { program: tsx }],
  ["tsx and NODE_OPTIONS", [app("typed.ts")], { program: tsx, env: { NODE_OPTIONS } }],
  ["cluster mode", [...FLAG, app("cluster.js")], {}],
  ["the flag twice", ["--require", "stagewire/register", ...FLAG, app("http.js")], {}],
] as any[])("with %s", async ([, args, options]) => {
  const dir = project({
    ...TAG_BY_USER,
    "package.json": JSON.stringify({ scripts: { start: `node ${app("http.js")}` } }),
  });
  const server = await serve(dir, args, options);
  await expectRuns(dir, await traffic(server, 4));
  await vi.waitFor(
    () => expect(server.output).toEqual({ stdout: "", stderr: `stagewire: recording requests to ${dir}/runs\n` }),
    20_000,
  );
});

describe.each(["otel", "sentry"])("beside %s", (tracer) => {
  const own = ["--import", app(`${tracer}.js`)];

  test.for([
    ["after", [...own, ...FLAG]],
    ["before", [...FLAG, ...own]],
  ] as const)("%s its flag, each request's span names its run", async ([, flags]) => {
    const dir = project(TAG_BY_USER);
    const runs = await expectRuns(dir, await traffic(await serve(dir, [...flags, app("express.js")]), 3));
    const links = runs.map(({ id, record }) => `${record("request").assertions.trace_id} ${id}`);
    await vi.waitFor(
      () => expect(readFileSync(join(dir, "spans"), "utf8").split("\n")).toEqual(expect.arrayContaining(links)),
      20_000,
    );
  });
});

test("200 requests at once are neither lost nor mixed", async () => {
  const dir = project(TAG_BY_USER);
  await expectRuns(dir, await traffic(await serve(dir, [...FLAG, app("express.js")]), 200));
});

test("files, uploads, event streams and WebSockets come to no harm, in flat memory", async () => {
  const dir = project();
  const file = randomBytes(5 * 2 ** 20);
  mkdirSync(join(dir, "public"));
  writeFileSync(join(dir, "public/file.bin"), file);
  const { origin } = await serve(dir, ["--expose-gc", ...FLAG, app("express.js")]);
  const get = async (path: string) => Buffer.from(await (await fetch(origin + path)).arrayBuffer());
  const form = new FormData();
  form.set("file", new Blob([file]));
  const upload = async (query: string) =>
    (await fetch(`${origin}/upload${query}`, { method: "POST", body: form })).text();
  const digest = createHash("sha256").update(file).digest("hex");
  /** The stream's last line is the memory in use just before it ends. */
  const expectFlatStream = async (query: string, before: number) => {
    const events = await get(`/events${query}`);
    expect(events.lastIndexOf("\n") + 1).toBe(32 * 2 ** 20);
    expect(Number(events.subarray(32 * 2 ** 20)) - before).toBeLessThan(12 * 2 ** 20);
  };

  expect((await get("/file.bin")).equals(file)).toBe(true);
  expect(await upload("")).toBe(digest);
  const socket = new WebSocket(origin.replace("http", "ws"));
  await once(socket, "open");
  socket.send("Hello?");
  expect(String((await once(socket, "message"))[0])).toBe("You asked: Hello?");
  socket.close();
  const before = Number(await get("/memory"));
  await expectFlatStream("", before);
  for (let i = 0; i < 20; i++) await get("/file.bin");
  expect(Number(await get("/memory")) - before).toBeLessThan(4 * 2 ** 20);
  expect(existsSync(join(dir, "runs"))).toBe(false);

  await expectFlatStream("?ask=1", before);
  expect(await upload("?ask=1")).toBe(digest);
  expect((await fetch(`${origin}/throw`)).status).toBe(500);
  const [stream, uploaded, thrown] = await runsIn(join(dir, "runs"), 3);
  expect([stream.complete, uploaded.complete]).toEqual([true, false]);
  expect(thrown.record("request").outcome).toMatchObject({ class: "error", body: "it threw" });
});

test("a disk that takes no more gives one warning, and the service goes on", async () => {
  const dir = project();
  // Under this limit on a file's size, the journal fits and no record does.
  const limited = ["-c", 'trap "" XFSZ; ulimit -f 2; exec "$@"', "sh", process.execPath, ...FLAG, app("http.js")];
  const server = await serve(dir, limited, { program: "sh" });
  for (let i = 0; i < 3; i++) expect((await traffic(server, 3))[0].text).toContain("You asked");
  await vi.waitFor(() => expect(server.output.stderr.match(/StagewireWarning/g)).toHaveLength(1));
});
