import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { erase, push } from "../../../src/entry/store.js";
import { mapBounded } from "../../../src/files/pool.js";
import { openDirectory } from "../../../src/files/store.js";
import { digestBytes } from "../../../src/format/digest.js";
import { numbered, record, storeOf } from "../../manage/support.js";
import { cli, exec, tempDir } from "../../support/project.js";
import { useMinio } from "./minio.js";

const minio = useMinio();

test("of many writers to one key, one wins and its bytes stay", async () => {
  const store = await openDirectory((await minio.bucket()).location);
  const path = "a/grüße + %20 &<b>";
  const won = await Promise.all(numbered(16).map((text) => store.create(path, Buffer.from(text))));
  expect(won.filter(Boolean)).toHaveLength(1);
  expect(Buffer.from(await store.read(path, 8)).toString()).toBe(numbered(16)[won.indexOf(true)]);
  expect(await store.walk("a")).toEqual([{ path: path.slice(2), bytes: 8 }]);
  await expect(store.read(path, 7)).rejects.toMatchObject({ code: "too-large" });
  await expect(store.read("a/other", 8)).rejects.toMatchObject({ code: "missing" });
  await expect(store.read("../prod/a", 8)).rejects.toMatchObject({ code: "unsafe-path" });
  expect(await store.list("b")).toBeUndefined();
});

test("a listing runs past one page, and stays inside its prefix", async () => {
  const { Bucket, location } = await minio.bucket();
  const store = await openDirectory(location);
  const names = numbered(1005);
  await mapBounded(names, (name) => store.create(`${name}/empty`, new Uint8Array()));
  await minio.s3.putObject({ Bucket, Key: "fleet/production/other/file", Body: "x" });
  expect(await store.list("")).toEqual(names.map((name) => ({ name, folder: true })));
  expect(await store.walk("")).toHaveLength(1005);
});

test("a large file goes up in parts, and is not overwritten either", async () => {
  const { Bucket, location } = await minio.bucket();
  const store = await openDirectory(location);
  const [first, second] = ["first", "second"].map((name) => join(tempDir(), name));
  for (const file of [first, second]) writeFileSync(file, randomBytes(17 * 2 ** 20));
  expect([await store.create("a/big", { file: first }), await store.create("a/big", { file: second })]).toEqual([
    true,
    false,
  ]);
  expect((await store.digest("a/big")).digest).toBe(digestBytes(readFileSync(first)));
  expect((await minio.s3.headObject({ Bucket, Key: "fleet/prod/a/big" })).ETag).toMatch(/-3"$/);
  expect((await minio.s3.listMultipartUploads({ Bucket })).Uploads).toBeUndefined();
});

test("another run of the same id is a conflict", async () => {
  const { location } = await minio.bucket();
  const [ours, theirs] = [await storeOf("a"), tempDir()];
  await record(theirs, "a", "a different input");
  await push(theirs, location);
  expect((await push(ours, location)).failed).toMatchObject([
    { id: "a", reason: expect.stringMatching(/other bytes/) },
  ]);
  expect(await push(theirs, location)).toMatchObject({ present: 1, failed: [] });
});

test("erasing removes every version, and spares a run whose id starts the same", async () => {
  const { Bucket, location } = await minio.bucket();
  await minio.s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: "Enabled" } });
  const dir = await storeOf("a", "ab");
  await push(dir, location);
  await minio.s3.deleteObject({ Bucket, Key: "fleet/prod/a/MANIFEST.json" });
  await erase(location, { ids: ["a"], reason: "asked" });
  const { Versions, DeleteMarkers } = await minio.s3.listObjectVersions({ Bucket, Prefix: "fleet/prod/a/" });
  expect([Versions?.map(({ Key }) => Key), DeleteMarkers]).toEqual([["fleet/prod/a/ERASED.json"], undefined]);
  expect(await push(dir, location)).toMatchObject({ present: 1, erased: ["a"] });
});

test("a wrong bucket, wrong credentials and no region are each named", async () => {
  const { location } = await minio.bucket();
  for (const [target, env, message] of [
    ["s3://no-such-bucket/runs", {}, /There is no bucket no-such-bucket/],
    [location, { AWS_SECRET_ACCESS_KEY: "wrong" }, /signature.*the credentials/],
    [location, { AWS_REGION: undefined }, /Region is missing.*AWS_REGION/],
  ] as const) {
    const result = await exec(process.execPath, [cli, "ls", target], { env });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  }
});
