import { reportFault } from "../http/owner.js";
import { currentOwner, wrap } from "../http/transports/hooks.js";

/** Shows each call of a method to `look`, before the method runs. A fault in `look` becomes a gap. */
export function observe<This extends object>(
  target: This,
  key: PropertyKey,
  look: (self: This, args: unknown[]) => void,
): void {
  wrap(target, key, (original, self, args) => {
    try {
      look(self, args);
    } catch (error) {
      reportFault(currentOwner(), error);
    }
    return original.apply(self, args);
  });
}
