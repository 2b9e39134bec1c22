import { locateOnDisk, locatePath } from "./paths.js";
import { type Located, locateInFile, placeIn } from "./place.js";
import type { Reader } from "./reader.js";

/** A path, which may lead into a zip; `s3://bucket/prefix`; a zip as a `Blob`, or a packed run as a `File`; or a `Reader`. */
export type AnyLocation = string | Blob | Reader;

/** The one way from a location to its files. Throws a `ReadError` if there is nothing there. */
export async function locate(location: AnyLocation): Promise<Located> {
  return typeof location === "string" ? locatePath(location) : locateOffline(location);
}

/** As `locate`, but it never connects, so text is always a path on disk. */
export async function locateOffline(location: AnyLocation): Promise<Located> {
  if (typeof location === "string") return locateOnDisk(location);
  if (location instanceof Blob) return locateInFile(location, "name" in location ? String(location.name) : "record");
  return placeIn(location, "The reader");
}

export function isLocation(value: unknown): value is AnyLocation {
  return (
    typeof value === "string" || value instanceof Blob || typeof (value as Reader | undefined)?.list === "function"
  );
}
