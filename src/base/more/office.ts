// Rows as in ../limits.ts, in plain numbers: name: [8 * 2 ** 20, 'What it bounds'].
export const officeLimits = {
  zipMembers: [100_000, 'Members of a ZIP archive, or parts of an Office file'],
  zipUnpackedBytes: [256 * 2 ** 20, 'What one reading unpacks from a ZIP archive or an Office file'],
  documentDepth: [256, 'Nesting of the elements of a document'],
} as const;
