import { patch, STOPPED_EARLY, step, type Watcher } from "./watcher.js";

export function observeWebStream(stream: ReadableStream, watcher: Watcher): void {
  if (stream.locked) throw new Error("the stream is locked");
  const report = ({ done, value }: IteratorResult<unknown>): void => (done ? watcher.end() : watcher.item(value));
  const watchCancel = (target: object): void =>
    patch(target, "cancel", (cancel) => async (reason) => {
      await watcher.within(() => cancel(reason));
      watcher.end(STOPPED_EARLY);
    });

  watchCancel(stream);
  patch(stream, "getReader", (getReader) => (options) => {
    const reader = getReader(options);
    let released = false;
    // A read that fails because its lock was released says nothing of the stream.
    const readWatcher = {
      within: watcher.within.bind(watcher),
      fail: (error: unknown) => released || watcher.fail(error),
    };
    patch(
      reader,
      "read",
      (read) =>
        (...args) =>
          step(readWatcher, () => read(...args), report),
    );
    patch(reader, "releaseLock", (releaseLock) => () => {
      released = true;
      releaseLock();
    });
    watchCancel(reader);
    return reader;
  });

  // The built-in consumers bypass `getReader`, so they are given a relay that reads only when it is read.
  const builtIn: object = ReadableStream.prototype;
  for (const key of ["pipeTo", "pipeThrough", "tee", "values", Symbol.asyncIterator]) {
    const method = Reflect.get(builtIn, key);
    if (Reflect.get(stream, key) !== method) continue;
    patch(stream, key, (original) => (...args) => {
      if (stream.locked) return original(...args);
      const keepsStream = (key === "pipeThrough" ? args[1] : args.at(-1))?.preventCancel === true;
      if (!keepsStream) return method.apply(relay(stream), args);
      // The application means to go on with the stream later, which a relay holding its lock would prevent.
      watcher.unobserved("the application read it with preventCancel");
      return original(...args);
    });
  }
}

function relay(stream: ReadableStream): ReadableStream {
  const reader = stream.getReader();
  return new ReadableStream(
    {
      start: (controller) => {
        // A failure must reach a pipe that is not pulling just then.
        reader.closed.catch(() => reader.read()).catch((error) => controller.error(error));
      },
      async pull(controller) {
        const { done, value } = await reader.read();
        if (!done) return controller.enqueue(value);
        reader.releaseLock();
        controller.close();
      },
      cancel: (reason) => reader.cancel(reason).finally(() => reader.releaseLock()),
    },
    { highWaterMark: 0 },
  );
}
