import type { Owner } from "./contract.js";

/** An error's code or class. Never its message, which may quote what was sent. */
export function describeError(error: unknown): string {
  const { code, name } = Object(error) as { code?: unknown; name?: unknown };
  const label = typeof code === "string" ? code : name;
  return typeof label === "string" && /^\w{1,64}$/.test(label) ? label : "an error";
}

/** Takes a reason, or what a hook threw. Never throws. */
export function reportFault(owner: Owner | undefined, fault: unknown): void {
  try {
    owner?.fault(typeof fault === "string" ? fault : `a capture hook failed (${describeError(fault)})`);
  } catch {
    // There is no one left to tell, and the application must not hear of it.
  }
}

/** Runs a hook's own work, so that a fault in it becomes the owner's gap and never the application's error. */
export function guarded<T>(owner: Owner | undefined, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    reportFault(owner, error);
    return undefined;
  }
}
