// The application alone. Each other contender replaces some of these three.

/** Makes one traced step of `fn`. */
export const wrap = (_name, fn) => fn;

/** Runs `work` as one trace of `steps`. Files go under `dir`. */
export const trace = (work, _steps, _dir) => work();

/** Ends a batch of traces. Whatever was queued must be out afterwards. */
export function flush() {}
