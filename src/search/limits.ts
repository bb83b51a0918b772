import { KiB, MiB, SECOND, valuesOf, type LimitTable } from '../base/limits.ts';

export const limitTable = {
  queryLength: [2000, 'Characters in a search query'],
  searchMs: [20 * SECOND, 'One call of `search`; its cursor goes on from there'],
  matchesPerPage: [100, 'Matching lines or files in a reply, unless `limit` says otherwise'],
  rankedPerPage: [10, 'Passages or file names in a reply, unless `limit` says otherwise'],
  rankedResults: [200, 'Passages or file names that one query ranks'],
  contextLines: [50, '`context` of a search'],
  shownLineBytes: [300, 'A line in a search result; a longer one shows a window around the match'],
  searchedLineBytes: [64 * MiB, 'A line, a UTF-16 file or a document that can be searched'],
  binaryProbeBytes: [8 * KiB, 'Start of a file in which a NUL makes it binary to `search`'],
  indexBytes: [256 * MiB, 'Content index of one root; files past it are scanned'],
  indexedFileBytes: [256 * MiB, 'A file in the content index; a larger one is scanned, and is not ranked'],
} as const satisfies LimitTable;

export const limits = valuesOf(limitTable);
