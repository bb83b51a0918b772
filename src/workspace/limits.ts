import { MiB, valuesOf, type LimitTable } from '../base/limits.ts';

export const limitTable = {
  callsPerMinute: [6_000_000, 'Calls of one client in a minute, unless its `rate_limit` says otherwise'],
  auditFileBytes: [8 * MiB, 'One file of the audit log, before it is rotated'],
  auditFiles: [8, 'Rotated files of the audit log that are kept'],
  auditDelayMs: [250, 'Time until a call that changed nothing is in the audit log'],
  auditPaths: [100, 'Paths named in one entry of the audit log; the rest are counted'],
} as const satisfies LimitTable;

export const limits = valuesOf(limitTable);
