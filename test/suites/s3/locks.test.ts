// Erasing and verifying in buckets that lock, archive, or lack versions.
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { run, stage } from "../../../src/entry/record.js";
import { erase, push, seal, storeReader } from "../../../src/entry/store.js";
import { verify } from "../../../src/entry/verify.js";
import { serve } from "../../anchor/stand-ins/serve.js";
import { failures, storeOf } from "../../manage/support.js";
import { stagewire } from "../../support/project.js";
import { useMinio } from "./minio.js";

const minio = useMinio();
const say = stage("say", () => "hello");
const check = async (location: string) => verify(await storeReader(location));
const reason = "retention";

/** The runs a, b and c, of which c is packed. */
async function fill(location: string) {
  const dir = await storeOf("a", "b");
  await (await run({ dir, id: "c", packed: true, stages: [say] }, say)).closed;
  await push(dir, location);
  await seal(location);
}

async function keysOf(Bucket: string) {
  const { Versions = [], DeleteMarkers = [] } = await minio.s3.listObjectVersions({ Bucket });
  return [...Versions, ...DeleteMarkers].flatMap(({ Key }) =>
    Key.includes("_") ? [] : Key.replace("fleet/prod/", ""),
  );
}

/** Until the test ends, the SDK talks to MinIO through a server that may answer in its place. */
async function inFront(answer: (method: string, url: string) => [status: number, code: string] | undefined) {
  const endpoint = process.env.AWS_ENDPOINT_URL;
  const front = await serve(async (body, { method, url, headers }) => {
    const [status, code] = answer(method, url) ?? [];
    if (status) return { status, body: `<Error><Code>${code}</Code><Message>${code}</Message></Error>` };
    // A connection of its own, and a failure that the SDK retries.
    const reply = await new Promise<any>((done) =>
      request(endpoint + url, { method, headers, agent: false }, done)
        .on("error", () => done(undefined))
        .end(body),
    );
    if (!reply) return { status: 503, body: "" };
    return {
      status: reply.statusCode,
      headers: reply.headers,
      body: Buffer.from(await text(reply.setEncoding("hex")), "hex"),
    };
  });
  process.env.AWS_ENDPOINT_URL = front.url;
  onTestFinished(() => {
    process.env.AWS_ENDPOINT_URL = endpoint;
    front.close();
  });
}

test("under Object Lock, locked runs get no tombstone and are listed, and the others go", async () => {
  const [Bucket, location] = ["locked", "s3://locked/fleet/prod"];
  await minio.s3.createBucket({ Bucket, ObjectLockEnabledForBucket: true });
  await fill(location);
  const hold = (Status) => minio.s3.putObjectLegalHold({ Bucket, Key: "fleet/prod/c.tar.br", LegalHold: { Status } });
  await hold("ON");
  const Retention = { Mode: "COMPLIANCE", RetainUntilDate: new Date("2099-01-01") };
  await minio.s3.putObjectRetention({ Bucket, Key: "fleet/prod/a/MANIFEST.json", Retention });

  expect(await erase(location, { before: new Date(), reason })).toMatchObject({
    erased: ["b"],
    kept: [
      { id: "a", cause: "locked", reason: expect.stringContaining("2099-01-01") },
      { id: "c", cause: "locked", reason: expect.stringContaining("legal hold") },
    ],
  });
  const { summary, totals } = await check(location);
  expect([summary.result, totals.present, totals.erased]).toEqual(["PASS", 2, 1]);
  expect((await stagewire("erase", `${location}/a`, "--reason", reason)).code).toBe(1);
  await hold("OFF");
  expect((await erase(location, { ids: ["c"], reason })).erased).toEqual(["c"]);
  expect((await keysOf(Bucket)).filter((key) => !key.startsWith("a/"))).toEqual(["b/ERASED.json", "c/ERASED.json"]);
});

test("a bucket's default retention keeps every run", async () => {
  const [Bucket, location] = ["retained", "s3://retained/fleet/prod"];
  await minio.s3.createBucket({ Bucket, ObjectLockEnabledForBucket: true });
  const Rule = { DefaultRetention: { Mode: "GOVERNANCE", Days: 1 } };
  await minio.s3.putObjectLockConfiguration({
    Bucket,
    ObjectLockConfiguration: { ObjectLockEnabled: "Enabled", Rule },
  });
  await fill(location);
  await inFront((_, url) => (url.includes("object-lock") ? [403, "AccessDenied"] : undefined));
  expect((await erase(location, { before: new Date(), reason })).kept).toHaveLength(3);
  expect(failures(await check(location))).toEqual([]);
});

test("credentials that may not delete write no tombstone", async () => {
  const { location } = await minio.bucket();
  await fill(location);
  await inFront((method) => (method === "DELETE" ? [403, "AccessDenied"] : undefined));
  expect(await erase(location, { ids: ["a"], reason })).toMatchObject({ erased: [], kept: [{ cause: "locked" }] });
  expect(failures(await check(location))).toEqual([]);
});

test("the listed permissions are enough, though they show neither the lock settings nor a named version", async () => {
  const { Bucket, location } = await minio.bucket();
  await fill(location);
  await inFront((method, url) =>
    url.includes("object-lock") || (url.includes("versionId") && method !== "DELETE")
      ? [403, "AccessDenied"]
      : undefined,
  );
  await erase(location, { ids: ["a", "b", "c"], reason });
  expect(await keysOf(Bucket)).toEqual(["a/ERASED.json", "b/ERASED.json", "c/ERASED.json"]);
});

test("credentials that may not list unfinished uploads erase, but get no verdict", async () => {
  const { location } = await minio.bucket();
  await fill(location);
  await inFront((_, url) => (/[?&]uploads\b/.test(url) ? [403, "AccessDenied"] : undefined));
  expect(await erase(location, { ids: ["a"], reason })).toMatchObject({
    erased: ["a"],
    unsearched: [{ reason: expect.stringContaining("s3:ListBucketMultipartUploads") }],
  });
});

test("a server without versions, as Cloudflare R2, is erased from by plain deletes", async () => {
  const { Bucket, location } = await minio.bucket();
  await fill(location);
  await inFront((_, url) => (/[?&](versions|versionId|object-lock)\b/.test(url) ? [501, "NotImplemented"] : undefined));
  await erase(location, { ids: ["a", "b", "c"], reason });
  expect(await keysOf(Bucket)).toEqual(["a/ERASED.json", "b/ERASED.json", "c/ERASED.json"]);
});

test.each([
  ["a", "a/artifacts/"],
  ["a", "a/MANIFEST"],
  ["a", "a/"],
  ["c", "c.tar.br?"],
])("run %s is NOT RUN when %s is in Glacier, and the others are checked", async (id, prefix) => {
  const { location } = await minio.bucket();
  await fill(location);
  await inFront((method, url) =>
    method === "GET" && url.includes(`/prod/${prefix}`) ? [403, "InvalidObjectState"] : undefined,
  );
  const report = await check(location);
  expect(failures(report)).toEqual([]);
  expect(report.runs.flatMap((run) => (run.consistency === "PASS" ? [] : run.id))).toEqual([id]);
  expect(report.rows.find(({ code }) => code === "unreadable")).toMatchObject({
    run: id,
    detail: expect.stringContaining("Glacier"),
  });
  expect((await erase(location, { before: new Date(), reason })).erased).toEqual(["a", "b", "c"]);
});
