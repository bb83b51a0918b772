import type { Page, ReaderOptions } from '../format.ts';
import { joined, type Note, textOf } from '../shared/prose.ts';
import { damaged } from '../shared/refusals.ts';
import type { XmlElement } from '../shared/xml.ts';
import { ContentReader, openDocument } from './content.ts';

async function open(
  bytes: Uint8Array,
  kind: string,
  note: Note,
): Promise<[ContentReader, body: XmlElement, styles?: XmlElement]> {
  const container = await openDocument(bytes);
  const content = await container.root('content.xml');
  const body = content.child('office:body')?.child(`office:${kind}`);
  if (!body) throw damaged(`it holds no ${kind}`);
  const styles = container.has('styles.xml') ? await container.root('styles.xml') : undefined;
  const reader = new ContentReader(note);
  for (const root of [styles, content]) if (root) reader.learn(root);
  await reader.learnEquations(container, body);
  return [reader, body, styles];
}

export async function* textPages(bytes: Uint8Array, { note }: ReaderOptions): AsyncGenerator<Page> {
  const [reader, body, styles] = await open(bytes, 'text', note);
  const text = textOf(reader.lines(body));
  // Both parts name their automatic styles from P1.
  if (styles) reader.learn(styles);
  const margins = (kind: string): string => {
    const elements = (styles?.descendants('style:master-page') ?? []).flatMap((page) => page.children());
    const shown = elements.filter(
      ({ name, attributes }) => name.includes(`:${kind}`) && attributes.display !== 'false',
    );
    const texts = new Set(shown.map((element) => textOf(joined(reader.lines(element))).trim()));
    return [...texts].map((each) => each && `[${kind}]: ${each}\n`).join('');
  };
  yield { text: margins('header') + text + margins('footer') };
}

export async function* slidePages(bytes: Uint8Array, { note }: ReaderOptions): AsyncGenerator<Page> {
  const [reader, body] = await open(bytes, 'presentation', note);
  for (const slide of body.children('draw:page')) {
    const isHidden = reader.property('drawing-page', slide.attributes['style-name'], 'visibility') === 'hidden';
    const notes = textOf(reader.lines(slide.child('presentation:notes')));
    yield {
      text: `${isHidden ? '[hidden slide]\n' : ''}${textOf(reader.lines(slide))}${notes && `[notes]\n${notes}`}`,
    };
  }
}
