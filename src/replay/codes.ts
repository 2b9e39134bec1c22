import type { UnusableCode } from "../diff/index.js";

const UNUSABLE_CODES: Record<UnusableCode, string> = {
  withheld: "A value that is needed was withheld, so it cannot be supplied or compared.",
  "not-recorded": "A value that is needed was not recorded, so it cannot be supplied or compared.",
  placeholder: "A value that is needed holds a placeholder for something that is not data.",
  cut: "A secret was cut from a value that is needed.",
  partial: "Only part of a value that is needed was recorded.",
};

const SHARED_CODES = {
  "output-differs": "Today's code gave another output than the recorded one.",
  "outcome-differs": "Today's code ended in another way than the recording, such as by throwing where it had returned.",
  "class-instance": "The code needs a method of a recorded class instance. Export `revive` to restore the instance.",
  ...UNUSABLE_CODES,
};

export const REDERIVE_CODES = {
  ...SHARED_CODES,
  declared: "The stage call did not promise the same bytes from the same inputs, so it was not called again.",
  "stage-not-found": "The module exports no stage with the recorded name.",
  "pin-changed": "The stage's instrument, version or settings are not the recorded ones.",
  "input-changed": "An input that the stage reads by itself, such as a file, has changed or is gone.",
  gap: "The stage call has no whole record, or did not end when it was called again.",
};

export const REPLAY_CODES = {
  ...SHARED_CODES,
  "request-differs": "A request, a query or a stubbed stage's arguments differ from the recorded ones.",
  "request-not-recorded": "The code made a request or a query that the run does not hold.",
  "request-not-made": "The run holds a request or a query that the code did not make.",
  "connection-refused": "The code opened a connection that replay refuses, or an origin in --live gave no answer.",
  "not-compared": "The run does not hold enough to compare a request or an output, so a change could go unseen.",
  "not-replayed": "A run of the store could not be replayed.",
  "never-ended": "The replayed code did not end in time. If it is only slow, raise --timeout.",
  unstable: "A value changes from one replay to the next. Leave it out with --ignore, or --stub its stage.",
  credential: "The run does not hold the served request's credential, so the server let it in or refused it otherwise.",
  stubbed: "The stage's recorded result was used, so its code was not tested.",
  "stub-changed": "A stubbed stage's code has changed since the run, and that change was not tested.",
  "child-started": "A child process or a worker started while the module loaded, so replay does not control it.",
};

/** Why a row of `rederive` failed or was not run. `stagewire explain` gives the meaning of each code. */
export type RederiveCode = keyof typeof REDERIVE_CODES;

/** Why a row of `replay` failed or was not run. `stagewire explain` gives the meaning of each code. */
export type ReplayCode = keyof typeof REPLAY_CODES;
