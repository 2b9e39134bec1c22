function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Takes one sample of each name in each round, starting each round one name later, so that a drift in the machine's
 * speed falls on all alike. A sample is an object of numbers. Gives each name's samples and their medians.
 */
export async function interleave(names, { rounds, warmUp = 0 }, takeSample) {
  const samples = new Map(names.map((name) => [name, []]));
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const [place] of names.entries()) {
      const name = names[(place + round) % names.length];
      const sample = await takeSample(name);
      if (round >= warmUp) samples.get(name).push(sample);
    }
  }
  return Object.fromEntries(Array.from(samples, ([name, taken]) => [name, { ...medians(taken), samples: taken }]));
}

function medians(samples) {
  const keys = Object.keys(samples[0]).filter((key) => typeof samples[0][key] === "number");
  return Object.fromEntries(keys.map((key) => [key, median(samples.map((sample) => sample[key]))]));
}

/** The median, over the rounds, of one name's figure divided by another's. A slow round then slows both. */
export function pairedRatio(over, under, key) {
  return median(over.samples.map((sample, round) => sample[key] / under.samples[round][key]));
}

/** Milliseconds of CPU in all the process's threads. */
export async function cpuOf(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}
