import { isObjectOrFunction } from "../errors.js";
import { setImmediate } from "../timers.js";
import { dataProperty, hasMethod, hasTag, types } from "../value/kinds.js";
import type { Patch } from "./patcher.js";
import { endQuietly, STOPPED_EARLY, type StreamWatcher, watchStep } from "./watcher.js";

const ABORTED = "the application aborted the stream";

export function observeIterator(
  iterator: object,
  watcher: StreamWatcher,
  partial = (): string | undefined => undefined,
): void {
  const isGenerator = types.isGeneratorObject(iterator);
  let stopped: string | undefined;
  function report({ done, value }: IteratorResult<unknown>): void {
    if (done && isGenerator && !stopped) watcher.returned(value);
    if (done) watcher.end(stopped ?? partial());
    else watcher.item(value);
  }
  const takeStep: Patch = (original, ...args) => watchStep(watcher, () => original(...args), report);
  function reportReturn(result: IteratorResult<unknown>): void {
    stopped = STOPPED_EARLY;
    report(result);
  }
  const leave: Patch = (original, ...args) => watchStep(watcher, () => original(...args), reportReturn);
  if (!hasMethod(iterator, "next")) throw new Error("its `next` is no plain method");
  watcher.patcher.patch(iterator, "next", takeStep);
  watcher.patcher.patch(iterator, "throw", takeStep);
  // Without a `return` of its own, an iterator would never say that a loop has left it.
  watcher.patcher.patch(iterator, "return", leave, async (value) => ({ done: true, value }));
}

/** A vendor's stream, or any other object that hands out an async iterator. */
export function observeIterable(iterable: object, watcher: StreamWatcher): void {
  let reading = false;
  let aborted: string | undefined;
  // The streams of openai and Anthropic draw `tee()` from `iterator` directly.
  const key =
    Object.hasOwn(iterable, "iterator") && hasMethod(iterable, "iterator") ? "iterator" : Symbol.asyncIterator;
  if (!hasMethod(iterable, key)) throw new Error("it hands out its iterator through a getter");
  watcher.patcher.patch(iterable, key, (original, ...args) => {
    const iterator = watcher.within(() => original(...args));
    if (reading) return iterator;
    reading = true;
    try {
      observeIterator(iterator, watcher, () => aborted);
    } catch {
      watcher.unobserved("its iterator is frozen or a Proxy");
    }
    return iterator;
  });

  const controller = dataProperty(iterable, "controller");
  if (!isObjectOrFunction(controller) || !hasTag(controller, "AbortController")) return;

  // These clients end an aborted stream as if it were whole, and some abort a whole one to free its socket.
  (controller as AbortController).signal.addEventListener("abort", () => {
    if (watcher.isWithin) return;
    aborted = ABORTED;
    // End it now, since the application may never read it again.
    setImmediate(() => endQuietly(watcher, ABORTED));
  });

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
