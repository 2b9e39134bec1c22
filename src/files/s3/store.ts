import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import type { Readable } from "node:stream";
import type { HeadObjectOutput } from "@aws-sdk/client-s3";
import { digestStream } from "../../format/index.js";
import { compareCodePoints, concatBytes } from "../../util/index.js";
import { StoreError } from "../errors.js";
import { assertSafePath, type Directory, type FolderEntry, ReadError, tooLarge } from "../reader.js";
import { type Bucket, connect, statusOf } from "./client.js";
import { Deleter, listUploads } from "./delete.js";

/** A larger file goes up in parts of this size, so that memory stays flat and a retry repeats one part. */
const PART_BYTES = 8 * 2 ** 20;
const MOST_PARTS = 10_000;

export async function s3Store(location: string, bucketName: string, prefix: string): Promise<Directory> {
  const bucket = await connect(location, bucketName);
  const { s3, Bucket, asking, failure } = bucket;
  const keyOf = (path: string): string => {
    assertSafePath(path);
    return [prefix, path].filter(Boolean).join("/");
  };
  const below = (path: string): string => keyOf(path).replace(/.$/su, "$&/");
  const deleter = new Deleter(bucket, async (key) => (await listing(`${key}/`)).map(({ name }) => `${key}/${name}`));
  let conditionsHold = false;

  async function* stream(path: string, maxBytes = Infinity, Range?: string): AsyncIterable<Uint8Array> {
    const Key = keyOf(path);
    try {
      const { Body, ContentLength = 0 } = await s3.getObject({ Bucket, Key, Range });
      if (ContentLength > maxBytes) {
        (Body as Readable).destroy();
        throw tooLarge(path, ContentLength, maxBytes);
      }
      yield* Body as Readable;
    } catch (cause) {
      if ((cause as Error).name === "NoSuchKey") throw new ReadError("missing", `${path} is missing`, { cause });
      if ((cause as Error).name === "InvalidObjectState") {
        throw new ReadError("unreadable", `${path} is in an archive tier, such as Glacier. Restore it to check it`, {
          cause,
        });
      }
      throw cause instanceof ReadError ? cause : failure(`read ${path}`, cause);
    }
  }

  async function read(path: string, maxBytes: number, range?: string): Promise<Uint8Array> {
    const chunks: Uint8Array[] = [];
    for await (const chunk of stream(path, maxBytes, range)) chunks.push(chunk);
    return concatBytes(chunks);
  }

  async function listing(Prefix: string, Delimiter?: "/"): Promise<(FolderEntry & { bytes: number })[]> {
    const entries: (FolderEntry & { bytes: number })[] = [];
    let ContinuationToken: string | undefined;
    do {
      const page = await asking("list its files", s3.listObjectsV2({ Bucket, Prefix, Delimiter, ContinuationToken }));
      for (const { Prefix: key = "" } of page.CommonPrefixes ?? []) {
        entries.push({ name: key.slice(Prefix.length, -1), folder: true, bytes: 0 });
      }
      for (const { Key = "", Size = 0 } of page.Contents ?? []) {
        entries.push({ name: Key.slice(Prefix.length), folder: false, bytes: Size });
      }
      ContinuationToken = page.NextContinuationToken;
    } while (ContinuationToken);
    // Consoles stand for a folder by an empty object whose key ends in a slash.
    const named = entries.filter(({ name }) => name !== "" && !name.endsWith("/"));
    // S3 Express lists in no order.
    return named.sort((a, b) => compareCodePoints(a.name, b.name));
  }

  async function create(path: string, content: Uint8Array | { file: string }): Promise<boolean> {
    const Key = keyOf(path);
    if (!(content instanceof Uint8Array)) {
      const { size } = await stat(content.file);
      if (size <= PART_BYTES) return create(path, await readFile(content.file));
      return asking(`write ${path}`, putInParts(bucket, Key, content.file, size));
    }
    const put = (): Promise<boolean> =>
      asking(
        `write ${path}`,
        ifAbsent(() => s3.putObject({ Bucket, Key, ...withChecksum(bucket, content), IfNoneMatch: "*" })),
      );
    const created = await put();
    // Some servers ignore the condition. Writing the same bytes twice finds that out, and harms nothing.
    if (created && !conditionsHold && (await put())) {
      const message = `${location} ignores conditional writes (If-None-Match), so files there could be overwritten. Use a server that supports them.`;
      throw new StoreError("store-refused", message);
    }
    conditionsHold = true;
    return created;
  }

  function head(path: string): Promise<HeadObjectOutput | undefined> {
    return asking(`read ${path}`, s3.headObject({ Bucket, Key: keyOf(path) }).catch(unlessAbsent));
  }

  return {
    location,
    create,
    stream,
    digest: (path) => digestStream(stream(path)),
    read,
    seek: async (path) => ({
      size: (await asking(`read ${path}`, s3.headObject({ Bucket, Key: keyOf(path) }))).ContentLength ?? 0,
      read: (start, end) => read(path, end - start, `bytes=${start}-${end - 1}`),
    }),
    async replace(path, bytes) {
      const Key = keyOf(path);
      const found = await head(path);
      if (found === undefined) return;
      const put = s3.putObject({ Bucket, Key, ...withChecksum(bucket, bytes), IfMatch: found.ETag });
      await asking(`write ${path}`, put.catch(unlessAbsent));
      await asking(`delete earlier versions of ${path}`, deleter.removeEarlierVersions(Key));
    },
    hasLegalHold: async (path) => (await head(path))?.ObjectLockLegalHoldStatus === "ON",
    async unfinishedUploads() {
      const uploads = await asking("list its unfinished uploads", listUploads(bucket));
      return uploads
        ?.filter(({ Key = "" }) => Key.startsWith(below("")))
        .map(({ Key = "", UploadId }) => {
          const path = Key.slice(below("").length);
          const abort = (): Promise<unknown> =>
            asking(
              `abort the upload of ${path}`,
              s3.abortMultipartUpload({ Bucket, Key, UploadId }).catch(unlessAbsent),
            );
          return { path, abort };
        });
    },
    trustConditions() {
      conditionsHold = true;
    },
    async list(path) {
      const entries = (await listing(below(path), "/")).map(({ name, folder }) => ({ name, folder }));
      return entries.length > 0 || path === "" ? entries : undefined;
    },
    walk: async (folder) => (await listing(below(folder))).map(({ name, bytes }) => ({ path: name, bytes })),
    remove: (path, except) =>
      asking(`delete ${path}`, deleter.remove(keyOf(path), except && keyOf(`${path}/${except}`))),
    lockOn: (path, except) =>
      asking(`look for locks on ${path}`, deleter.lockOn(keyOf(path), except && keyOf(`${path}/${except}`))),
  };
}

