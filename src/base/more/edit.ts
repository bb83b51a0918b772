// Rows as in ../limits.ts, in plain numbers: name: [8 * 2 ** 20, 'What it bounds'].
export const editLimits = {
  regexEditMs: [20_000, 'Time that the regexes of one `edit` may take'],
  globEditFiles: [20_000, 'Files that the globs of one `edit` change'],
  editedTotalBytes: [2 ** 30, 'New content of all the files of one `edit`'],
  shownOutputLength: [1500, "Characters that are shown of one notebook cell's outputs"],
} as const;
