// The parts that a killed push leaves in a bucket.
import { expect, test } from "vitest";
import { erase, push } from "../../../src/entry/store.js";
import { storeOf } from "../../manage/support.js";
import { useMinio } from "./minio.js";

const minio = useMinio();
const reason = "erasure request 7";

test("erase aborts the uploads of its runs, and reports a run that is nothing but an upload", async () => {
  const Bucket = "uploads";
  await minio.s3.createBucket({ Bucket });
  const location = `s3://${Bucket}/prod`;
  await push(await storeOf("a", "b"), location);
  for (const Key of ["prod/a/artifacts/large", "prod/b/artifacts/large", "prod/c.tar", "prod2/a.tar"]) {
    const { UploadId } = await minio.s3.createMultipartUpload({ Bucket, Key });
    await minio.s3.uploadPart({ Bucket, Key, UploadId, PartNumber: 1, Body: "private" });
  }
  const left = async () => (await minio.s3.listMultipartUploads({ Bucket })).Uploads.map(({ Key }) => Key).sort();

  expect(await erase(location, { filters: { grep: "text of a" }, reason })).toMatchObject({
    erased: ["a"],
    unsearched: [{ id: "c", reason: "its upload is unfinished" }],
  });
  expect(await left()).toEqual(["prod/b/artifacts/large", "prod/c.tar", "prod2/a.tar"]);
  await erase(location, { ids: ["c"], reason });
  expect(await left()).toEqual(["prod/b/artifacts/large", "prod2/a.tar"]);
});
