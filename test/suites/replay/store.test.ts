import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serve } from "../../replay/support.js";
import { cli, exec, root, tempDir } from "../../support/project.js";

const SERVICE = `
  import { createServer } from "node:http";
  import { text } from "node:stream/consumers";
  import { current } from "stagewire";
  const listener = async (request, response) => {
    const question = await text(request);
    if (request.headers.authorization !== "Bearer visitor-key-0123456789") return response.writeHead(401).end();
    const body = JSON.stringify({ prompt: "Be brief.", question, run: current().runId, year: new Date().getFullYear() });
    const answer = await (await fetch(process.env.MODEL, { method: "POST", body })).text();
    /* more */
    response.end(JSON.stringify({ answer }));
  };
  const server = createServer(listener).listen(0, "127.0.0.1", () => console.log(server.address().port));
  process.on("SIGTERM", () => process.exit());`;
const HEADER = ["--header", "authorization: Bearer visitor-key-0123456789"];

/** Records three requests to `source` under the flag. `replay` then tests an edited copy against them. */
async function recorded(source = SERVICE, config?: string) {
  const model = await serve((_, response, body) => response.end(body.includes("brief") ? "five days" : "a week"));
  const cwd = tempDir();
  const env = { ...process.env, MODEL: model.url };
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(root, join(cwd, "node_modules/stagewire"));
  writeFileSync(join(cwd, "server.mjs"), source);
  if (config) writeFileSync(join(cwd, "stagewire.config.mjs"), config);
  const child = spawn(process.execPath, ["--import", "stagewire/register", "server.mjs"], { cwd, env });
  const port = Number(await once(child.stdout, "data"));
  const headers = { authorization: "Bearer visitor-key-0123456789" };
  for (const body of ["refunds", "shipping", "invoices"])
    await (await fetch(`http://127.0.0.1:${port}/chat`, { method: "POST", headers, body })).text();
  child.kill();
  await once(child, "exit");
  const command = (...args) => exec(process.execPath, [cli, ...args], { cwd, env });
  const replay = (edit: [string | RegExp, string] | [], flags = HEADER, store = "runs") => {
    writeFileSync(join(cwd, "edited.mjs"), edit.length ? source.replace(...edit) : source);
    return command("replay", store, "--module", "edited.mjs", ...flags);
  };
  return { cwd, env, model, replay, command };
}

test("a script's store passes, a changed prompt is one finding, and nothing is sent", async () => {
  const { cwd, model, replay } = await recorded();
  const traces = () => [model.received(), readdirSync(join(cwd, "runs"))];
  const before = traces();
  expect(await replay([])).toMatchObject({ code: 0, stdout: expect.stringContaining("of 3 runs, 3 passed") });
  const { code, stdout } = await replay(["Be brief.", "Be <long>."], [...HEADER, "--junit", "reports/out.xml"]);
  expect([code, stdout.match(/^FAIL {2}3 runs/gm)?.length]).toEqual([1, 1]);
  expect(stdout).toContain('body.prompt "Be brief." → "Be <long>."');
  const xml = readFileSync(join(cwd, "reports/out.xml"), "utf8");
  expect([xml.match(/<testcase /g).length, xml.match(/<failure /g).length]).toEqual([3, 3]);
  expect(xml).not.toContain("<long>");
  expect(traces()).toEqual(before);
});

test("a cut credential is NOT RUN, and the filters choose runs", async () => {
  const { replay } = await recorded();
  expect(await replay([], [])).toMatchObject({ code: 2, stdout: expect.stringMatching(/now gets 401.*--header/) });
  expect((await replay([], [...HEADER, "--grep", "shipping"])).stdout).toContain("of 1 run, 1 passed");
});

test("a listener may be exported, and a module that cannot serve is named", async () => {
  const { replay } = await recorded();
  expect(await replay([/const server = .*/, "export default listener;"])).toMatchObject({ code: 0 });
  expect(await replay([/const server = .*/, ""])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("edited.mjs never listened"),
  });
  expect((await replay([/const server = .*/, "null.x;"])).stderr).toContain("edited.mjs could not be loaded");
});

test("a run that hangs and one that throws are a finding each, and the rest go on", async () => {
  const { replay } = await recorded();
  const more = `if (question === "refunds") return; if (question === "shipping") throw new Error("no ship");`;
  const { code, stdout } = await replay(["/* more */", more], [...HEADER, "--timeout", "4", "--json"]);
  const { runs, findings } = JSON.parse(stdout);
  expect([code, runs.map(({ result }) => result)]).toEqual([1, ["FAIL", "FAIL", "PASS"]]);
  expect(findings.map(({ rows }) => rows[0].detail)).toEqual([
    expect.stringContaining("did not end"),
    expect.stringContaining("no ship"),
  ]);
});

test("random ids and times are noise, but no change beside them is", async () => {
  const noisy = 'note: "id " + crypto.randomUUID() + " at " + new Date().toISOString() + " ok", due: Date.now() + 1e6';
  const { replay } = await recorded(SERVICE.replace("question, run", `${noisy}, question, run`));
  expect(await replay([])).toMatchObject({ code: 0, stdout: expect.stringContaining("left out as noise: body.note") });
  expect(await replay(['" ok"', '" no"'])).toMatchObject({ code: 1 });
  expect(await replay(["1e6", "2e6"])).toMatchObject({ code: 1 });
  const counting = await replay(['"Be brief."', '"Be " + (globalThis.n = (globalThis.n ?? 0) + 1) + "."']);
  expect(counting).toMatchObject({ code: 2, stdout: expect.stringContaining("from one replay to the next") });
});

