import { limits } from '../../../base/limits.ts';
import { isTrue, type XmlElement } from '../shared/xml.ts';

export class Styles {
  readonly #byId: Map<string | undefined, XmlElement>;
  readonly #chains = new Map<string | undefined, XmlElement[]>();
  readonly #defaultId: string | undefined;

  constructor(root: XmlElement | undefined) {
    const styles = root?.children('w:style').filter(({ attributes }) => attributes.styleId) ?? [];
    this.#byId = new Map(styles.map((style) => [style.attributes.styleId, style]));
    this.#defaultId = styles.find(
      ({ attributes }) => attributes.type === 'paragraph' && isTrue(attributes.default),
    )?.attributes.styleId;
  }

  /** A style, and then those that it is based on. */
  chain(id: string | undefined): XmlElement[] {
    let chain = this.#chains.get(id);
    if (chain) return chain;
    this.#chains.set(id, (chain = []));
    let style = this.#byId.get(id);
    for (
      ;
      style && !chain.includes(style) && chain.length < limits.documentDepth;
      style = this.#byId.get(style.value('w:basedOn'))
    )
      chain.push(style);
    return chain;
  }

  ofParagraph(paragraph: XmlElement): XmlElement[] {
    return this.chain(paragraph.child('w:pPr')?.value('w:pStyle') ?? this.#defaultId);
  }

  /** From 1, or 0 for body text. */
  headingLevel(paragraph: XmlElement): number {
    for (const owner of [paragraph, ...this.ofParagraph(paragraph)]) {
      // The names of built-in styles are stored in English, whatever Word shows.
      const name = /^(?:heading (\d)|title)$/i.exec(owner.value('w:name') ?? '');
      if (name) return Number(name[1] ?? 1);
      const level = owner.child('w:pPr')?.value('w:outlineLvl');
      if (level) return Number(level) < 9 ? Number(level) + 1 : 0;
    }
    return Number(/^Heading(\d)$/.exec(paragraph.child('w:pPr')?.value('w:pStyle') ?? '')?.[1] ?? 0);
  }

  headingStyle(level: number): string | undefined {
    return [...this.#byId].find(([, style]) => style.value('w:name')?.toLowerCase() === `heading ${level}`)?.[0];
  }
}
