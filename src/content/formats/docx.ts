import type { Format, Page } from './format.ts';

export const docx: Format = {
  name: 'DOCX',
  kind: 'document',
  extensions: ['.docx'],
  matches: (start) => start.includes(0),
  pages,
};

/** The parts of mammoth's document tree that hold text. */
interface Element {
  type: string;
  value?: string;
  styleName?: string | null;
  numbering?: { level: string } | null;
  children?: Element[];
}

interface Document extends Element {
  notes: { resolve(reference: Element): { body: Element[] } | null };
}

/** The body as lines, with headings, lists and tables marked as in Markdown, and each footnote where it is cited. */
async function* pages(bytes: Uint8Array): AsyncGenerator<Page> {
  const { default: mammoth } = await import('mammoth');
  let text = '';
  const transformDocument = (document: Document): Document => {
    text = textOf(document, document);
    // Only the tree is wanted, not the HTML that mammoth would make of it.
    return { ...document, children: [] };
  };
  await mammoth.convertToHtml({ buffer: Buffer.from(bytes) }, { transformDocument });
  yield { text };
}

function textOf(element: Element, document: Document): string {
  const parts = (children = element.children ?? []): string[] => children.map((child) => textOf(child, document));
  const oneLine = (text: string): string => text.trim().replaceAll('\n', ' ');
  switch (element.type) {
    case 'text':
      return element.value!;
    case 'tab':
      return '\t';
    case 'break':
      return '\n';
    case 'paragraph':
      return `${markerOf(element)}${parts().join('')}\n`;
    case 'tableRow':
      return `| ${parts().map(oneLine).join(' | ')} |\n`;
    case 'noteReference':
      return ` [note: ${oneLine(parts(document.notes.resolve(element)?.body ?? []).join(''))}]`;
    default:
      return parts().join('');
  }
}

function markerOf({ styleName, numbering }: Element): string {
  const headingLevel = /^heading (\d)$/i.exec(styleName ?? '')?.[1];
  if (headingLevel) return `${'#'.repeat(Number(headingLevel))} `;
  return numbering ? `${'  '.repeat(Number(numbering.level) || 0)}- ` : '';
}
