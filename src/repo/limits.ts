import { MiB, MINUTE, valuesOf, type LimitTable } from '../base/limits.ts';

export const limitTable = {
  gitQueryMs: [MINUTE, 'One git command that only inspects'],
  gitListingBytes: [256 * MiB, 'A list of paths that scopefs asks git for, to judge a command'],
} as const satisfies LimitTable;

export const limits = valuesOf(limitTable);