function unlessAbsent(error: unknown): undefined {
  if (statusOf(error) !== 404) throw error;
}

function withChecksum(
  { isExpress }: Bucket,
  Body: Uint8Array,
): { Body: Uint8Array; ContentMD5?: string; ChecksumSHA256?: string } {
  if (isExpress) return { Body, ChecksumSHA256: createHash("sha256").update(Body).digest("base64") };
  return { Body, ContentMD5: createHash("md5").update(Body).digest("base64") };
}

/** 412: the key is taken. 409: a rival write was in flight, and S3 asks for another try. */
async function ifAbsent(write: () => Promise<unknown>, tries = 5): Promise<boolean> {
  try {
    await write();
    return true;
  } catch (error) {
    if (statusOf(error) === 412) return false;
    if (statusOf(error) === 409 && tries > 1) return ifAbsent(write, tries - 1);
    throw error;
  }
}

function putInParts(bucket: Bucket, Key: string, file: string, size: number): Promise<boolean> {
  const { s3, Bucket } = bucket;
  const ChecksumAlgorithm = bucket.isExpress ? "SHA256" : undefined;
  return ifAbsent(async () => {
    const { UploadId } = await s3.createMultipartUpload({ Bucket, Key, ChecksumAlgorithm });
    const upload = { Bucket, Key, UploadId };
    try {
      const Parts: { PartNumber: number; ETag?: string; ChecksumSHA256?: string }[] = [];
      const highWaterMark = Math.max(PART_BYTES, Math.ceil(size / MOST_PARTS));
      for await (const part of createReadStream(file, { highWaterMark })) {
        const PartNumber = Parts.length + 1;
        const checked = withChecksum(bucket, part);
        const { ETag } = await s3.uploadPart({ ...upload, PartNumber, ...checked });
        Parts.push({ PartNumber, ETag, ChecksumSHA256: checked.ChecksumSHA256 });
      }
      await s3.completeMultipartUpload({ ...upload, MultipartUpload: { Parts }, IfNoneMatch: "*" });
    } catch (error) {
      // In an outage this fails too, and the first error is the one to report.
      await s3.abortMultipartUpload(upload).catch(() => {});
      throw error;
    }
  });
}
