import type { Readable } from "node:stream";
import { dataProperty, hasMethod, types } from "../value/kinds.js";
import { observeIterable, observeIterator } from "./iterator.js";
import { observeNodeStream } from "./node-stream.js";
import type { Watcher } from "./watcher.js";
import { observeWebStream } from "./web-stream.js";

/** Watches a stream in place. Nothing is read ahead or held back. Throws if the stream cannot be watched. */
export function observe(stream: object, watcher: Watcher): void {
  if (hasMethod(stream, "getReader")) observeWebStream(stream as ReadableStream, watcher);
  else if (isNodeStream(stream)) observeNodeStream(stream, watcher);
  else if (types.isGeneratorObject(stream) || isIterator(stream)) observeIterator(stream, watcher);
  else observeIterable(stream, watcher);
}

function isNodeStream(stream: object): stream is Readable {
  return hasMethod(stream, "pipe") && dataProperty(stream, "_readableState") !== undefined;
}

/** Such as a logger: anyone may write to it, and what comes out goes to a reader that it has already. */
export function isConduit(stream: object): boolean {
  if (!isNodeStream(stream) || !hasMethod(stream, "write")) return false;
  const { flowing, pipes } = dataProperty(stream, "_readableState") as { flowing?: boolean; pipes?: unknown };
  return flowing === true || [pipes ?? []].flat().length > 0;
}

/** A database cursor has a `next` too, which gives bare rows; its iterator is a generator of its own. */
function isIterator(stream: object): boolean {
  return hasMethod(stream, "next") && !types.isGeneratorFunction(dataProperty(stream, Symbol.asyncIterator));
}
