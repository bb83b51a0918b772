// Rows as in ../limits.ts, in plain numbers: name: [8 * 2 ** 20, 'What it bounds'].
export const catalogLimits = {
  countedFiles: [150, 'Matching files that a cut search counts; past them its totals are lower bounds'],
  countedLines: [500, 'The same for matching lines'],
} as const;
