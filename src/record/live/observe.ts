import type { Readable } from "node:stream";
import { dataProperty, hasMethod, types } from "../value/kinds.js";
import { observeIterable, observeIterator } from "./iterator.js";
import { observeNodeStream } from "./node-stream.js";
import type { Watcher } from "./watcher.js";
import { observeWebStream } from "./web-stream.js";

/** Watches a stream in place. Nothing is read ahead or held back. Throws if the stream cannot be watched. */
export function observe(stream: object, watcher: Watcher): void {
  if (hasMethod(stream, "getReader")) observeWebStream(stream as ReadableStream, watcher);
  else if (hasMethod(stream, "pipe") && "_readableState" in stream)
    observeNodeStream(stream as unknown as Readable, watcher);
  else if (types.isGeneratorObject(stream) || isIterator(stream)) observeIterator(stream, watcher);
  else observeIterable(stream, watcher);
}

/** A database cursor has a `next` too, which gives bare rows; its iterator is a generator of its own. */
function isIterator(stream: object): boolean {
  return hasMethod(stream, "next") && !types.isGeneratorFunction(dataProperty(stream, Symbol.asyncIterator));
}
