// Rows as in ../limits.ts, in plain numbers: name: [8 * 2 ** 20, 'What it bounds'].
export const batchLimits = {
  batchItems: [10_000, '`pairs` of one `move` or `copy`, and `paths` of one `delete`'],
  copiedEntries: [1000, 'Entries of a deleted folder that the journal copies; a larger one is moved there, if it can be'],
  changesPerPage: [20, 'Changes in one reply of `undo`, unless `limit` says otherwise'],
  folderItems: [1000, "Items in one reply of `list` for a single folder's names, unless `limit` says otherwise"],
  folderSizesMs: [2000, 'Time that one `list` spends on the sizes of folders; a size is then marked as partial'],
  sortedSizesMs: [15_000, 'The same with `sort: size`'],
  duplicatesMs: [20_000, 'Time that one `list` spends comparing files; its cursor goes on from there'],
} as const;
