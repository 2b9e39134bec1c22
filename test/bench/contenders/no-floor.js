// Packed recording without the hooks that notice other sockets. The product has no such switch, so this undoes them.
import { Socket } from "node:net";
import { promiseHooks } from "node:v8";
import * as packed from "./packed.js";

export * from "./packed.js";

const originals = ["connect", "write", "end", "push"].map((name) => [name, Socket.prototype[name]]);
promiseHooks.onInit = () => () => {};

export function trace(work, ...rest) {
  return packed.trace(
    () => {
      for (const [name, method] of originals.splice(0)) Socket.prototype[name] = method;
      return work();
    },
    ...rest,
  );
}
