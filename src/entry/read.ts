export {
  type ChangesOptions,
  type ListOptions,
  listChanges,
  listSources,
  openRuns,
  type SetupChange,
  type SourcesOptions,
} from "../catalog/index.js";
export {
  type KeyAccess,
  ReadError,
  type ReadErrorCode,
  type Reader,
  StoreError,
  type StoreErrorCode,
  withKeys,
} from "../files/index.js";
export { Placeholder, StagewireError } from "../format/index.js";
export {
  type CopyList,
  listCopies,
  type MarkedPassage,
  type MarkedText,
  type Source,
  type SourceList,
  type TextOrigin,
  type Use,
} from "../lineage/index.js";
export {
  type Filters,
  type ListedModelCall,
  openRun,
  type RecordedStage,
  type Run,
  RunError,
  type RunErrorCode,
} from "../read/index.js";
