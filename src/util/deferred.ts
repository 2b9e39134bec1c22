export interface Deferred<Value = void> {
  promise: Promise<Value>;
  resolve(value: Value | Promise<Value>): void;
}

/** A promise that is resolved from outside. Node 20 has no `Promise.withResolvers`. */
export function deferred<Value = void>(): Deferred<Value> {
  let resolve: Deferred<Value>["resolve"] = () => {};
  const promise = new Promise<Value>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
