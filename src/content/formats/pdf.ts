import type { Format } from './format.ts';

export const pdf: Format = {
  name: 'PDF',
  kind: 'document',
  extensions: ['.pdf'],
  matches: (start) => start.subarray(0, 1024).includes('%PDF-'),
  unit: 'page',
  async *pages(bytes, options) {
    yield* (await import('./pdf/reader.ts')).pagesOf(bytes, options);
  },
  draw: async (bytes, choose) => (await import('./pdf/reader.ts')).draw(bytes, choose),
};
