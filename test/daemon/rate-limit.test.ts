import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MinuteWindow } from '../../src/engine/rate-limit.ts';

test('no minute holds more than the limit, and a refusal comes only near it and names a wait that is enough', () => {
  const steps = fc.array(fc.record({ gap: fc.oneof(fc.nat(900), fc.nat(40_000)), obeys: fc.boolean() }), {
    size: 'medium',
  });
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 8 }), steps, (most, events) => {
      const window = new MinuteWindow();
      const admitted: number[] = [];
      const within = (span: number) => admitted.filter((time) => time > now - span).length;
      let now = 0;
      for (const { gap, obeys } of events) {
        const wait = window.admit(most, (now += gap));
        if (wait > 0) {
          expect(within(61_000)).toBeGreaterThanOrEqual(most);
          if (!obeys) continue;
          expect(window.admit(most, (now += wait))).toBe(0);
        }
        admitted.push(now);
        expect(within(60_000)).toBeLessThanOrEqual(most);
      }
    }),
    { seed: 3, numRuns: 300 },
  );
});
