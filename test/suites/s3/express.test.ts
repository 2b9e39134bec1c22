// S3 Express, played by a server that checks what a directory bucket would.
import { createHash, randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openDirectory } from "../../../src/files/index.js";
import { serve } from "../../anchor/stand-ins/serve.js";
import { tempDir } from "../../support/project.js";
import { useEndpoint } from "./minio.js";

test("each write and each part has a checksum, and none has Content-MD5", async () => {
  const sums: string[] = [];
  let completed = "";
  const server = await serve(async (body, { method, url, headers }) => {
    if (headers["content-md5"]) return { status: 501, body: "<Error><Code>NotImplemented</Code></Error>" };
    if (method === "PUT") {
      const sum = createHash("sha256").update(body).digest("base64");
      sums.push(sum);
      return { status: headers["x-amz-checksum-sha256"] === sum ? 200 : 400, body: "" };
    }
    if (url.includes("uploadId")) completed = body.toString();
    else if (headers["x-amz-checksum-algorithm"] !== "SHA256") return { status: 400, body: "" };
    return { status: 200, body: "<Result><UploadId>1</UploadId></Result>" };
  });
  useEndpoint(server.url);
  vi.stubEnv("AWS_S3_DISABLE_EXPRESS_SESSION_AUTH", "true");
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close();
  });
  const file = join(tempDir(), "large");
  writeFileSync(file, randomBytes(9 * 2 ** 20));

  const bucket = await openDirectory("s3://evidence--use1-az4--x-s3/runs");
  bucket.trustConditions();
  expect([await bucket.create("small", Buffer.from("a")), await bucket.create("large", { file })]).toEqual([
    true,
    true,
  ]);
  expect(sums).toHaveLength(3);
  for (const sum of sums.slice(1)) expect(completed).toContain(sum);
});
