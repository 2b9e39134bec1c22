// What other S3 servers do, and MinIO cannot be made to.
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Deleter } from "../../../src/files/s3/delete.js";
import { openDirectory } from "../../../src/files/store.js";
import { type Handler, serve } from "../../anchor/stand-ins/serve.js";
import { exec, root, tempDir } from "../../support/project.js";
import { useEndpoint } from "./minio.js";

async function storeAt(handler: Handler) {
  const server = await serve(handler);
  onTestFinished(server.close);
  useEndpoint(server.url);
  return openDirectory("s3://bucket");
}

test("a server that ignores conditional writes is refused", async () => {
  const store = await storeAt(() => "");
  await expect(store.create("a", Buffer.from("x"))).rejects.toThrow(/ignores conditional writes/);
});

test("a write that collides with one in flight is tried again", async () => {
  const statuses = [409, 409, 200, 412];
  const store = await storeAt(() => ({ status: statuses.shift()! }));
  expect([await store.create("a", Buffer.from("x")), statuses]).toEqual([true, []]);
});

test("a body that is cut short is an outage, not a damaged file", async () => {
  const store = await storeAt(() => ({
    status: 200,
    body: "half",
    headers: { "content-length": "8", connection: "close" },
  }));
  await expect(store.digest("a")).rejects.toMatchObject({ code: "store-unavailable" });
});

test("a listing is sorted, though S3 Express gives it in no order", async () => {
  const contents = ["r/b", "r/c", "r/a"].map((key) => `<Contents><Key>${key}</Key><Size>1</Size></Contents>`);
  const store = await storeAt(() => `<ListBucketResult>${contents.join("")}</ListBucketResult>`);
  expect((await store.walk("r")).map(({ path }) => path)).toEqual(["a", "b", "c"]);
});

test("a directory bucket is never asked for versions or locks", async () => {
  const deleted: string[] = [];
  const s3 = { deleteObject: async ({ Key, VersionId }) => deleted.push(Key + (VersionId ?? "")) };
  const deleter = new Deleter({ s3, Bucket: "runs--use1-az4--x-s3", isExpress: true }, async () => [
    "a/ERASED.json",
    "a/MANIFEST.json",
  ]);
  expect(await deleter.lockOn("a")).toBeUndefined();
  await deleter.remove("a", "a/ERASED.json");
  expect(deleted.slice(1)).toEqual(["a/MANIFEST.json"]);
});

test("without the SDK, the error says how to install it", async () => {
  useEndpoint("http://127.0.0.1:1");
  const dir = tempDir();
  for (const name of ["dist", "package.json"]) cpSync(join(root, name), join(dir, name), { recursive: true });
  mkdirSync(join(dir, "node_modules"));
  for (const name of readdirSync(join(root, "node_modules"))) {
    if (name !== "@aws-sdk") symlinkSync(join(root, "node_modules", name), join(dir, "node_modules", name));
  }
  const script =
    'import { storeReader } from "stagewire/store"; await storeReader("s3://bucket").catch((e) => console.log(e.code, e.message))';
  const { stdout, stderr } = await exec(process.execPath, ["--input-type=module", "-e", script], { cwd: dir });
  expect(stdout + stderr).toMatch(/^s3-sdk-missing .*npm install @aws-sdk\/client-s3/);
});
