import { DAY, GiB, MiB, SECOND, valuesOf, type LimitTable } from '../base/limits.ts';

export const limitTable = {
  pathsInRead: [200, 'Files in one `read`'],
  hashedBytes: [
    MiB,
    "A file whose `version` is a hash of its content; a larger one's is made from its inode, size and times",
  ],
  uncutReadBytes: [256 * MiB, 'One page of `scopefs call read`'],
  mediaBytes: [3.5 * MiB, 'Images and audio in one reply'],
  documentBytes: [100 * MiB, 'A PDF or DOCX file'],
  documentTextBytes: [32 * MiB, 'Text taken from one document'],
  documentMs: [30 * SECOND, 'Time to parse one document'],
  documentMemoryBytes: [GiB, 'Memory to parse one document'],
  documentCacheBytes: [64 * MiB, 'Text of documents kept in memory'],
  editedBytes: [128 * MiB, 'A file that `edit` changes, before and after'],
  editsInCall: [5000, 'Edits or hunks in one `edit`'],
  replacements: [1_000_000, 'Matches of one `replace_all`'],
  diffLines: [2000, 'Changed lines of one file that a diff shows'],
  treeEntries: [500_000, 'Entries of a tree that is moved, copied or deleted'],
  lockWaitMs: [60 * SECOND, 'Wait for another change to the same paths'],
  journalChangeBytes: [256 * MiB, 'Old content of one change; more needs a confirmation, and cannot be undone'],
  journalBytes: [2 * GiB, 'The undo journal; the oldest changes go first'],
  journalChanges: [10_000, 'Changes in the undo journal'],
  journalAgeMs: [30 * DAY, 'Age of a change that can be undone'],
} as const satisfies LimitTable;

export const limits = valuesOf(limitTable);
