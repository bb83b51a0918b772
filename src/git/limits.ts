import { KiB, MiB, MINUTE, valuesOf, type LimitTable } from '../base/limits.ts';

export const limitTable = {
  processOutputBytes: [8 * MiB, 'Output of one git command or program that is kept for paging'],
  uncountedLogBytes: [MiB, 'The same for `git log` with no `-n` and no changes shown'],
  processMs: [5 * MINUTE, '`execute_git` and `execute`, unless `timeout_ms` says otherwise'],
  longestProcessMs: [60 * MINUTE, 'Highest `timeout_ms`'],
  commitsWithDiffs: [500, 'Commits that `git log` shows with their changes, unless `-n` says otherwise'],
  plainShowBytes: [256 * KiB, 'Output of `git show` past which the first page is a summary'],
  summaryFiles: [40, 'Files in that summary'],
} as const satisfies LimitTable;

export const limits = valuesOf(limitTable);
