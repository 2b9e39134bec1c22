import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { current, stage } from "../../../src/entry/record.js";
import { seal } from "../../../src/entry/store.js";
import { counts, json, modelStage, record } from "../../catalog/support.js";
import { exec, root, tempDir } from "../../support/project.js";
import { installed } from "../package/consumer.js";

const sql = (...args: string[]) => exec(process.execPath, [join(installed, "dist/cli.js"), "sql", ...args], {});

async function rows(store: string, query: string) {
  const { stdout, stderr } = await sql(store, query, "--json");
  expect(stderr).toBe("");
  return JSON.parse(stdout).rows;
}

test("a query covers sealed and unsealed runs, and gives the same without the catalog", async () => {
  const [store, ask] = [join(tempDir(), "Zoë's runs"), await modelStage()];
  for (const [id, tenant] of [
    ["deleted", "a"],
    ["sealed", "a"],
    ["new", "b"],
  ]) {
    if (id === "new") await seal(store);
    await record(store, id, () => ask("gpt-4o", counts(10, 1)), { tags: { tenant }, packed: id === "sealed" });
  }
  rmSync(join(store, "deleted"), { recursive: true });
  const query = `SELECT id, batch, runs.started, tags->>'tenant' AS tenant, sum(input_tokens) AS input, runs.day::TEXT AS day
    FROM runs JOIN calls ON run_id = id GROUP BY ALL ORDER BY tenant`;
  const expected = (await json("ls", store, "--stage", "ask")).runs.map(({ id, batch, started, tags }) => ({
    id,
    batch,
    started,
    tenant: tags.tenant,
    input: 10,
    day: started.slice(0, 10),
  }));
  expect(expected).toHaveLength(2);
  expect(await rows(store, query)).toEqual(expected);
  rmSync(join(store, "_catalog"), { recursive: true });
  expect(await rows(store, query)).toEqual(expected);
});

test("uses join chunks, also for runs that were sealed before any ingest", async () => {
  const [store, text] = [tempDir(), "Refunds are paid within 14 days of the request."];
  const split = stage("split", () => current().chunks("chunks", text, [text], { document: "refunds.md" }));
  await record(
    store,
    "asked",
    stage("retrieve", () => [text]),
  );
  await seal(store);
  await record(store, "ingest", split);
  const query = "SELECT uses.run_id, document, end_byte, retrieved, cited FROM uses JOIN chunks USING (digest)";
  const expected = [{ run_id: "asked", document: "refunds.md", end_byte: 47, retrieved: true, cited: false }];
  expect(await rows(store, query)).toEqual(expected);
  await seal(store);
  expect(await rows(store, query)).toEqual(expected);
  rmSync(join(store, "_catalog"), { recursive: true });
  expect(await rows(store, query)).toEqual(expected);
  const [, example] = /^stagewire sql runs "(.* uses .*)"$/m.exec(readFileSync(join(root, "docs/reading.md"), "utf8"));
  expect(await rows(store, example)).toEqual([{ document: "refunds.md", runs: 1 }]);
});

test("an empty store has the tables, and results are printed as text", async () => {
  expect(await rows(tempDir(), "SELECT count(*) AS n, 9007199254740993 AS big FROM stages")).toEqual([
    { n: 0, big: "9007199254740993" },
  ]);
  const query = "SELECT '=1+1' AS a, -2 AS b, NULL AS c, chr(27) AS d";
  expect((await sql(tempDir(), query, "--csv")).stdout).toBe("a,b,c,d\n'=1+1,-2,,\\u001b\n");
  expect((await sql(tempDir(), query)).stdout).toBe("a     b   c     d\n=1+1  -2  NULL  \\u001b\n\n1 row\n");
});

test("it may neither fetch an extension nor read another file", async () => {
  const settings =
    "SELECT DISTINCT value FROM duckdb_settings() WHERE name LIKE 'auto%known_extensions' OR name = 'enable_external_access'";
  expect(await rows(tempDir(), settings)).toEqual([{ value: "false" }]);
  for (const query of [
    `INSTALL httpfs FROM '${tempDir()}'`,
    `FROM read_text('${import.meta.filename}')`,
    "SET enable_external_access = true",
  ]) {
    expect(await sql(tempDir(), query)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/disabled|locked|Cannot/),
    });
  }
});

test("the query of the docs runs", async () => {
  const store = tempDir();
  await record(store, "a");
  const [, query] = /^stagewire sql runs "(.*)"$/m.exec(readFileSync(join(root, "docs/reading.md"), "utf8"));
  expect(await rows(store, query)).toContainEqual({ stage: "note", calls: 1, slowest_ms: expect.any(Number) });
});

test("a wrong query gets DuckDB's message", async () => {
  expect(await sql(tempDir(), "SELECT nope FROM runs")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"nope" not found'),
  });
});

test("Ctrl-C leaves no copy of the tables", async () => {
  const [store, TMPDIR] = [tempDir(), tempDir()];
  await record(store, "a");
  const args = [join(installed, "dist/cli.js"), "sql", store, "SELECT count(*) FROM range(1000000000000)"];
  const child = spawn(process.execPath, args, { env: { ...process.env, TMPDIR } });
  const exited = once(child, "exit");
  await vi
    .waitFor(() => expect(readdirSync(TMPDIR, { recursive: true }).join()).toMatch(/calls[^,]*\.parquet/), 60_000)
    .finally(() => child.kill("SIGINT"));
  expect([(await exited)[1], readdirSync(TMPDIR)]).toEqual(["SIGINT", []]);
});
