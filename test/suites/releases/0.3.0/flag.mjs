// From guide.md, recording.md and testing.md: the flag, its config file, and a store as tests.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { openSuite } from "stagewire/replay";
import { hasMembers, json, stagewire } from "./command.mjs";

const SERVER = `
  import { createServer } from "node:http";
  import { text } from "node:stream/consumers";
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.end("ready");
    const { question } = JSON.parse(await text(request));
    const body = JSON.stringify({ prompt: "Be brief.", question });
    response.end(await (await fetch(process.env.MODEL_URL + "/chat", { method: "POST", body })).text());
  }).listen(0, "127.0.0.1", () => process.send?.(server.address().port, () => process.disconnect()));
  process.once("SIGTERM", () => server.close());`;
writeFileSync("server.mjs", SERVER);
writeFileSync("changed.mjs", SERVER.replace("Be brief", "Be thorough"));
writeFileSync(
  "stagewire.config.mjs",
  `export default {
    tags: ({ headers, json }) => ({ tenant: headers["x-tenant"], user: json?.user }),
    when: ({ url }) => !url?.startsWith("/admin"),
    secrets: [/DE[0-9]{20}/],
  };`,
);

const server = spawn(process.execPath, ["--import", "stagewire/register", "server.mjs"], {
  env: { ...process.env, STAGEWIRE_DIR: "traffic" },
  stdio: ["ignore", "ignore", "inherit", "ipc"],
});
process.once("exit", () => server.kill());
const [port] = await once(server, "message");
const origin = `http://127.0.0.1:${port}`;
async function ask(path, user, question) {
  const headers = { "content-type": "application/json", "x-tenant": "acme" };
  await (await fetch(origin + path, { method: "POST", headers, body: JSON.stringify({ user, question }) })).text();
}
assert.equal(await (await fetch(origin)).text(), "ready");
await ask("/", "u-17", "Refunds to DE89370400440532013000?");
await ask("/", "u-42", "Shipping costs?");
await ask("/admin", "u-1", "Anything?");
server.kill();
await once(server, "exit");

assert.equal(readdirSync("traffic").filter((name) => name.endsWith(".tar.br")).length, 2);
const { runs } = json("ls traffic --tag user=u-17");
assert.deepEqual(
  runs.map(({ tags }) => tags),
  [{ tenant: "acme", user: "u-17" }],
);
assert.match(stagewire(`show traffic/${runs[0].id} request`), /Refunds to \*{22}\?/);
assert.match(stagewire("show traffic --tag user=u-42"), /Shipping costs/);
stagewire("verify traffic --require complete");

const replayed = json("replay traffic --module server.mjs --junit replay.xml");
hasMembers(replayed, "runs findings notes summary");
hasMembers(replayed.runs[0], "id result seconds");
assert.equal(readFileSync("replay.xml", "utf8").match(/<testcase /g).length, 2);
const { findings } = json("replay traffic --module changed.mjs", 1);
hasMembers(findings[0], "result count example rows");
assert.equal(findings[0].count, 2);

const suite = await openSuite("traffic", "server.mjs", { filters: { tags: { user: "u-17" } } });
assert.deepEqual([...suite.ids], [runs[0].id]);
await suite.assert(runs[0].id);
await suite.close();
