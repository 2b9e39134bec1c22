// Keys that `stagewire/register` shares with the recorder, which is another bundle.

/** On `run`: the functions of stand-by.ts. */
export const STAND_BY = Symbol.for("stagewire.1.stand-by");

/** Among the options of `run`: `true` declares any stage that the code calls. */
export const ANY_STAGE = Symbol.for("stagewire.1.any-stage");

/** Among the options of `run`: the run is temporary, and takes nothing from the config file. */
export const IS_SCRATCH = Symbol.for("stagewire.1.is-scratch");

export function isDisabled(): boolean {
  return /^(1|true)$/i.test(process.env.STAGEWIRE_DISABLE?.trim() ?? "");
}
