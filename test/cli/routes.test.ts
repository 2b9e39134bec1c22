import { once } from "node:events";
import { writeFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { run, stage } from "../../src/entry/record.js";
import { stagewire, stagewireProcess, tempDir } from "../support/project.js";
import { listen, ok, rawServer } from "../support/raw-server.js";

async function recorded(call) {
  return (await (await run({ dir: tempDir() }, call)).closed).dir;
}

async function originsRow(dir: string, origins: string[]) {
  const policy = join(tempDir(), "policy.yaml");
  writeFileSync(policy, `origins: ${JSON.stringify(origins)}`);
  const { stdout } = await stagewire("verify", dir, "--policy", policy, "--json");
  return JSON.parse(stdout).rows.find((row) => JSON.stringify(row).includes("origins")).result;
}

test.each(["in a stage", "outside one"])("origins judges a proxy and the server behind it, %s", async (where) => {
  const { origin } = await rawServer(({ send }) => send(ok("hi")));
  const call = async () => text((await once(http.get(origin, { path: "http://vendor.test/a" }), "response"))[0]);
  const dir = await recorded(where === "in a stage" ? stage("call", call) : call);
  expect(await originsRow(dir, ["http://vendor.test"])).toBe("FAIL");
  expect(await originsRow(dir, [origin])).toBe("FAIL");
  expect(await originsRow(dir, [origin, "http://vendor.test"])).not.toBe("FAIL");
});

test("an HTTP/2 exchange is judged by its session's server, and is shown raw with a decoded head", async () => {
  const origin = await listen(http2.createServer().on("stream", (stream) => stream.end("the answer")));
  const session = http2.connect(origin);
  onTestFinished(() => session.destroy());
  const dir = await recorded(stage("call", () => text(session.request({ ":authority": "vendor.test" }))));
  expect([await originsRow(dir, ["http://vendor.test"]), await originsRow(dir, [origin])]).toEqual(["FAIL", "PASS"]);
  expect((await stagewire("show", dir, "call")).stdout).toContain(`http://vendor.test/ at ${origin}`);
  const raw = await stagewireProcess("show", dir, "call", "--raw");
  expect(raw).toMatchObject({ code: 0, stdout: expect.stringMatching(/:status: 200\r\n.*\r\n\r\nthe answer$/s) });
  expect(raw.stderr).toContain("the response head is decoded fields");
});
