import { dataProperty } from "../value/kinds.js";
import { endQuietly, STOPPED_EARLY, type StreamWatcher, watchStep } from "./watcher.js";

const BYPASSED = "it was read in a way that shows no items, as by Readable.fromWeb on newer Nodes";

export function observeWebStream(stream: ReadableStream, watcher: StreamWatcher): void {
  if (stream.locked) throw new Error("the stream is locked");
  const { patcher } = watcher;
  let cancelled = false;
  let sawRead = false;
  const isDisturbed = (): boolean => process.getBuiltinModule("node:stream").Readable.isDisturbed(stream as never);
  const disturbedBefore = isDisturbed();
  function report({ done, value }: IteratorResult<unknown>): void {
    if (!done) watcher.item(value);
    // Cancelling ends a waiting read as if the stream were whole.
    else watcher.end(cancelled ? STOPPED_EARLY : undefined);
  }
  const watchCancel = (target: object, isRefused: () => boolean): void =>
    patcher.patch(target, "cancel", async (cancel, reason) => {
      if (isRefused()) return cancel(reason);
      if (!cancelled && !sawRead && !disturbedBefore && isDisturbed()) watcher.unobserved(BYPASSED);
      cancelled = true;
      await watcher
        .within(() => cancel(reason))
        .catch((error: unknown) => {
          endQuietly(watcher, STOPPED_EARLY);
          throw error;
        });
      watcher.end(STOPPED_EARLY);
    });

  watchCancel(stream, () => stream.locked);
  patcher.patch(stream, "getReader", (getReader, options) => {
    const reader = getReader(options);
    let released = false;
    let wasRead = false;
    // A read that fails because its lock was released says nothing of the stream.
    const readWatcher = {
      within: watcher.within.bind(watcher),
      unobserved: watcher.unobserved.bind(watcher),
      fail: (error: unknown) => released || watcher.fail(error),
    };
    patcher.patch(reader, "read", (read, ...args) => {
      sawRead = wasRead = true;
      return watchStep(readWatcher, () => read(...args), report);
    });
    // Node's own code may take a reader and never call its `read`.
    reader.closed?.then(
      () => wasRead || cancelled || !isDisturbed() || watcher.unobserved(BYPASSED),
      (error: unknown) => wasRead || readWatcher.fail(error),
    );
    patcher.patch(reader, "releaseLock", (releaseLock) => {
      released = true;
      patcher.restore([reader]);
      releaseLock();
    });
    watchCancel(reader, () => released);
    return reader;
  });

  // The built-in consumers bypass `getReader`, so they are given a relay that reads only when it is read.
  const builtIn: object = ReadableStream.prototype;
  for (const key of ["pipeTo", "pipeThrough", "tee", "values", Symbol.asyncIterator]) {
    const method = Reflect.get(builtIn, key);
    if (dataProperty(stream, key) !== method) continue;
    patcher.patch(stream, key, (original, ...args) => {
      if (stream.locked) return original(...args);
      const keepsStream = (key === "pipeThrough" ? args[1] : args.at(-1))?.preventCancel === true;
      if (!keepsStream)
        return throughRelay(stream, key === "tee" && isByteStream(stream), (relay) => method.apply(relay, args));
      // The application means to go on with the stream later, which a relay holding its lock would prevent.
      watcher.unobserved("the application read it with preventCancel");
      return original(...args);
    });
  }
}

/** Whether it is a byte stream, whose `tee()` branches must take BYOB readers too. */
function isByteStream(stream: ReadableStream): boolean {
  try {
    new ReadableStreamBYOBReader(stream).releaseLock();
    return true;
  } catch {
    return false;
  }
}

function throughRelay(stream: ReadableStream, ofBytes: boolean, consume: (relay: ReadableStream) => unknown): unknown {
  const reader = stream.getReader();
  const source: UnderlyingDefaultSource = {
    start: (controller) => {
      // A failure must reach a pipe that is not pulling just then.
      reader.closed
        .catch(() => reader.read())
        .catch((error) => {
          reader.releaseLock();
          controller.error(error);
        });
    },
    async pull(controller) {
      const { done, value } = await reader.read();
      if (!done) return controller.enqueue(value);
      reader.releaseLock();
      controller.close();
      (controller as Partial<ReadableByteStreamController>).byobRequest?.respond(0);
    },
    cancel: (reason) => reader.cancel(reason).finally(() => reader.releaseLock()),
  };
  const relay = new ReadableStream(ofBytes ? ({ ...source, type: "bytes" } as never) : source, { highWaterMark: 0 });
  try {
    return consume(relay);
  } finally {
    // The consumer refused its arguments.
    if (!relay.locked) reader.releaseLock();
  }
}
