import { join } from "node:path";
import {
  ARCHIVE_SUFFIX,
  mapBounded,
  type OnProgress,
  parseLocation,
  type Reader,
  StoreError,
  within,
} from "../files/index.js";
import { isRunName } from "../format/index.js";
import { kindOf, openStore } from "../read/index.js";
import { compareCodePoints } from "../util/index.js";
import { RecoverError, type RecoverErrorCode, type RecoverOptions, type RecoverResult, recover } from "./recover.js";

/** The runs of a store that were recovered, and why any open run was left. */
export interface RecoverAllResult {
  recovered: RecoverResult[];
  /** The unclosed runs that were left alone, with the error that `recover` gives for each. */
  left: { id: string; code: RecoverErrorCode; reason: string }[];
}

/** Closes every run of a local store whose process is dead, and compresses any packed run left uncompressed. */
export async function recoverAll(
  store: string,
  options: RecoverOptions & {
    /** Called as the work goes on, with how much is done and how much there is. */
    onProgress?: OnProgress;
  } = {},
): Promise<RecoverAllResult> {
  const { url, bucket } = parseLocation(store);
  if (bucket !== undefined)
    throw new StoreError("bad-location", `Runs are recovered on the disk that recorded them, not in ${store}.`);
  const { files } = await openStore(store, { writable: true });
  const result: RecoverAllResult = { recovered: [], left: [] };
  async function attempt(id: string): Promise<void> {
    try {
      const recovery = await recover(join(url, id), options);
      if (recovery.state === "recovered") result.recovered.push(recovery);
    } catch (error) {
      if (!(error instanceof RecoverError)) throw error;
      result.left.push({ id, code: error.code, reason: error.message });
    }
  }
  await mapBounded(await unfinishedRuns(files), attempt, options.onProgress, 1);
  return result;
}

/** Goes by file names and opens no archive: a compressed archive with no journal is finished. */
async function unfinishedRuns(files: Reader): Promise<string[]> {
  const ids = new Set<string>();
  for (const { name, folder } of (await files.list("")) ?? []) {
    const suffix = [ARCHIVE_SUFFIX.journal, ARCHIVE_SUFFIX.plain].find((each) => name.endsWith(each));
    if (suffix && !folder) ids.add(name.slice(0, -suffix.length));
    if (folder && isRunName(name) && (await kindOf(within(files, name))) === "unclosed") ids.add(name);
  }
  return [...ids].filter(isRunName).sort(compareCodePoints);
}
