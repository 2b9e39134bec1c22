import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { allBytes } from "../../record/support.js";
import { exec } from "../../support/project.js";
import { sampleOf, slowTest } from "../../support/slow.js";
import { opened } from "../server/support.js";
import { FLAG, project, runsIn, serve, TAG_BY_USER } from "./support.js";

const RECIPIENT = "age19jvwy6naq7rqll8psujpegcem6qqd44ctrms7fyffrzavuzswqlskgk8e7";

const SERVER = `
import { createSocket } from "node:dgram";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { current, run, stage } from "stagewire";
import { recordMiddleware } from "stagewire/server";

const ask = async (body) => (await fetch(process.env.VENDOR, { method: "POST", body })).text();
const own = recordMiddleware({ dir: "own", when: ({ url }) => url !== "/private", tags: ({ json }) => ({ own: json.user }) });
const statsd = createSocket("udp4").unref();
const viaHelper = (request, response) => own(request, response, async () => response.end(await ask(await text(request))));
const routes = {
  "/health": (_, response) => (current().tag({ probe: "yes" }), response.end("ok")),
  async "/chat"(request, response) {
    const body = await text(request);
    current().tag({ plan: "free" });
    response.write("Well. ");
    response.end(await stage("shout", (answer) => answer.toUpperCase())(await ask(body.slice(0, 40))));
  },
  async "/later"(request, response) {
    const body = await text(request);
    response.end("queued");
    setTimeout(ask, 20, body);
  },
  "/metric": (_, response) => statsd.send("hits:1|c", process.env.PORT, "127.0.0.1", () => response.end("ok")),
  "/metric-then-call": (_, response) => statsd.send("hits:1|c", process.env.PORT, "127.0.0.1", async () => response.end(await ask("q"))),
  "/helper": viaHelper,
  "/private": viaHelper,
  "/call-then-helper": (request, response) => ask("first").then(() => viaHelper(request, response)),
  "/run": async (_, response) => response.end((await run({ dir: "own", packed: true }, stage("ask", ask))).value),
  "/exit": async (_, response) => (await ask("last"), response.write("going", () => process.exit())),
};
createServer((request, response) => routes[request.url](request, response)).listen(process.env.PORT, "127.0.0.1");
`;

async function start(files: Record<string, string> = TAG_BY_USER, flag = FLAG, env = {}) {
  const dir = project({ "server.mjs": SERVER, ...files });
  return { dir, store: join(dir, "runs"), ...(await serve(dir, [...flag, "server.mjs"], { env })) };
}

test.for(["--import", "--require"])("%s makes a complete run of a request that calls something", async (flag) => {
  const { store, post, output } = await start(TAG_BY_USER, [flag, "stagewire/register"]);
  expect(await (await post("/health", {})).text()).toBe("ok");
  expect(existsSync(store)).toBe(false);

  const answer = await (await post("/chat", { user: "u-1" })).text();
  const [run] = await runsIn(store, 1);
  expect(run).toMatchObject({ complete: true, tags: { user: "u-1", plan: "free" } });
  expect(run.outcomes).toEqual({ shout: "ok", request: "ok" });
  expect([await run.received(), await run.sent()]).toEqual(['{"user":"u-1"}', answer]);
  expect(run.record("request").emission.policy).toBe("fail-open");
  expect(run.record("request").stagewire.exchanges).toHaveLength(1);
  expect(output).toEqual({ stdout: "", stderr: `stagewire: recording requests to ${store}\n` });
});

slowTest("a first call after the response still has its request, and a body past 1 MiB is declared", async () => {
  const { store, post } = await start();
  await post("/later", { user: "u-2" });
  const [late] = await runsIn(store, 1);
  expect([late.complete, late.tags, await late.sent()]).toEqual([true, { user: "u-2" }, "queued"]);
  expect(late.record("request").stagewire.exchanges).toHaveLength(1);

  await (await post("/chat", "a".repeat(2 ** 20))).text();
  await (await post("/chat", "a".repeat(2 ** 20 + 1))).text();
  const [, held, lost] = await runsIn(store, 3);
  expect([held.complete, (await held.received()).length, lost.complete]).toEqual([true, 2 ** 20, false]);
});

slowTest("a withheld body that was too large to hold leaves no copy in the run", async () => {
  const { store, post } = await start({ "stagewire.config.mjs": "export default { inputLabel: { withhold: true } };" });
  await (await post("/chat", `Ada has a rare illness.${" ".repeat(2 ** 20)}`)).text();
  expect(await (await runsIn(store, 1))[0].everything()).not.toMatch(/rare illness/i);
});

slowTest("a handler that records by itself gives its own run and no other", async () => {
  const { dir, store, post } = await start();
  for (const path of ["/helper", "/private", "/call-then-helper", "/run"])
    expect(await (await post(path, { user: "u-3" })).text()).toContain("You asked");
  const runs = await runsIn(join(dir, "own"), 3);
  expect(runs.map(({ tags }) => tags)).toEqual([{ own: "u-3" }, { own: "u-3" }, {}]);
  await runsIn(store, 0);
});

test("an open run is closed when the process exits", async () => {
  const { store, post, child } = await start();
  await Promise.all([once(child, "exit"), post("/exit", {})]);
  const id = readdirSync(store).find((name) => name.endsWith(".tar"))!;
  const run = await opened(join(store, id.replace(".tar", "")));
  expect([run.complete, await run.sent()]).toEqual([false, "going"]);
});

