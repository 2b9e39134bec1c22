// Helpers that know nothing of stagewire.
export * from "./bytes.js";
export * from "./deferred.js";
export * from "./errors.js";
export { Identity } from "./identity.js";
export * from "./lists.js";
export * from "./memoized.js";
export * from "./method.js";
export * from "./objects.js";
export * from "./process-wide.js";
export * from "./sha256.js";
export * from "./terminal.js";
export * from "./time.js";
export * from "./unicode.js";
export * from "./wildcards.js";
export * from "./wording.js";