test("--out keeps a baseline that cites its source, and is encrypted as that is", async () => {
  const { generateIdentity, identityToRecipient } = await import("age-encryption");
  const identity = await generateIdentity();
  const config = `export default { encrypt: { to: ["${await identityToRecipient(identity)}"] } };`;
  const { cwd, replay, command } = await recorded(SERVICE, config);
  writeFileSync(join(cwd, "stagewire.config.mjs"), "export default {};");
  writeFileSync(join(cwd, "me.txt"), identity);
  const flags = [...HEADER, "--identity", "me.txt"];
  const edit: [string, string] = ["{ answer }", "{ text: answer }"];
  expect(await replay(edit, [...flags, "--out", "next"])).toMatchObject({ code: 1 });
  expect(readdirSync(join(cwd, "next")).filter((name) => name.endsWith(".age"))).toHaveLength(3);
  expect(await replay(edit, flags, "next")).toMatchObject({ code: 0 });
  expect(await replay([], flags, "next")).toMatchObject({ code: 1 });
  expect(await command("verify", "next", "--identity", "me.txt")).toMatchObject({ code: 0 });
  const id = readdirSync(join(cwd, "runs"))
    .find((name) => name.endsWith(".age"))
    .split(".")[0];
  expect((await command("ls", "next", "--cites", id, "--identity", "me.txt")).stdout).toContain(`${id}-replay-`);
});

test("node:test can have one test for each run", async () => {
  const { cwd, env } = await recorded();
  writeFileSync(
    join(cwd, "server.mjs"),
    SERVICE.replace("/* more */", 'if (question === "shipping") response.write("!");'),
  );
  const file = `
    import { after, test } from "node:test";
    import { openSuite } from "stagewire/replay";
    const suite = await openSuite("runs", "server.mjs", { headers: { authorization: "Bearer visitor-key-0123456789" } });
    after(() => suite.close());
    for (const id of suite.ids) test(id, () => suite.assert(id));`;
  writeFileSync(join(cwd, "runs.test.mjs"), file);
  const { stdout } = await exec(process.execPath, ["--test", "--test-reporter=tap", "runs.test.mjs"], { cwd, env });
  expect(stdout).toMatch(/# pass 2\n# fail 1/);
  expect(stdout).toContain("response.body");
});

test("--live sends only the changed prompts, and shows each run's old and new output", async () => {
  const { model, replay } = await recorded();
  const [edit, flags]: [[string, string], string[]] = [
    ["Be brief.", "Be long."],
    [...HEADER, "--live", model.url],
  ];
  const before = model.received();
  expect([(await replay([], flags)).code, model.received()]).toEqual([0, before]);
  const { code, stdout } = await replay(edit, [...flags, "--out", "next"]);
  expect([code, stdout.split("Old and new outputs")[1].match(/"five days" → "a week"/g).length]).toEqual([1, 3]);
  expect(await replay(edit, HEADER, "next")).toMatchObject({ code: 0 });
});

test("a pipeline's store: the clock is the run's, and a damaged run is one finding", async () => {
  const cwd = tempDir();
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(root, join(cwd, "node_modules/stagewire"));
  const source = `import { current, stage } from "stagewire";
    export default stage("date", (word) => [word, new Date().toISOString().slice(0, 10), current().ticket()]);`;
  writeFileSync(join(cwd, "pipeline.mjs"), source);
  const record = `import { run } from "stagewire"; import pipeline from "./pipeline.mjs"; import { mock } from "node:test";
    mock.timers.enable({ apis: ["Date"], now: Date.parse("2020-02-03T12:00:00Z") });
    for (const id of ["a", "b", "c"]) await (await run({ id, input: id, tags: { user: id } }, pipeline)).closed;`;
  writeFileSync(join(cwd, "record.mjs"), record);
  await exec(process.execPath, ["record.mjs"], { cwd });
  rmSync(join(cwd, "runs/b/artifacts"), { recursive: true });
  const args = [cli, "replay", "runs", "--module", "pipeline.mjs", "--json"];
  const { code, stdout } = await exec(process.execPath, args, { cwd });
  const results = Object.fromEntries(JSON.parse(stdout).runs.map(({ id, result }) => [id, result]));
  expect([code, results]).toEqual([2, { a: "PASS", b: "NOT-RUN", c: "PASS" }]);
});

test("a replay that is kept has its source's tags, also without the config that gave them", async () => {
  const { cwd, replay, command } = await recorded(SERVICE, 'export default { tags: { user: "u-17" } };');
  writeFileSync(join(cwd, "stagewire.config.mjs"), "export default {};");
  expect(await replay([], [...HEADER, "--out", "next"])).toMatchObject({ code: 0 });
  expect(JSON.parse((await command("ls", "next", "--tag", "user=u-17", "--json")).stdout).runs).toHaveLength(3);
  expect(readdirSync(join(cwd, "next"))).toHaveLength(3);
  for (const used of ["next", "runs"]) {
    // The server may have exited before it had compressed its last run, which then has a journal too.
    const before = readdirSync(join(cwd, used));
    const refused = await replay([], [...HEADER, "--out", used]);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining(`${used} is not empty`) });
    expect(readdirSync(join(cwd, used))).toEqual(before);
  }
});
