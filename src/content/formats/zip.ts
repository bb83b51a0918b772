import type { Format } from './format.ts';

export const zip: Format = { name: 'ZIP', kind: 'document', extensions: [], matches: () => false };
