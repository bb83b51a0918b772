export function percentile(samples: readonly number[], share: number) {
  return samples.toSorted((a, b) => a - b)[Math.min(samples.length - 1, Math.floor(samples.length * share))]!;
}

export const median = (samples: readonly number[]) => percentile(samples, 0.5);

export const geometricMean = (samples: readonly number[]) =>
  Math.exp(samples.reduce((sum, each) => sum + Math.log(each), 0) / samples.length);

export async function time(action: () => unknown) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Median milliseconds of each action. They take turns, so that a drift in the machine's speed falls on all alike. */
export async function race<Name extends string>(rounds: number, actions: Record<Name, (round: number) => unknown>) {
  const names = Object.keys(actions) as Name[];
  const samples = names.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, name] of names.entries()) samples[index]!.push(await time(() => actions[name](round)));
  }
  return Object.fromEntries(names.map((name, index) => [name, median(samples[index]!)])) as Record<Name, number>;
}

/** A seeded source of numbers from 0 up to 1 (mulberry32). */
export function seededRandom(seed: number) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}
