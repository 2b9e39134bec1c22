// The application alone, whose cost is taken off every other contender's. Each contender exports some of these four.

/** Makes one traced step of `fn`. */
export const wrap = (_name, fn) => fn;

/** Runs `work` as one trace, in which `names` are the steps. Files go under `dir`. */
export const trace = (work, _names, _dir) => work();

export function begin(_dir) {}

/** Ends a batch of traces. Whatever was queued must be out afterwards. */
export function flush(_dir) {}
