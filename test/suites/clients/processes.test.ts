// What only a fresh process can show.

import { execFileSync } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { stage } from "../../../src/entry/record.js";
import { folderReader } from "../../../src/files/folder-reader.js";
import { readRun } from "../../../src/read/run.js";
import { verify } from "../../../src/verify/verify.js";
import { cli, exec, root, stagewire, tempDir } from "../../support/project.js";
import { chunk, chunkedHead, closedOrigin, listen, ok, rawServer } from "../../support/raw-server.js";
import { record, stored } from "./recorded.js";

const MiB = 2 ** 20;
const library = join(root, "dist/record.js");
const program = (name: string) => join(import.meta.dirname, "programs", `${name}.js`);
const pathServer = () => rawServer(({ send, path }) => send(ok(path)));

async function outputOf(file: string, args: string[], env = {}) {
  const { code, stdout, stderr } = await exec(process.execPath, [file, ...args], { env });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return JSON.parse(stdout);
}

test.each([
  ["download", "outputs"],
  ["upload", "inputs"],
])("a 1 GiB %s goes to disk in under 100 MiB of extra memory", async (direction, side) => {
  const origin = await listen(
    createServer((request, response) => {
      if (request.method === "PUT") request.resume().on("end", () => response.end());
      else pipeline(Array(1024).fill(Buffer.alloc(MiB, "text ")), response).catch(() => {});
    }),
  );
  const args = [tempDir(), origin, direction, "1024"];
  const bare = await outputOf(program("large-body"), args, { STAGEWIRE_DISABLE: "1" });
  const { closed, peak } = await outputOf(program("large-body"), args);
  console.log(`${direction}: ${Math.round((peak - bare.peak) / MiB)} MiB of extra memory`);
  expect(peak - bare.peak).toBeLessThan(100 * MiB);
  const [{ record }] = (await readRun(folderReader(closed.dir))).records;
  expect(record[side]).toContainEqual(expect.objectContaining({ recipe: "R7", bytes: String(1024 * MiB) }));
  expect([closed.complete, (await verify(closed.dir)).summary.result]).toEqual([true, "PASS"]);
});

async function warmPool(file: string, queued: number) {
  const { closed } = await outputOf(file, [library, tempDir(), (await pathServer()).origin, String(queued)]);
  const { exchanges, records } = await stored(closed);
  const wrong = exchanges.filter(({ node, url }) => !url.endsWith(`/${node.split("#")[1] ?? 1}/`)).length;
  const outside = records.at(-1).stagewire.outside_calls ?? [];
  expect(outside.filter(({ owner }) => owner !== "unknown")).toEqual([]);
  return { right: exchanges.length - wrong, wrong, unknown: Number(outside[0]?.count ?? 0), complete: closed.complete };
}

test("a pool that was warm before the first run gives each call to its stage", async () => {
  expect(await warmPool(program("warm-pool"), 0)).toEqual({ right: 20, wrong: 0, unknown: 0, complete: true });
});

test("calls that were queued before the first run are declared as of unknown owner", async () => {
  expect(await warmPool(program("warm-pool"), 7)).toMatchObject({ right: 20, wrong: 0, unknown: 5 });
});

test.each([false, true])(
  "with undici inlined by a bundler (minified: %s), no call goes to a wrong stage",
  async (minify) => {
    const outfile = join(tempDir(), "bundle.mjs");
    const banner = { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' };
    buildSync({
      entryPoints: [program("warm-pool")],
      bundle: true,
      minify,
      platform: "node",
      format: "esm",
      banner,
      outfile,
    });
    const { right, wrong, unknown } = await warmPool(outfile, 0);
    expect([wrong, right + unknown]).toEqual([0, 20]);
  },
);

test("two copies of stagewire record each call once, in its stage", async () => {
  const second = join(tempDir(), "dist");
  cpSync(join(root, "dist"), second, { recursive: true });
  cpSync(join(root, "node_modules/ulid"), join(second, "node_modules/ulid"), { recursive: true });
  writeFileSync(join(second, "package.json"), '{"type":"module"}');
  const { origin } = await pathServer();
  const { runs } = await outputOf(program("two-copies"), [tempDir(), origin, library, join(second, "record.js")]);
  for (const closed of runs) {
    const calls = (await stored(closed)).exchanges.map(({ node, response }) => `${node} ${response.bytes}`);
    expect(calls.sort()).toEqual(["copy0 /copy0", "copy1 /copy1"]);
  }
});

test.each(["before", "after"])("beside OpenTelemetry, enabled %s the first run, both see the call", async (when) => {
  const server = await pathServer();
  const { closed, traces } = await outputOf(program("traced"), [tempDir(), server.origin, when]);
  const { exchange } = await stored(closed);
  expect(traces).toHaveLength(1);
  expect(exchange.request.wire).toContain(`traceparent: 00-${traces[0]}`);
  expect([exchange.request.wire, exchange.response.wire]).toEqual([
    server.exchanges[0].received,
    server.exchanges[0].sent,
  ]);
});

test("a span leads to its run, and its trace to all of its runs", async () => {
  const store = tempDir();
  const spans = await outputOf(program("spans"), [store]);
  expect(spans.map(([, id]) => id)).toEqual(["outer", "empty", "late", "served", "served"]);
  const found = [];
  for (const [trace] of spans) {
    const { runs } = JSON.parse((await stagewire("ls", store, "--trace", trace, "--json")).stdout);
    found.push(runs.map(({ id }) => id).sort());
  }
  expect(found).toEqual([["inner", "outer"], ["empty"], ["late"], ["served"], ["served"]]);
  expect((await stagewire("show", `${store}/empty`)).stdout).toMatch(new RegExp(`^trace +${spans[1][0]}$`, "m"));
});

test("`show --raw` gives back what the socket carried", async () => {
  const zipped = gzipSync("the same bytes");
  const server = await rawServer(({ send }) =>
    send(chunkedHead("Content-Encoding: gzip"), chunk(zipped, ";a"), "0\r\nServer: late\r\n\r\n"),
  );
  const put = stage("put", async () => (await fetch(server.origin, { method: "PUT", body: "é" })).text());
  const { closed } = await record(() => put());
  const shown = execFileSync(process.execPath, [cli, "show", closed.dir, "put", "--raw"], { encoding: "latin1" });
  expect(shown).toBe(server.exchanges[0].received + server.exchanges[0].sent);
});

test("importing changes nothing, and under the hooks an unhandled error stays unhandled", async () => {
  const output = await outputOf(program("untouched"), [tempDir(), await closedOrigin()]);
  expect(output).toEqual({ byImport: 0, byRun: 6, uncaught: "ECONNREFUSED" });
});
