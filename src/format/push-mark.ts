/** Marks a function of `pushTo` that was given no place for keys, and so can push no encrypted run. */
export const PUSHES_NO_KEYS = Symbol.for("stagewire.pushes-no-keys");
