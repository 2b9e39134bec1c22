import { processWide } from "../../util/index.js";

/** True only the first time for each target, even if two copies of stagewire are loaded. */
export function isFirstHook(target: object): boolean {
  const hooked = processWide("hooked-drivers", () => new WeakSet<object>());
  if (hooked.has(target)) return false;
  hooked.add(target);
  return true;
}
