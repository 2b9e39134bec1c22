// Deleting from a bucket for good, and finding out beforehand whether it can be done.
import type {
  HeadObjectOutput,
  ListMultipartUploadsOutput,
  ListObjectVersionsOutput,
  MultipartUpload,
} from "@aws-sdk/client-s3";
import { mapBounded } from "../pool.js";
import { type Bucket, statusOf } from "./client.js";

interface Version {
  Key?: string;
  VersionId?: string;
  IsLatest?: boolean;
  isMarker?: boolean;
}

export class Deleter {
  readonly #bucket: Bucket;
  /** Lists the keys below a folder, for a server that has no versions. */
  readonly #keysBelow: (key: string) => Promise<string[]>;
  #hasVersions: boolean;
  #mayDelete: Promise<boolean> | undefined;
  #mayLock: Promise<boolean> | undefined;

  constructor(bucket: Bucket, keysBelow: (key: string) => Promise<string[]>) {
    this.#bucket = bucket;
    this.#keysBelow = keysBelow;
    this.#hasVersions = !bucket.isExpress;
  }

  /**
   * Deletes a key and all below it, except `spared`. It deletes every version, since a plain delete only hides the
   * bytes.
   */
  async remove(key: string, spared?: string): Promise<void> {
    const { s3, Bucket } = this.#bucket;
    const versions = await this.#versions(key, spared);
    // The visible version goes last, so that an interrupted delete still shows as unfinished.
    for (const latest of [false, true]) {
      await mapBounded(
        versions.filter(({ IsLatest = true }) => IsLatest === latest),
        ({ Key, VersionId }) => s3.deleteObject({ Bucket, Key, VersionId }),
      );
    }
  }

  async removeEarlierVersions(Key: string): Promise<void> {
    const { s3, Bucket } = this.#bucket;
    const earlier = (await this.#listVersions(Key))?.filter((version) => version.Key === Key && !version.IsLatest);
    await mapBounded(earlier ?? [], ({ VersionId }) => s3.deleteObject({ Bucket, Key, VersionId }));
  }

  /** Why a permission or Object Lock would stop `remove`, if it would. */
  async lockOn(key: string, spared?: string): Promise<string | undefined> {
    this.#mayDelete ??= this.#tryDeleting(`${key}/.stagewire-no-such-file`);
    if (!(await this.#mayDelete)) return "these credentials may not list and delete its versions";
    this.#mayLock ??= this.#hasObjectLock();
    if (!(await this.#mayLock)) return undefined;
    const versions = (await this.#versions(key, spared)).filter(({ VersionId, isMarker }) => VersionId && !isMarker);
    const heads = await mapBounded(versions, (version) => this.#lockOf(version));
    if (heads.some((head) => head.ObjectLockLegalHoldStatus === "ON")) return "Object Lock has a legal hold on it";
    const until = heads.reduce((latest, head) => Math.max(latest, Number(head.ObjectLockRetainUntilDate ?? 0)), 0);
    return until > Date.now() ? `Object Lock retains it until ${new Date(until).toISOString()}` : undefined;
  }

  /** Naming a version needs `s3:GetObjectVersion`, which only a bucket with Object Lock has to grant. */
  async #lockOf({ Key, VersionId, IsLatest }: Version): Promise<HeadObjectOutput> {
    const { s3, Bucket } = this.#bucket;
    try {
      return await s3.headObject({ Bucket, Key, VersionId: IsLatest ? undefined : VersionId });
    } catch (error) {
      if (statusOf(error) === 404 || (statusOf(error) === 403 && !IsLatest)) return {};
      throw error;
    }
  }

  /** Naming a version, though none is there, keeps a versioned bucket from adding a delete marker. */
  async #tryDeleting(Key: string): Promise<boolean> {
    const { s3, Bucket } = this.#bucket;
    try {
      await s3.deleteObject({ Bucket, Key, VersionId: (await this.#listVersions(Key)) && "null" });
      return true;
    } catch (error) {
      if (statusOf(error) === 403 || statusOf(error) === 404) return statusOf(error) === 404;
      throw error;
    }
  }

  async #hasObjectLock(): Promise<boolean> {
    const { s3, Bucket } = this.#bucket;
    try {
      return this.#hasVersions && Boolean((await s3.getObjectLockConfiguration({ Bucket })).ObjectLockConfiguration);
    } catch (error) {
      // Without permission to read the bucket's lock settings, each object is asked instead.
      if (statusOf(error) === 403) return true;
      if (statusOf(error) === 404 || isUnsupported(error)) return false;
      throw error;
    }
  }

  async #versions(key: string, spared?: string): Promise<Version[]> {
    const all = (await this.#listVersions(spared ? `${key}/` : key)) ?? (await this.#listKeys(key));
    const isDoomed = (other: string): boolean => (other === key ? !spared : other.startsWith(`${key}/`));
    return all.filter(({ Key = "" }) => isDoomed(Key) && Key !== spared);
  }

  /** `undefined` if the server has no versions, as Cloudflare R2 has not. */
  async #listVersions(Prefix: string): Promise<Version[] | undefined> {
    const { s3, Bucket } = this.#bucket;
    const versions: Version[] = [];
    let from: { KeyMarker?: string; VersionIdMarker?: string } | undefined = {};
    try {
      while (from && this.#hasVersions) {
        const page: ListObjectVersionsOutput = await s3.listObjectVersions({ Bucket, Prefix, ...from });
        versions.push(
          ...(page.Versions ?? []),
          ...(page.DeleteMarkers ?? []).map((one) => ({ ...one, isMarker: true })),
        );
        from = page.IsTruncated
          ? { KeyMarker: page.NextKeyMarker, VersionIdMarker: page.NextVersionIdMarker }
          : undefined;
      }
    } catch (error) {
      if (!isUnsupported(error)) throw error;
      this.#hasVersions = false;
    }
    return this.#hasVersions ? versions : undefined;
  }

  /** Deleting a key that is not there does nothing, so `key` itself need not be looked for. */
  async #listKeys(key: string): Promise<Version[]> {
    return [key, ...(await this.#keysBelow(key))].map((Key) => ({ Key }));
  }
}

/** Those of the whole bucket, since MinIO takes a prefix for a whole key. `undefined` without the permission. */
export async function listUploads({ s3, Bucket }: Bucket): Promise<MultipartUpload[] | undefined> {
  const uploads: MultipartUpload[] = [];
  let from: { KeyMarker?: string; UploadIdMarker?: string } | undefined = {};
  try {
    while (from) {
      const page: ListMultipartUploadsOutput = await s3.listMultipartUploads({ Bucket, ...from });
      uploads.push(...(page.Uploads ?? []));
      from = page.IsTruncated ? { KeyMarker: page.NextKeyMarker, UploadIdMarker: page.NextUploadIdMarker } : undefined;
    }
  } catch (error) {
    if (statusOf(error) === 403) return undefined;
    // A server without multipart uploads may take the request for that of a missing object.
    if (!isUnsupported(error) && statusOf(error) !== 404) throw error;
  }
  return uploads;
}

function isUnsupported(error: unknown): boolean {
  return statusOf(error) === 501 || statusOf(error) === 405;
}
