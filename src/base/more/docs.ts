// Rows as in ../limits.ts, in plain numbers: name: [8 * 2 ** 20, 'What it bounds'].
export const docsLimits = {
  documentTags: [8_000_000, 'Tags in one XML part of a document, other than the cells of a sheet'],
} as const;
