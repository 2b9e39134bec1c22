// Picks the way to watch a stream by its kind, and watches Node's own streams.
import type { Readable } from "node:stream";
import { isObjectOrFunction } from "../errors.js";
import { dataProperty, hasMethod, types } from "../value/kinds.js";
import { observeIterable, observeIterator } from "./iterator.js";
import { endQuietly, STOPPED_EARLY, type StreamWatcher } from "./watcher.js";
import { observeWebStream } from "./web-stream.js";

/** Watches a stream in place. Nothing is read ahead or held back. Throws if the stream cannot be watched. */
export function observeStream(stream: object, watcher: StreamWatcher): void {
  if (hasMethod(stream, "getReader")) observeWebStream(stream as ReadableStream, watcher);
  else if (isNodeStream(stream)) observeNodeStream(stream, watcher);
  else if (types.isGeneratorObject(stream) || isIterator(stream)) observeIterator(stream, watcher);
  else observeIterable(stream, watcher);
}

function isNodeStream(stream: object): stream is Readable {
  return hasMethod(stream, "pipe") && dataProperty(stream, "_readableState") !== undefined;
}

/** Whether it is a writable stream that has its reader already, such as a logger. Its data is not the stage's result. */
export function isWriteThrough(stream: object): boolean {
  if (!isNodeStream(stream) || !hasMethod(stream, "write")) return false;
  const { flowing, pipes } = dataProperty(stream, "_readableState") as { flowing?: boolean; pipes?: unknown };
  return flowing === true || [pipes ?? []].flat().length > 0;
}

/** A database cursor has a `next` too, which gives bare rows; its iterator is a generator of its own. */
function isIterator(stream: object): boolean {
  return hasMethod(stream, "next") && !types.isGeneratorFunction(dataProperty(stream, Symbol.asyncIterator));
}

/** Every way of consuming a Readable goes through `emit`. A listener would set it flowing, or swallow its errors. */
function observeNodeStream(stream: Readable, watcher: StreamWatcher): void {
  if (stream.destroyed || stream.readableEnded) throw new Error("the stream has ended");
  watcher.patcher.patch(stream, "_read", (read, size) => watcher.within(() => read(size)));
  let gaveData = false;
  watcher.patcher.patch(stream, "unshift", (unshift, ...args) => {
    // Data that is put back would be recorded twice.
    if (gaveData) watcher.unobserved("the application put data back into the stream");
    return unshift(...args);
  });
  watcher.patcher.patch(stream, "emit", (emit, event, ...args) => {
    gaveData ||= event === "data";
    if (event === "data") watcher.item(args[0]);
    else if (event === "close") endQuietly(watcher, STOPPED_EARLY);
    else if (event === "error") {
      // Leaving a `for await` destroys the stream with an AbortError, which its clean-up may wrap in another.
      if ([args[0], stream.errored].some(isAbort)) endQuietly(watcher, STOPPED_EARLY);
      else watcher.fail(args[0]);
    } else if (event === "end") {
      try {
        watcher.end();
      } catch (failure) {
        stream.destroy(failure as Error);
        return false;
      }
    }
    return emit(event, ...args);
  });
}

function isAbort(error: unknown): boolean {
  return isObjectOrFunction(error) && dataProperty(error, "code") === "ABORT_ERR";
}
