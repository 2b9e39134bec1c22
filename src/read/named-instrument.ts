import type { StageRecord } from "../format/index.js";

/** Where one stage stands for many tools or models, its instrument says which. */
export function namedInstrument({ record: { instrument, stage } }: { record: StageRecord }): string | undefined {
  return ["tool", "model"].includes(stage.name) && instrument.id !== stage.name ? instrument.id : undefined;
}
