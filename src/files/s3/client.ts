// The AWS SDK, which is an optional peer, and what its errors mean to a user.
import type { S3 } from "@aws-sdk/client-s3";
import { codeOf, messageOf } from "../../util/index.js";
import { StoreError } from "../errors.js";

export interface Bucket {
  s3: S3;
  Bucket: string;
  /** An S3 Express directory bucket, which has no versions and refuses Content-MD5. */
  isExpress: boolean;
  /** Never a `ReadError`: a store that does not answer must not make a run look damaged. */
  failure(action: string, cause: unknown): StoreError;
  asking<T>(action: string, request: Promise<T>): Promise<T>;
}

export async function connect(location: string, Bucket: string): Promise<Bucket> {
  const sdk = await loadSdk(location);
  const s3 = new sdk.S3({
    // A server of one's own seldom has a DNS name for each bucket.
    forcePathStyle: Boolean(process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL),
    // Each write names its own checksum, since not all servers know the SDK's default.
    requestChecksumCalculation: "WHEN_REQUIRED",
    // By default the SDK waits for ever on a server that has gone silent.
    requestHandler: { connectionTimeout: 30_000, socketTimeout: 60_000 },
  });

  function failure(action: string, cause: unknown): StoreError {
    const status = statusOf(cause);
    const said = (messageOf(cause) || (codeOf(cause) ?? "no reason given")).replace(/\.$/, "");
    const problem = `${location}: could not ${action}: ${said}.`;
    if ((cause as Error).name === "NoSuchBucket") {
      return new StoreError("no-store", `There is no bucket ${Bucket}. Create it, or correct ${location}.`, { cause });
    }
    const passing =
      status === undefined
        ? codeOf(cause) || (cause as Error).name === "TimeoutError"
        : status >= 500 || status === 429;
    if (passing) return new StoreError("store-unavailable", `${problem} Try again when the server answers.`, { cause });
    const advice = "Check AWS_REGION, AWS_ENDPOINT_URL, the credentials and the bucket's policy.";
    return new StoreError("store-refused", `${problem} ${advice}`, { cause });
  }

  const asking = <T>(action: string, request: Promise<T>): Promise<T> =>
    request.catch((cause: unknown) => Promise.reject(failure(action, cause)));
  return { s3, Bucket, isExpress: Bucket.endsWith("--x-s3"), failure, asking };
}

async function loadSdk(location: string): Promise<typeof import("@aws-sdk/client-s3")> {
  // Bundlers take an import inside `try` to be optional.
  try {
    return await import("@aws-sdk/client-s3");
  } catch (cause) {
    if (!codeOf(cause)?.endsWith("MODULE_NOT_FOUND")) throw cause;
    const message = `${location} needs the AWS SDK. Install it beside stagewire: npm install @aws-sdk/client-s3`;
    throw new StoreError("s3-sdk-missing", message, { cause });
  }
}

export function statusOf(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } }).$metadata?.httpStatusCode;
}
