import type { EditableFormat } from './editable.ts';
import { generatedLine, withoutDerived } from './notebook/lines.ts';

/** A Jupyter notebook, as its cells. An empty file is text, so that it can be written. */
export const notebook: EditableFormat = {
  name: 'notebook',
  kind: 'document',
  extensions: ['.ipynb'],
  mimeType: 'application/x-ipynb+json',
  matches: (start) => start.length > 0 && !start.includes(0),
  async *pages(bytes, options) {
    yield { text: (await import('./notebook/read.ts')).notebookText(bytes, options) };
  },
  rewrite: async (bytes, text) => (await import('./notebook/rewrite.ts')).rewriteNotebook(bytes, text),
  generatedLine,
  withoutDerived,
};
