import { builtFile } from '../../system/installation.ts';
import type { Format, Page } from './format.ts';

export const pdf: Format = {
  name: 'PDF',
  kind: 'document',
  extensions: ['.pdf'],
  matches: (start) => start.subarray(0, 1024).includes('%PDF-'),
  unit: 'page',
  pages,
};

/** Nothing is drawn, and none of the document's scripts run. */
async function* pages(data: Uint8Array): AsyncGenerator<Page> {
  await import('core-js/stable/index.js' as string);
  // PDF.js makes one matrix for drawing as it loads. Its parser then runs in this thread, which is a worker already.
  Object.assign(globalThis, { DOMMatrix: Object });
  Object.assign(globalThis, { pdfjsWorker: await import('pdfjs-dist/legacy/build/pdf.worker.mjs' as string) });
  const { getDocument } = await import('pdfjs-dist/legacy/build/pdf.mjs');

  // Without the character maps, Chinese, Japanese and Korean text in fonts that are not embedded would be lost.
  const loading = getDocument({ data, cMapUrl: `${builtFile('cmaps')}/`, useWasm: false, verbosity: 0 });
  try {
    const document = await loading.promise;
    for (let number = 1; number <= document.numPages; number++) {
      const page = await document.getPage(number);
      const { items } = await page.getTextContent();
      yield { text: items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('') };
      page.cleanup();
    }
  } finally {
    await loading.destroy();
  }
}
