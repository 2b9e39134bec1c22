// What `current()` gives outside a run.
import type { Current, Release } from "./options.js";

const nothing = (): void => {};

export const NO_RELEASE: Release = Object.assign(() => {}, { fail: nothing });

export const NO_STAGE: Current = Object.freeze({
  runId: undefined,
  tag: nothing,
  ticket: () => undefined,
  secret: nothing,
  input: nothing,
  output: nothing,
  file: async () => {},
  chunks: nothing,
  set: nothing,
  claims: nothing,
  assert: nothing,
  from: nothing,
  boundary: nothing,
  hold: () => NO_RELEASE,
});
