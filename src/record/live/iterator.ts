import { dataProperty, hasMethod, hasTag, types } from "../value/kinds.js";
import { patch, STOPPED_EARLY, step, type Watcher } from "./watcher.js";

const ABORTED = "the application aborted the stream";

export function observeIterator(
  iterator: object,
  watcher: Watcher,
  partial = (): string | undefined => undefined,
): void {
  const isGenerator = types.isGeneratorObject(iterator);
  let stopped: string | undefined;
  function report({ done, value }: IteratorResult<unknown>): void {
    if (done && isGenerator && !stopped) watcher.returned(value);
    if (done) watcher.end(stopped ?? partial());
    else watcher.item(value);
  }
  for (const name of ["next", "throw"]) {
    patch(
      iterator,
      name,
      (original) =>
        (...args) =>
          step(watcher, () => original(...args), report),
    );
  }
  // Without a `return` of its own, an iterator would never say that a loop has left it.
  if (!hasMethod(iterator, "return")) {
    const value = async (result: unknown): Promise<object> => ({ done: true, value: result });
    Object.defineProperty(iterator, "return", { value, writable: true, configurable: true });
  }
  patch(
    iterator,
    "return",
    (original) =>
      (...args) =>
        step(
          watcher,
          () => original(...args),
          (result) => {
            stopped = STOPPED_EARLY;
            report(result);
          },
        ),
  );
}

/** A vendor's stream, or any other object that hands out an async iterator. */
export function observeIterable(iterable: object, watcher: Watcher): void {
  let reading = false;
  let aborted: string | undefined;
  // The streams of openai and Anthropic draw `tee()` from `iterator` directly.
  const key =
    Object.hasOwn(iterable, "iterator") && hasMethod(iterable, "iterator") ? "iterator" : Symbol.asyncIterator;
  patch(iterable, key, (original) => (...args) => {
    const iterator = watcher.within(() => original(...args));
    if (reading) return iterator;
    reading = true;
    if (Object.isExtensible(iterator)) observeIterator(iterator, watcher, () => aborted);
    else watcher.unobserved("its iterator is frozen");
    return iterator;
  });

  // These clients end an aborted stream as if it were whole, and some abort a whole one to free its socket.
  const controller = dataProperty(iterable, "controller");
  if (typeof controller === "object" && controller !== null && hasTag(controller, "AbortController")) {
    (controller as AbortController).signal.addEventListener("abort", () => {
      if (watcher.isWithin) return;
      aborted = ABORTED;
      // It may never be read again.
      setImmediate(() => endQuietly(watcher, ABORTED));
    });
  }

  // Their helper streams may be consumed through events or `finalMessage()` alone.
  if (hasMethod(iterable, "on") && "ended" in iterable) {
    const onEnd = (): void => {
      if (reading) return;
      if (Reflect.get(iterable, "errored") && !Reflect.get(iterable, "aborted"))
        watcher.fail(new Error("the stream failed"));
      else watcher.unobserved("the application used the stream's events, and pulled no items");
    };
    if (iterable.ended) onEnd();
    else (iterable as unknown as NodeJS.EventEmitter).on("end", onEnd);
  }
}

/** For an end that no read is waiting on. A failed write then shows in `closed.error`. */
export function endQuietly(watcher: Watcher, partial: string): void {
  try {
    watcher.end(partial);
  } catch {}
}
