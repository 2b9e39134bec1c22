import type { Readable } from "node:stream";
import { isObjectOrFunction } from "../errors.js";
import { dataProperty } from "../value/kinds.js";
import { endQuietly, STOPPED_EARLY, type Watcher } from "./watcher.js";

/** Every way of consuming a Readable goes through `emit`. A listener would set it flowing, or swallow its errors. */
export function observeNodeStream(stream: Readable, watcher: Watcher): void {
  if (stream.destroyed || stream.readableEnded) throw new Error("the stream has ended");
  watcher.patcher.patch(stream, "_read", (read) => (size) => watcher.within(() => read(size)));
  let gaveData = false;
  watcher.patcher.patch(stream, "unshift", (unshift) => (...args) => {
    // It would come out a second time.
    if (gaveData) watcher.unobserved("the application put data back into the stream");
    return unshift(...args);
  });
  watcher.patcher.patch(stream, "emit", (emit) => (event, ...args) => {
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
