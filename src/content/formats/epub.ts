import { notSupported } from '../../base/errors.ts';
import type { Page, ReaderOptions } from './format.ts';
import { htmlText } from './shared/html.ts';
import { Package, resolveName } from './shared/package.ts';
import { oneLine } from './shared/prose.ts';
import { damaged, requireRoom } from './shared/refusals.ts';

/** The chapters in the order of the spine, as one page. */
export async function* pages(bytes: Uint8Array, { note }: ReaderOptions): AsyncGenerator<Page> {
  const container = await Package.open(bytes);
  const name = (await container.root('META-INF/container.xml')).find('rootfile')?.attributes['full-path'];
  if (!name) throw damaged('it names no book');
  const book = await container.root(name);
  const items = new Map(book.descendants('item').map(({ attributes }) => [attributes.id, attributes]));
  // A book with no DRM may still list its fonts here.
  const locks = container.has('META-INF/encryption.xml') ? await container.root('META-INF/encryption.xml') : undefined;
  if (locks?.descendants('CipherReference').some(({ attributes }) => /\.(x?html?|xml)$/i.test(attributes.URI ?? '')))
    throw notSupported('The book is encrypted (DRM). Ask the user for a copy that is not.');

  let text = '';
  for (const [label, tag] of Object.entries({ Title: 'title', Author: 'creator' }))
    for (const element of book.child('metadata')?.descendants(tag) ?? [])
      text += `${label}: ${oneLine(element.text)}\n`;
  for (const { attributes } of book.descendants('itemref')) {
    const item = items.get(attributes.idref);
    const chapter = resolveName(name, item?.href ?? '');
    if (container.has(chapter) && /html|xml/.test(item?.['media-type'] ?? ''))
      text += `\n${await htmlText((await container.text(chapter)).xml, note, true)}`;
    else {
      note('Chapters that are missing or are not text are marked [chapter left out].');
      text += '\n[chapter left out]\n';
    }
    requireRoom(text.length);
  }
  yield { text };
}
