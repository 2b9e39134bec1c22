import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parquetReadObjects } from "hyparquet";
import { expect, test } from "vitest";
import { erase, push, seal } from "../../../src/entry/store.js";
import { counts, json, modelStage, record } from "../../catalog/support.js";
import { exec, root, tempDir } from "../../support/project.js";
import { useMinio } from "../s3/minio.js";

const minio = useMinio();

/** The statements are those of the docs, with the address and keys of this bucket. */
async function clickHouse(Bucket: string, query?: string) {
  const { AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, TOOLS } = process.env;
  const section = readFileSync(join(root, "docs/reading.md"), "utf8").split("### ClickHouse")[1];
  const [tables, example] = Array.from(section.matchAll(/```sql\n(.*?)```/gs), ([, code]) => code);
  const script = (tables + (query ?? example))
    .replaceAll("https://evidence.s3.amazonaws.com/prod", `${AWS_ENDPOINT_URL}/${Bucket}/fleet/prod`)
    .replaceAll("'KEY', 'SECRET'", `'${AWS_ACCESS_KEY_ID}', '${AWS_SECRET_ACCESS_KEY}'`);
  expect(script).not.toContain("https://");
  const file = join(tempDir(), "script.sql");
  writeFileSync(file, script);
  const { stdout, stderr, code } = await exec(
    `${TOOLS}/chdb/bin/python`,
    [join(import.meta.dirname, "clickhouse.py"), file],
    {},
  );
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout).data;
}

test("ClickHouse gets the totals of `usage`, after rival sealers, merges and an erasure that spares no old version", async () => {
  const { Bucket, location } = await minio.bucket();
  await minio.s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: "Enabled" } });
  const ask = await modelStage();
  for (let n = 0; n < 10; n++) {
    const dir = tempDir();
    await record(dir, `run-${n}`, () => ask(n % 2 ? "gpt-4o" : "home-made", counts(100 + n, n)), {
      tags: { user: `user-${n % 3}` },
      packed: n > 4,
    });
    await push(dir, location);
    await Promise.all([seal(location), seal(location)]);
  }
  expect((await erase(location, { filters: { tags: { user: "user-1" } }, reason: "asked" })).erased).toHaveLength(3);

  const { rows } = await json("usage", location);
  expect(rows.map(({ calls }) => calls)).toEqual([3, 4]);
  expect(await clickHouse(Bucket)).toEqual(
    rows.map(({ key, calls, input, output }) => ({ model: key, calls, input, output })),
  );
  const byUser = `SELECT JSONExtractString(tags, 'user') AS user, count() AS asked FROM runs JOIN stages ON run_id = id
    WHERE stage = 'ask' AND runs.day >= '2020-01-01' GROUP BY user ORDER BY user`;
  expect(await clickHouse(Bucket, byUser)).toEqual([
    { user: "user-0", asked: 4 },
    { user: "user-2", asked: 3 },
  ]);

  const { Versions } = await minio.s3.listObjectVersions({ Bucket, Prefix: "fleet/prod/_catalog/runs/" });
  expect(Versions.length).toBeLessThan(7);
  for (const { Key, VersionId } of Versions) {
    const bytes = await (await minio.s3.getObject({ Bucket, Key, VersionId })).Body.transformToByteArray();
    expect(JSON.stringify(await parquetReadObjects({ file: new Uint8Array(bytes).buffer }))).not.toContain("user-1");
  }
});

test("under Object Lock nothing is merged, so no row is there twice", async () => {
  const [Bucket, ask] = ["locked", await modelStage()];
  const location = `s3://${Bucket}/fleet/prod`;
  await minio.s3.createBucket({ Bucket, ObjectLockEnabledForBucket: true });
  const Rule = { DefaultRetention: { Mode: "COMPLIANCE", Days: 1 } };
  await minio.s3.putObjectLockConfiguration({
    Bucket,
    ObjectLockConfiguration: { ObjectLockEnabled: "Enabled", Rule },
  });
  for (let n = 0; n < 9; n++) {
    const dir = tempDir();
    await record(dir, `run-${n}`, () => ask("gpt-4o", counts(10, 1)), { packed: true });
    await push(dir, location);
    for (const result of await Promise.all([seal(location), seal(location)]))
      expect(result.uncatalogued).toBeUndefined();
  }
  expect(await clickHouse(Bucket)).toEqual([{ model: "gpt-4o", calls: 9, input: 90, output: 9 }]);
});
