import { sha256Hex } from "../util/index.js";

export const DRAW_RULE = "lowest-sha256/1";

/** One line with no space at either end, so that it can be read out, written down and typed into a shell. */
export function isSeed(seed: unknown): seed is string {
  return typeof seed === "string" && seed !== "" && seed === seed.trim() && !/[\p{Cc}\p{Cf}\p{Cs}]/u.test(seed);
}

/** The `count` runs with the lowest SHA-256 of `SEED:ID`, lowest first. A larger count extends the same sample. */
export function drawRuns<Run extends { id: string }>(population: readonly Run[], seed: string, count: number): Run[] {
  return population
    .map((run) => ({ run, rank: sha256Hex(`${seed}:${run.id}`) }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1))
    .slice(0, count)
    .map(({ run }) => run);
}
