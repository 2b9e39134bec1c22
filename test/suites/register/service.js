// The ordinary service of ../shared/service, copied as it is, with a PostgreSQL and a Redis of its own.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const ROOT = resolve(import.meta.dirname, "../../..");
export const COMMAND = join(ROOT, JSON.parse(readFileSync(join(ROOT, "package.json"))).bin.stagewire);
export const SERVICE = resolve(import.meta.dirname, "../../../../shared/service");
export const DATABASE_PASSWORD = "Zq81vLx0pTe7wYk3";
export const API_KEY = "made-up-7Hq2Lm9Xc4Vb8Nz1";
export const SERVICE_TOKEN = "made-up-Rk4Tn8Wb2Yd6Hs1Jv5";
const REDIS_PASSWORD = "Pw3Nc7Xe1Gu5Ab9Q";

const run = promisify(execFile);
const tool = (name, program) => join(process.env.TOOLS, name, "bin", program);
/** PostgreSQL refuses to run as root. */
const NOBODY = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await promisify(server.close).call(server);
  return port;
}

export async function untilListening(child, port) {
  while (child.exitCode === null) {
    const socket = connect(port, "127.0.0.1");
    const isUp = await once(socket, "connect").then(Boolean, () => false);
    socket.destroy();
    if (isUp) return;
    await sleep(50);
  }
  throw new Error(`${child.spawnargs.join(" ")} ended with ${child.exitCode}`);
}

export async function stop(child, signal = "SIGTERM") {
  if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, "exit");
}

export async function untilPacked(store, count) {
  const packed = () => (existsSync(store) ? readdirSync(store).filter((name) => name.endsWith(".tar.br")).length : 0);
  for (let waited = 0; packed() < count; waited += 20) {
    assert(waited < 60_000, `only ${packed()} of ${count} requests were recorded`);
    await sleep(20);
  }
}

/** Starts all but the service's own server. `source` names another service with files of the same names. */
export async function startService({
  source = SERVICE,
  modules = join(import.meta.dirname, "node_modules"),
  needsPasswords = false,
} = {}) {
  const dir = mkdtempSync(join(tmpdir(), "stagewire-service-"));
  chmodSync(dir, 0o755);
  cpSync(source, dir, { recursive: true });
  symlinkSync(modules, join(dir, "node_modules"));
  const [database, redis, model] = [await freePort(), await freePort(), await freePort()];
  const env = {
    PATH: process.env.PATH,
    DATABASE_URL: `postgres://support:${DATABASE_PASSWORD}@127.0.0.1:${database}/postgres`,
    REDIS_PORT: String(redis),
    MODEL_PORT: String(model),
    OPENAI_API_KEY: API_KEY,
    ...(needsPasswords && { REDIS_PASSWORD, SERVICE_TOKEN }),
  };
  const children = [];
  async function start(port, program, args, options = {}) {
    const child = spawn(program, args, { cwd: dir, env, stdio: "ignore", ...options });
    children.unshift(child);
    await untilListening(child, port);
    return child;
  }
  const data = join(dir, "database");
  mkdirSync(data);
  if (NOBODY.uid) chownSync(data, NOBODY.uid, NOBODY.gid);
  writeFileSync(join(dir, "password"), DATABASE_PASSWORD);
  const login = needsPasswords ? ["-A", "scram-sha-256", "--pwfile", "password"] : ["-A", "trust"];
  await run(tool("postgres", "initdb"), ["-D", data, "-U", "support", ...login, "-N"], { cwd: dir, ...NOBODY });
  const settings = ["-D", data, "-p", String(database), "-h", "127.0.0.1", "-k", "", "-F"];
  await start(database, tool("postgres", "postgres"), settings, NOBODY);
  await start(redis, tool("redis", "redis-server"), [
    "--port",
    String(redis),
    "--bind",
    "127.0.0.1",
    "--save",
    "",
    "--requirepass",
    env.REDIS_PASSWORD ?? "",
  ]);
  await start(model, process.execPath, ["model.mjs"]);
  await run(tool("postgres", "pg_isready"), ["-d", env.DATABASE_URL]).catch(() => sleep(2000));
  const sql = (...args) =>
    run(tool("postgres", "psql"), [env.DATABASE_URL, "-v", "ON_ERROR_STOP=1", ...args], { cwd: dir });
  await sql("-f", "schema.sql");
  async function stopServers() {
    for (const child of children) await stop(child, child.spawnfile.endsWith("postgres") ? "SIGINT" : "SIGTERM");
  }
  return {
    dir,
    env,
    sql,
    redis: (...args) => run(tool("redis", "redis-cli"), ["-h", "127.0.0.1", "-p", String(redis), ...args]),
    stopServers,
    async serve(flags, script = "server.mjs") {
      const PORT = String(await freePort());
      const options = { env: { ...env, PORT }, stdio: ["ignore", "ignore", "pipe", "ipc"] };
      const child = await start(PORT, process.execPath, [...flags, script], options);
      child.stderr.on("data", (text) => /^stagewire: recording/.test(text) || process.stderr.write(text));
      const traffic = async (users) =>
        (await run(process.execPath, ["traffic.mjs", String(users)], { cwd: dir, env: { PORT, SERVICE_TOKEN } }))
          .stdout;
      return { child, origin: `http://127.0.0.1:${PORT}`, traffic };
    },
    async close() {
      await stopServers();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
