import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, vi } from "vitest";

/** Points the SDK, here and in child processes, at `endpoint` and at nothing of the machine's own. */
export function useEndpoint(endpoint: string) {
  for (const name of Object.keys(process.env)) if (name.startsWith("AWS_")) delete process.env[name];
  Object.assign(process.env, {
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: "us-east-1",
    AWS_ACCESS_KEY_ID: "stagewire-test",
    AWS_SECRET_ACCESS_KEY: "stagewire-test-secret",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
  });
}

/** One MinIO for the tests of a file. */
export function useMinio() {
  const home = mkdtempSync(join(tmpdir(), "stagewire-minio-"));
  let address: string;
  let server: ChildProcess | undefined;
  let buckets = 0;

  const minio = {
    s3: undefined as unknown as S3,
    async start() {
      server = spawn(
        "minio",
        ["server", "--address", address, "--certs-dir", join(home, "certs"), join(home, "data")],
        {
          stdio: "ignore",
          env: {
            PATH: process.env.PATH,
            HOME: home,
            MINIO_UPDATE: "off",
            MINIO_BROWSER: "off",
            MINIO_CALLHOME_ENABLE: "off",
            MINIO_ROOT_USER: process.env.AWS_ACCESS_KEY_ID,
            MINIO_ROOT_PASSWORD: process.env.AWS_SECRET_ACCESS_KEY,
          },
        },
      );
      await vi.waitFor(() => minio.s3.listBuckets(), { timeout: 60_000, interval: 100 });
    },
    async kill() {
      if (server?.kill("SIGKILL")) await once(server, "exit");
    },
    async bucket() {
      const Bucket = `bucket-${++buckets}`;
      await minio.s3.createBucket({ Bucket });
      return { Bucket, location: `s3://${Bucket}/fleet/prod` };
    },
  };

  beforeAll(async () => {
    const probe = createServer();
    await once(probe.listen(0, "127.0.0.1"), "listening");
    address = `127.0.0.1:${(probe.address() as AddressInfo).port}`;
    await once(probe.close(), "close");
    useEndpoint(`http://${address}`);
    minio.s3 = new S3({ forcePathStyle: true });
    await minio.start();
  });
  afterAll(async () => {
    await minio.kill();
    rmSync(home, { recursive: true, force: true });
  });
  return minio;
}
