import { SECOND } from '../base/limits.ts';
import { pacer, type Pace } from '../base/scheduling.ts';
import { plural } from '../base/text.ts';

const everyMs = SECOND / 2;

/** A pace that also tells the client, now and then, that long work is getting on. */
export function reportingPacer(
  context: { progress?(message: string): void },
  doing: string,
  signal?: AbortSignal,
): Pace {
  const pace = pacer(signal);
  let [pieces, reported] = [0, performance.now()];
  return () => {
    const rest = pace();
    pieces++;
    if (rest && performance.now() - reported >= everyMs) {
      reported = performance.now();
      context.progress?.(`${doing}: ${plural(pieces, 'step')} done`);
    }
    return rest;
  };
}
