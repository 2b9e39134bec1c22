/** Told what the application pulls from a stream, before the application sees it. */
export interface Watcher {
  /** Runs the stream's own code as the work of the stage that made it. */
  within<Result>(fn: () => Result): Result;
  readonly isWithin: boolean;
  item(value: unknown): void;
  /** A generator's return value. */
  returned(value: unknown): void;
  /** Throws if the record then cannot be written, which the stream's last read passes on. */
  end(partial?: string): void;
  fail(error: unknown): void;
  /** The stream is being consumed in a way that shows no items. */
  unobserved(reason: string): void;
}

export const STOPPED_EARLY = "the application stopped reading";

// biome-ignore lint/suspicious/noExplicitAny: a patch passes on whatever the method takes
type Method = (...args: any[]) => any;

/** Replaces a method on this one object, so the application keeps the very object that the stage returned. */
export function patch(target: object, key: PropertyKey, wrap: (original: Method) => Method): void {
  const original: unknown = Reflect.get(target, key);
  if (typeof original !== "function") return;
  const enumerable = Object.getOwnPropertyDescriptor(target, key)?.enumerable ?? false;
  Object.defineProperty(target, key, {
    value: wrap(original.bind(target)),
    enumerable,
    writable: true,
    configurable: true,
  });
}

/** Reports one step of an iterator or a reader, sync or async, and gives back what the step gave. */
export function step(
  watcher: Pick<Watcher, "within" | "fail">,
  take: () => unknown,
  onResult: (result: IteratorResult<unknown>) => void,
): unknown {
  const failed = (error: unknown): never => {
    watcher.fail(error);
    throw error;
  };
  const passed = (result: unknown): unknown => {
    onResult((result ?? { done: true }) as IteratorResult<unknown>);
    return result;
  };
  let result: unknown;
  try {
    result = watcher.within(take);
  } catch (error) {
    failed(error);
  }
  const pending = result as PromiseLike<unknown> | undefined;
  return typeof pending?.then === "function" ? pending.then(passed, failed) : passed(result);
}