slowTest("a store that cannot be written and a tags function that throws each give one warning", async () => {
  const config = { "stagewire.config.mjs": "export default { tags: ({ json }) => ({ user: json.user.id }) };" };
  for (const [env, code] of [
    [{ STAGEWIRE_DIR: "server.mjs/runs" }, "write-failed"],
    [{}, "bad-tag"],
  ] as const) {
    const { post, output, child } = await start(config, FLAG, env);
    for (let i = 0; i < 3; i++) expect(await (await post("/chat", {})).text()).toBe("Well. YOU ASKED: {}");
    await Promise.all([once(child, "close"), post("/exit", {})]);
    expect(output.stderr.match(/\[.*\] StagewireWarning/g)).toEqual([`[${code}] StagewireWarning`]);
  }
});

test("under fail-closed, a request that cannot be recorded fails", async () => {
  const config = { "other.mjs": 'await 0; export default { policy: "fail-closed", dir: "server.mjs/runs" };' };
  const { post, child } = await start(config, FLAG, { STAGEWIRE_CONFIG: "other.mjs" });
  await expect(post("/chat", {}).then((response) => response.text())).rejects.toThrow();
  await vi.waitFor(async () => expect((await post("/health", {})).status).toBe(200));
  expect(child.exitCode).toBeNull();
});

test.for(
  sampleOf(
    [
      ["export default { tag: {} };", /has no option "tag"\. It takes when, dir, .*tags/],
      ['export default { policy: "open" };', /policy must be "fail-closed" or "fail-open"; got "open"/],
      ["export const dir = 'runs';", /must export an object of options, as in `export default/],
      ["export default { dir: , };", /stagewire\.config\.mjs:1\n.*Unexpected token/s],
      ["export default { when: async () => false };", /cannot wait for an async `when`/],
      [
        `import { pushTo } from "stagewire/store"; export default { encrypt: { to: ["${RECIPIENT}"] }, push: pushTo("far") };`,
        /With encrypt, push must say where the keys go/,
      ],
    ] as const,
    5,
  ),
)("the config %s stops the process at its start", async ([config, message]) => {
  const cwd = project({ "stagewire.config.mjs": config });
  const { code, stdout, stderr } = await exec(process.execPath, [...FLAG, "-p", "'started'"], { cwd });
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(`stagewire: ${join(cwd, "stagewire.config.mjs")}: `);
  expect(stderr).toMatch(message);
});

test.for([
  ["stagewire.config.cjs", "module.exports = { tag: {} };", /has no option "tag"/],
  ["stagewire.config.json", "{}", /Write it in JavaScript, as stagewire\.config\.mjs/],
] as const)("%s is not passed over in silence", async ([name, text, message]) => {
  const { code, stderr } = await exec(process.execPath, [...FLAG, "-p", "1"], { cwd: project({ [name]: text }) });
  expect(code).toBe(2);
  expect(stderr).toMatch(message);
});

slowTest("a failed push is heard of by a process that exits as soon as it has drained", async () => {
  const main = `import { drain, run } from "stagewire";
    run({ push: async () => { throw new Error("no bucket"); } }, () => 1);
    drain().then(() => process.exit());`;
  const { stderr } = await exec(process.execPath, ["main.mjs"], { cwd: project({ "main.mjs": main }) });
  expect(stderr).toMatch(/push failed for run \w+: no bucket/);
});

slowTest("a missing config stops it too, and a process that serves nothing says nothing", async () => {
  const start = (env: object) => exec(process.execPath, [...FLAG, "-p", "1"], { cwd: project(), env });
  expect(await start({ STAGEWIRE_CONFIG: "lost.mjs" })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("lost.mjs: There is no such file"),
  });
  expect(await start({})).toEqual({ code: 0, stdout: "1\n", stderr: "" });
});

slowTest("a datagram opens no run, and is declared in one that a call opens", async () => {
  const { store, post } = await start();
  await (await post("/metric", {})).text();
  expect(existsSync(store)).toBe(false);
  await (await post("/metric-then-call", {})).text();
  const [run] = await runsIn(store, 1);
  expect(run.record("request").coverage.boundaries).toMatchObject([{ note: expect.stringContaining("udp://") }]);
});

test("a job's run takes the config's store and protections", async () => {
  const job = `import { run, stage } from "stagewire";
    for (const dir of [undefined, "own"])
      await (await run({ dir, id: "job", ticket: "sw1:first?user=u-1;", input: "private words" }, () => stage("s", () => "hunter22")())).closed;`;
  const runJob = async (config: string) => {
    const cwd = project({ "stagewire.config.mjs": `export default { dir: "kept", ${config} };`, "job.mjs": job });
    expect(await exec(process.execPath, [...FLAG, "job.mjs"], { cwd })).toMatchObject({ code: 0, stderr: "" });
    return ["kept", "own"].map((store) => join(cwd, store));
  };
  const [encrypted, withheld] = await Promise.all([
    runJob(`encrypt: { to: ["${RECIPIENT}"] }`),
    runJob('secrets: ["hunter22"], inputLabel: { withhold: true }'),
  ]);
  for (const store of encrypted)
    expect(readdirSync(store).filter((name) => name[0] !== "_")).toEqual(["job.tar.br.age"]);
  for (const store of withheld) expect(allBytes(join(store, "job"))).not.toMatch(/private words|hunter22/);
});
