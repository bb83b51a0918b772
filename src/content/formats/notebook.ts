import type { Format } from './format.ts';

export const notebook: Format = { name: 'notebook', kind: 'document', extensions: [], matches: () => false };
