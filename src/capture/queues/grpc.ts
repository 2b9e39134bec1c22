// A gRPC channel holds calls back while it resolves and connects, and then resumes them all in one async context.
import type { Owner } from "../http/owner.js";
import { applyAs, currentOwner, wrap } from "../http/transports/hooks.js";
import type { ModuleHook } from "../modules.js";

const owners = new WeakMap<object, Owner | undefined>();

/** A call passes through these layers of @grpc/grpc-js in turn. Each may wait, and go on in one of the named methods. */
export const GRPC_HOOKS: ModuleHook[] = [
  layer("resolving-call", "ResolvingCall", ["getConfig", "outputStatus"]),
  layer("retrying-call", "RetryingCall", ["startNewAttempt"]),
  layer("load-balancing-call", "LoadBalancingCall", ["doPick"]),
];

function layer(file: string, className: string, resumingMethods: string[]): ModuleHook {
  return {
    file: new RegExp(String.raw`[\\/]build[\\/]src[\\/]${file}\.js$`),
    hook(exports) {
      const prototype = exports[className]?.prototype;
      if (!prototype) return;
      wrap(prototype, "start", (start, call, args) => {
        owners.set(call, currentOwner());
        return start.apply(call, args);
      });
      for (const name of resumingMethods) {
        wrap(prototype, name, (resume, call, args) =>
          applyAs(owners.has(call) ? owners.get(call) : currentOwner(), resume, call, args),
        );
      }
    },
  };
}
