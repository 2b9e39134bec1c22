import { execFile, fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, describe, expect, test } from "vitest";
import { tempDir } from "../../support/project.js";

const servers = fork(join(import.meta.dirname, "servers.js"), { execArgv: [] });
const [ports] = await once(servers, "message");
afterAll(() => servers.disconnect());

const tcp = (port: number) => `socket: it used tcp://127.0.0.1:${port},`;

describe.each(["before", "after"])("a client that was opened %s the first run", (when) => {
  test.each([
    ["mysql2", tcp(ports.sql)],
    ["mongodb", tcp(ports.mongo)],
    ["ws", tcp(ports.echo)],
    ["WebSocket", tcp(ports.echo)],
    ["logger", tcp(ports.sink)],
    ["udp", "socket: it used udp://127.0.0.1:"],
    ["execSync", "process: it used true,"],
    ["spawn", "process: it used cat,"],
    ["worker", "worker: it used a worker thread,"],
    ["piscina", "worker: it used double.js,"],
  ])("%s", async (name, boundary) => {
    const flags = "WebSocket" in globalThis ? [] : ["--experimental-websocket"];
    const args = [...flags, join(import.meta.dirname, "crowd.js"), name, when, tempDir(), JSON.stringify(ports)];
    const { users, idle } = JSON.parse((await promisify(execFile)(process.execPath, args, { timeout: 60_000 })).stdout);
    expect(users).toEqual(Array(20).fill(expect.stringContaining(`work ${boundary}`)));
    expect(users.join()).not.toContain("stagewire.");
    expect(idle).toEqual(Array(5).fill(""));
  });
});
