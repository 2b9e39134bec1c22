export { currentAccess, type KeyAccess, withKeys } from "./age/access.js";
export { withEncryptedCatalog } from "./age/catalog.js";
export { ageHeader, noteIn, openSamePayload, UNKNOWN_NONCE } from "./age/header.js";
export { Keyring } from "./age/keyring.js";
export { KEY_SUFFIX, KEYS_FOLDER } from "./age/names.js";
export { parseRecipient } from "./age/recipient.js";
export { createRun, removeUnfinishedRun } from "./create-run.js";
export { withOpenFile } from "./disk.js";
export { isDenied, StoreError, type StoreErrorCode, unlessOutage } from "./errors.js";
export { folderReader } from "./folder-reader.js";
export { removeAtOnce, removeDrafts } from "./folder-store.js";
export { noteAbandoned } from "./journal.js";
export { isOnDisk, type RunOnDisk, runOnDisk } from "./left-open.js";
export { LocalCopy } from "./local-copy.js";
export { type AnyLocation, isLocation, locate, locateOffline } from "./locate.js";
export { memoryReader, tableReader } from "./memory-reader.js";
export { modesIn, PRIVATE_MODES } from "./modes.js";
export { askForMarkers, markedRuns, markNew, markNewOnDisk, unmark, wantsMarkers } from "./new-runs.js";
export { addNumbered, findNumbered, numberedFiles, sweepErased } from "./numbered.js";
export { ArchiveCache } from "./packed/cache.js";
export { type Encryption, encryptionNoted } from "./packed/encrypt.js";
export { ARCHIVE_SUFFIX, canBePacked, idOfArchive } from "./packed/names.js";
export { OverflowBuffer } from "./packed/overflow.js";
export {
  archiveFile,
  hiddenArchives,
  isBesideArchive,
  type RunDirectory,
  runDirectory,
} from "./packed/run-directory.js";
export { type Located, type LocatedFolder, type LoneFile, readOnly } from "./place.js";
export { mapAhead, mapBounded, type OnProgress, Semaphore } from "./pool.js";
export {
  type Directory,
  type FolderEntry,
  isAbsent,
  isBucket,
  isMissing,
  isUnreadable,
  piecesOf,
  ReadError,
  type ReadErrorCode,
  type Reader,
  subdirectory,
  unlessReadError,
  within,
} from "./reader.js";
export { removeOnExit } from "./remove-on-exit.js";
export type { FileContent, NewFile, RunWriter, Spool } from "./run-writer.js";
export { piecesBetween } from "./seekable.js";
export { openDirectory, parseLocation, splitRunLocation, storeReader } from "./store.js";
export { foldedPath, isLitter, isPlainPath, walk, withoutLitter, wrapperOf } from "./tree.js";
export { ZIP_LIMITS, ZipError } from "./zip-reader.js";
