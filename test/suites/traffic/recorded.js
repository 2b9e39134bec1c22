// A service whose traffic has been recorded, and whose servers are left running behind taps that count what reaches them.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { COMMAND, freePort, SERVICE_TOKEN, startService, stop, untilPacked } from "../register/service.js";

const SERVICES = {
  chat: { requestsPerUser: 4, flags: [] },
  tickets: {
    requestsPerUser: 6,
    flags: ["--header", `authorization: Bearer ${SERVICE_TOKEN}`],
    source: join(import.meta.dirname, "tickets"),
    modules: join(import.meta.dirname, "node_modules"),
    needsPasswords: true,
  },
};

async function tap(port) {
  const seen = { connections: 0, bytes: 0 };
  const server = createServer((client) => {
    seen.connections++;
    const real = connect(port, "127.0.0.1").on("error", () => client.destroy());
    client.on("error", () => real.destroy()).on("data", (bytes) => (seen.bytes += bytes.length));
    client.pipe(real).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { seen, server, port: String(server.address().port) };
}

export async function recordService(name, users) {
  const { requestsPerUser, flags, ...options } = SERVICES[name];
  const service = await startService(options);
  const { dir, env } = service;
  const database = new URL(env.DATABASE_URL);
  const taps = {
    database: await tap(database.port),
    redis: await tap(env.REDIS_PORT),
    model: await tap(env.MODEL_PORT),
  };
  database.port = taps.database.port;
  Object.assign(env, { DATABASE_URL: database.href, REDIS_PORT: taps.redis.port, MODEL_PORT: taps.model.port });

  const store = join(dir, "runs");
  const server = await service.serve(["--import", "stagewire/register"]);
  const answers = await server.traffic(users);
  await untilPacked(store, users * requestsPerUser);
  await stop(server.child);

  const folders = [dir];
  const refunds = (folder) =>
    existsSync(join(folder, "refunds.log")) ? readFileSync(join(folder, "refunds.log"), "utf8") : "";
  return {
    store,
    answers,
    runs: users * requestsPerUser,
    modelOrigin: `http://127.0.0.1:${env.MODEL_PORT}`,
    /** All that has reached the real servers so far. */
    effects: () => ({
      ...Object.fromEntries(Object.entries(taps).map(([server, { seen }]) => [server, { ...seen }])),
      refunds: folders.map(refunds).join(""),
    }),
    /** A copy of the service's code with one file edited. */
    edited(file, ...texts) {
      const folder = mkdtempSync(join(dir, "edited-"));
      folders.push(folder);
      for (const each of readdirSync(dir).filter((each) => each.endsWith(".mjs")))
        cpSync(join(dir, each), join(folder, each));
      let code = readFileSync(join(folder, file), "utf8");
      for (let i = 0; i < texts.length; i += 2) {
        assert.equal(code.split(texts[i]).length, 2, `${file} must hold this once: ${texts[i]}`);
        code = code.replace(texts[i], () => texts[i + 1]);
      }
      writeFileSync(join(folder, file), code);
      return folder;
    },
    async replay({ cwd = dir, from = store, more = [] } = {}) {
      const args = [COMMAND, "replay", from, "--module", "server.mjs", "--json", ...flags, ...more];
      const settings = {
        cwd,
        env: { ...env, PORT: await freePort(), NODE_COMPILE_CACHE: join(dir, "compiled") },
        maxBuffer: 2 ** 28,
      };
      return new Promise((done) =>
        execFile(process.execPath, args, settings, (error, stdout, stderr) =>
          done({
            code: error ? error.code : 0,
            text: stdout + stderr,
            report: stdout ? JSON.parse(stdout) : undefined,
          }),
        ),
      );
    },
    async stopServers() {
      for (const { server } of Object.values(taps)) server.close();
      await service.stopServers();
    },
    close: service.close,
  };
}
