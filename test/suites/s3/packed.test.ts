import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer, request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { openRun } from "../../../src/entry/read.js";
import { run, stage } from "../../../src/entry/record.js";
import { push, pushTo, seal } from "../../../src/entry/store.js";
import { recordPacked } from "../../files/tar.js";
import { record } from "../../manage/support.js";
import { stagewire, tempDir } from "../../support/project.js";
import { useEndpoint, useMinio } from "./minio.js";

const minio = useMinio();

/** Stands before MinIO for the running test. It notes each request, and refuses those that `denies` matches. */
async function proxy(denies = /^$/) {
  const upstream = process.env.AWS_ENDPOINT_URL!;
  const seen: string[] = [];
  const server = createServer((incoming, outgoing) => {
    const { method, url, headers } = incoming;
    seen.push(`${method} ${decodeURIComponent(url!)}`);
    if (denies.test(seen.at(-1)!)) return outgoing.writeHead(403).end("<Error><Code>AccessDenied</Code></Error>");
    incoming.pipe(
      request(upstream + url, { method, headers, agent: false }, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
      ).on("error", () => outgoing.destroy()),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  useEndpoint(`http://127.0.0.1:${(server.address() as any).port}`);
  onTestFinished(() => {
    useEndpoint(upstream);
    server.close().closeAllConnections();
  });
  return (pattern: RegExp) => seen.splice(0).filter((line) => pattern.test(line));
}

test("a push takes two PUTs, and a seal none for a run and no listing of the store", async () => {
  const [{ location }, dir, take] = [await minio.bucket(), tempDir(), await proxy()];
  const shipped = (id?: string) => recordPacked(dir, id, { push: pushTo(location, { remove: true }) });
  for (const options of [{}, { new: true }]) {
    take(/./);
    const { id, error } = await shipped();
    expect([error, readdirSync(dir), take(/^PUT/).length]).toEqual([undefined, [], 2]);
    expect((await seal(location, options)).batches).toMatchObject([{ runs: 1 }]);
    const listsStore = options.new ? "|prefix=fleet/prod/(&|$)" : "";
    expect(take(new RegExp(`^PUT.*${id}${listsStore}`))).toEqual([]);
  }
});

test("seal needs no right to delete", async () => {
  const [{ location }, dir] = [await minio.bucket(), tempDir()];
  await proxy(/^DELETE|[?&]versions/);
  for (const flags of [[], [], ["--new"], ["--new"]]) {
    await recordPacked(dir, undefined, { push: pushTo(location) });
    const { code, stdout, stderr } = await stagewire("seal", location, ...flags);
    expect([code, stdout.startsWith("Sealed 1 run"), stderr.includes("markers")]).toEqual([0, true, flags.length > 0]);
  }
  expect((await stagewire("verify", location)).code).toBe(0);
});

test("the commands take a packed run in a bucket", async () => {
  const [{ Bucket, location }, dir, out] = [await minio.bucket(), tempDir(), tempDir()];
  await Promise.all([recordPacked(dir, "p"), recordPacked(dir, "p2"), record(dir, "f")]);
  await push(dir, location);
  await stagewire("keygen", `${out}/key.pem`);
  for (const args of [
    ["seal", location],
    ["sign", `${location}/p`, "--key", `${out}/key.pem`],
    ["show", `${location}/p.tar.br`],
    ["diff", `${location}/p`, `${dir}/p`],
    ["review", `${location}/p`],
    ["report", `${location}/p`, "--out", `${out}/p.html`],
    ["sample", location, "--seed", "amber", "--count", "3", "--out", `${out}/pack.zip`],
    ["verify", `${out}/pack.zip`],
  ]) {
    const { code, stderr } = await stagewire(...args);
    expect(code, `${args[0]}: ${stderr}`).toBe(0);
  }
  const { rows } = JSON.parse((await stagewire("verify", `${location}/p`, "--json")).stdout);
  expect(rows).toContainEqual(expect.objectContaining({ name: "ledger", result: "PASS" }));

  expect((await stagewire("erase", `${location}/p.tar.br`, "--reason", "asked")).code).toBe(0);
  const { Contents } = await minio.s3.listObjectsV2({ Bucket, Prefix: "fleet/prod/p" });
  expect(Contents!.map(({ Key }) => Key)).toEqual(["fleet/prod/p/ERASED.json", "fleet/prod/p2.tar.br"]);
  expect((await stagewire("verify", location)).code).toBe(0);
  expect((await push(dir, location)).erased).toEqual(["p"]);
});

test("a very large run is read in ranges", async () => {
  const [{ location }, take] = [await minio.bucket(), await proxy()];
  const blocks = stage("blocks", function* () {
    for (let n = 0; n < 70; n++) yield Buffer.alloc(2 ** 20, n);
  });
  const options = { dir: tempDir(), id: "large", packed: true, stages: [blocks], push: pushTo(location) };
  await (await run(options, () => [...blocks()].length)).closed;
  take(/./);
  expect((await openRun(`${location}/large`)).complete).toBe(true);
  expect(take(/^GET.*large\.tar\?/).length).toBeLessThan(6);
  expect((await stagewire("verify", `${location}/large`)).code).toBe(0);
});
