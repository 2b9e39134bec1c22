import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serve } from "../../replay/support.js";
import { cli, exec, root, tempDir } from "../../support/project.js";

const ASK = `const ask = async (body) => ({ answer: await (await fetch(process.env.MODEL, { method: "POST", body: body.question })).text() });`;
const EXPRESS = `import express from "express"; import compression from "compression";
  const app = express().use(compression({ threshold: 0 })); /* first */
  app.use(express.json()).post("/chat", async (request, response) => response.json({ ...(await ask(request.body)), ip: request.ip }));`;
const EXPRESS_LISTENS = `const server = app.listen(0, "127.0.0.1", () => console.log(server.address().port));`;

const FRAMEWORKS = {
  Express: [EXPRESS, EXPRESS_LISTENS],
  "Express with recordMiddleware": [
    `import { recordMiddleware } from "stagewire/server"; ${EXPRESS.replace("/* first */", "app.use(recordMiddleware({}));")}`,
    EXPRESS_LISTENS,
  ],
  Fastify: [
    `import Fastify from "fastify"; const app = Fastify();
     app.register(async (plugin) => plugin.post("/chat", (request) => ask(request.body)));`,
    "await app.listen({ port: 0 }); console.log(app.server.address().port);",
  ],
  Hono: [
    `import { Hono } from "hono"; import { serve } from "@hono/node-server";
     const app = new Hono().post("/chat", async (c) => c.json(await ask(await c.req.json())));`,
    `serve({ fetch: app.fetch, port: 0, hostname: "127.0.0.1" }, ({ port }) => console.log(port));`,
  ],
};

test.for(Object.entries(FRAMEWORKS))(
  "%s replays as a script and as an export",
  { timeout: 120_000 },
  async ([name, [app, listens]]) => {
    const model = await serve((_, response, body) => response.end(`about ${body}`));
    const [cwd, env] = [tempDir(), { ...process.env, MODEL: model.url }];
    mkdirSync(join(cwd, "node_modules/@hono"), { recursive: true });
    symlinkSync(root, join(cwd, "node_modules/stagewire"));
    for (const library of ["express", "compression", "fastify", "hono", "@hono/node-server"])
      symlinkSync(join(import.meta.dirname, "node_modules", library), join(cwd, "node_modules", library));
    const script = [ASK, app, listens, 'process.on("SIGTERM", () => process.exit());'].join("\n");
    writeFileSync(join(cwd, "server.mjs"), script);
    const child = spawn(process.execPath, ["--import", "stagewire/register", "server.mjs"], { cwd, env });
    const url = `http://127.0.0.1:${Number(await once(child.stdout, "data"))}/chat`;
    const headers = { "content-type": "application/json" };
    for (const question of ["refunds", "x".repeat(90_000)])
      await (await fetch(url, { method: "POST", headers, body: JSON.stringify({ question }) })).text();
    child.kill();
    await once(child, "exit");

    const before = model.received();
    const one = join(
      "runs",
      readdirSync(join(cwd, "runs")).find((file) => file.includes(".tar")),
    );
    expect(await exec(process.execPath, [cli, "replay", one, "--module", "server.mjs"], { cwd, env })).toMatchObject({
      code: 0,
    });
    for (const [source, code, verdict] of [
      [script, 0, "2 passed"],
      // Only its own adapter can turn a fetch handler's response into the bytes that were recorded.
      [
        [ASK, app, "export default app;"].join("\n"),
        ...(name === "Hono" ? [2, "script that listens"] : [0, "2 passed"]),
      ],
      [script.replace("answer:", "text:"), 1, "FAIL  2 runs"],
    ]) {
      writeFileSync(join(cwd, "server.mjs"), source);
      const result = await exec(process.execPath, [cli, "replay", "runs", "--module", "server.mjs"], { cwd, env });
      expect([result.stdout + result.stderr, result.code]).toEqual([expect.stringContaining(verdict), code]);
    }
    expect(model.received()).toBe(before);
  },
);
