// Encrypted runs in one bucket, with their keys in another.
import { readdirSync } from "node:fs";
import { generateX25519Identity, identityToRecipient } from "age-encryption";
import { expect, test } from "vitest";
import { withKeys } from "../../../src/entry/read.js";
import { run, stage } from "../../../src/entry/record.js";
import { pushTo } from "../../../src/entry/store.js";
import { openDirectory } from "../../../src/files/index.js";
import { stagewire, tempDir } from "../../support/project.js";
import { useMinio } from "./minio.js";

const minio = useMinio();
const say = stage("say", () => "canary");

/** The runs a and b. The store keeps every object for a day, and the keys' bucket keeps versions. */
async function lockedFleet(name: string) {
  const { s3 } = minio;
  const [Bucket, keysBucket] = [`${name}-runs`, `${name}-keys`];
  await s3.createBucket({ Bucket, ObjectLockEnabledForBucket: true });
  const Rule = { DefaultRetention: { Mode: "COMPLIANCE", Days: 1 } } as const;
  await s3.putObjectLockConfiguration({ Bucket, ObjectLockConfiguration: { ObjectLockEnabled: "Enabled", Rule } });
  await s3.createBucket({ Bucket: keysBucket });
  await s3.putBucketVersioning({ Bucket: keysBucket, VersioningConfiguration: { Status: "Enabled" } });
  return { Bucket, keysBucket, ...(await fill(`s3://${Bucket}/prod`, `s3://${keysBucket}/keys`)) };
}

async function fill(store: string, keys: string) {
  const [identity, dir] = [await generateX25519Identity(), tempDir()];
  const options = { dir, stages: [say], encrypt: { to: [await identityToRecipient(identity)] } };
  for (const id of ["a", "b"]) {
    const push = pushTo(store, { keys, remove: true });
    const { closed } = await run({ ...options, id, tags: { user: `canary-${id}` }, push }, say);
    expect((await closed).error).toBeUndefined();
  }
  expect(readdirSync(dir, { recursive: true })).toEqual(["_keys"]);
  async function exits(code: number, ...args: string[]) {
    const result = await withKeys({ identity, keys }, () => stagewire(...args));
    expect(result.code, result.stdout + result.stderr).toBe(code);
    return result.stdout + result.stderr;
  }
  await exits(0, "seal", store);
  return { store, keys, exits };
}

async function versionsOf(Bucket: string, Prefix = "") {
  return (await minio.s3.listObjectVersions({ Bucket, Prefix })).Versions ?? [];
}

test("deleting its key erases a run from a locked bucket, which holds nothing in clear", async () => {
  const { Bucket, keysBucket, store, exits } = await lockedFleet("erase");
  expect(await exits(0, "ls", store, "--tag", "user=canary-a")).toMatch(/\ba\b/);
  await exits(0, "erase", store, "--tag", "user=canary-a", "--reason", "request");
  expect(await versionsOf(keysBucket, "keys/a.key")).toEqual([]);
  expect(await versionsOf(Bucket, "prod/a.tar.br.age")).toHaveLength(1);
  await exits(0, "verify", store);
  expect(await exits(2, "show", `${store}/a`)).toMatch(/erased/);
  await exits(0, "show", `${store}/b`);
  await exits(0, "erase", store, "--tag", "user=canary-a", "--reason", "request");
  for (const each of [Bucket, keysBucket]) {
    for (const { Key, VersionId } of await versionsOf(each)) {
      const { Body } = await minio.s3.getObject({ Bucket: each, Key, VersionId });
      expect(await Body.transformToString(), Key).not.toMatch(/canary|PAR1/);
    }
  }
});

test("the bucket's legal hold on a payload keeps its key", async () => {
  const { Bucket, store, exits } = await lockedFleet("hold");
  await minio.s3.putObjectLegalHold({ Bucket, Key: "prod/a.tar.br.age", LegalHold: { Status: "ON" } });
  expect(await exits(1, "erase", `${store}/a`, "--reason", "request")).toMatch(/legal hold/);
  await exits(0, "verify", `${store}/a`);
});

test("rekey leaves no earlier version of a key, and makes none that is gone", async () => {
  const { keysBucket, store, keys, exits } = await lockedFleet("rekey");
  const next = await generateX25519Identity();
  await exits(0, "rekey", store, "--to", await identityToRecipient(next));
  await (await openDirectory(keys)).replace("gone.key", new Uint8Array(1));
  expect((await versionsOf(keysBucket)).map(({ Key }) => Key)).toEqual(["keys/a.key", "keys/b.key"]);
  await exits(2, "verify", store);
  await exits(0, "verify", store, "--identity", next);
});

test("with the keys in the store itself, erase takes the payload too, and a lost key is a FAIL", async () => {
  const { Bucket, location } = await minio.bucket();
  const { exits } = await fill(location, `${location}/_keys`);
  await exits(0, "erase", `${location}/a.tar.br.age`, "--reason", "request");
  expect((await versionsOf(Bucket, "fleet/prod/a")).map(({ Key }) => Key)).toEqual(["fleet/prod/a/ERASED.json"]);
  await exits(0, "verify", location);
  await minio.s3.deleteObject({ Bucket, Key: "fleet/prod/_keys/b.key" });
  expect(await exits(1, "verify", location)).toMatch(/b\.key is gone/);
});
