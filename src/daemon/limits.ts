import { MiB, MINUTE, SECOND, valuesOf, type LimitTable } from '../base/limits.ts';

export const limitTable = {
  daemonIdleMs: [
    15 * MINUTE,
    'Time until an unused root is freed, and a daemon started on demand with no client exits',
  ],
  daemonStartMs: [30 * SECOND, 'Time for the daemon to start and answer'],
  daemonStopMs: [MINUTE, 'Time that `daemon stop` gives calls to finish'],
  daemonLogBytes: [MiB, "The daemon's own log, before a start empties it"],
} as const satisfies LimitTable;

export const limits = valuesOf(limitTable);
