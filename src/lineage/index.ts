export {
  type ChunkIndex,
  type IndexedChunk,
  type IndexedDocument,
  type IndexScope,
  indexOfRuns,
  joinIndexes,
  MemoryIndex,
  storeIndex,
  type UnseenRun,
} from "./chunk-index.js";
export { type TextOrigin, UNLABELLED } from "./copied/classes.js";
export { type CopyList, copyListOf, listCopies, type MarkedPassage, type MarkedText } from "./copied/list.js";
export { ONLY_COPIES, type TracedLeaf, type TracedPassage, type TracedPlace, traceCopies } from "./copied/origins.js";
export {
  documentLists,
  documentsOf,
  entryWithDigest,
  type IngestedDocument,
  mayBeIngest,
  type RunTimes,
  readDocument,
  timesOf,
} from "./ingested.js";
export { chooseChunks, type LinkedSource, missingIngests, resolveSources, type Source } from "./sources.js";
export { asSourceList, blindSpots, type OpenedDocument, type SourceList, type Traced, Tracer } from "./tracer.js";
export { type PlacedClaim, promptsModel, type RunUses, USES, type Use, usesOf } from "./uses.js";
