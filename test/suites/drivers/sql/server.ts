import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { exec } from "../../../support/project.js";

/** PostgreSQL on loopback, with its data in the empty folder `data`. */
export async function startPostgres(data: string) {
  const bin = join(process.env.TOOLS!, "postgres/bin");
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const port = String((probe.address() as AddressInfo).port);
  await once(probe.close(), "close");
  // PostgreSQL refuses to run as root.
  const uid = process.getuid!() || 65534;
  chownSync(data, uid, -1);
  const launch = (program: string, ...args: string[]) =>
    spawn(join(bin, program), args, { uid, cwd: data, stdio: "ignore" });
  expect(await once(launch("initdb", "--no-sync", "-E", "UTF8", "--username", "shop", data), "exit")).toEqual([
    0,
    null,
  ]);
  const server = launch("postgres", "-D", data, "-p", port, "-k", "", "-h", "127.0.0.1", "-F");
  const isReady = async () =>
    expect((await exec(join(bin, "pg_isready"), ["-h", "127.0.0.1", "-p", port])).code).toBe(0);
  await vi.waitFor(isReady, { timeout: 60_000, interval: 100 });
  return {
    url: `postgres://shop@127.0.0.1:${port}/postgres`,
    stop: async () => void (await Promise.all([once(server, "exit"), server.kill("SIGINT")])),
  };
}
