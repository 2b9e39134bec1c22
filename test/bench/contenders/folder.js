import { run, stage } from "stagewire";

export const wrap = stage;

export async function trace(work, stages, dir, options) {
  const { closed } = await run({ dir, stages, ...options }, work);
  const { error } = await closed;
  if (error) throw error;
}
