import type { Page, ReaderOptions } from './format.ts';
import { equationOf } from './shared/equations.ts';
import { type GraphicReader, graphicTypes, loadGraphicReader, plainParagraphs } from './shared/graphics.ts';
import { numeral } from './shared/numerals.ts';
import { Package, type Part, relatedParts } from './shared/package.ts';
import * as prose from './shared/prose.ts';
import { derived, type Note, oneLine, type Span, textOf } from './shared/prose.ts';
import { damaged } from './shared/refusals.ts';
import { loadSymbols, type SymbolDecoder } from './shared/symbols.ts';
import { chosenForm, isTrue, type XmlElement } from './shared/xml.ts';

const slideTypes = ['notesSlide', 'slideLayout', 'comments', ...graphicTypes];

export async function* pages(bytes: Uint8Array, { note }: ReaderOptions): AsyncGenerator<Page> {
  const container = await Package.open(bytes);
  const deck = await container.part(await container.mainName('ppt/presentation.xml'), ['commentAuthors', 'authors']);
  if (deck.root.name !== 'p:presentation') throw damaged('it holds no presentation');
  const authors = new Map(
    [...relatedParts(deck, 'commentAuthors'), ...relatedParts(deck, 'authors')]
      .flatMap(({ root }) => root.children())
      .map(({ attributes }) => [attributes.id, attributes.name]),
  );
  const [decode, graphics] = [await loadSymbols(), await loadGraphicReader(container, note)];

  for (const { attributes } of deck.root.child('p:sldIdLst')?.children() ?? []) {
    const slide = await container.part(
      deck.relationships.get(attributes['r:id'] ?? '')?.target ?? 'a slide',
      slideTypes,
    );
    const layout = relatedParts(slide, 'slideLayout')[0];
    const masterName = [...(layout?.relationships.values() ?? [])].find(({ type }) => type === 'slideMaster')?.target;
    const master = masterName && container.has(masterName) ? await container.part(masterName) : undefined;
    const templates = [layout, master].flatMap((part) => part?.root ?? []);
    if (templates.some((root) => root.descendants('p:sp').some((shape) => !shape.find('p:ph') && shape.find('a:t'))))
      note('Text that the layouts and masters put on slides is left out.');

    let text = isTrue(slide.root.attributes.show ?? '1') ? '' : '[hidden slide]\n';
    text += new SlideReader(slide, templates, decode, graphics, note).shapes(slide.root.find('p:spTree'));
    for (const part of relatedParts(slide, 'notesSlide')) {
      const notes = new SlideReader(part, [], decode, graphics, note).shapes(
        part.root.find('p:spTree'),
        /^(sldNum|sldImg|hdr|ftr|dt)$/,
      );
      if (notes) text += `[notes]\n${notes}`;
    }
    for (const comment of relatedParts(slide, 'comments').flatMap(({ root }) => root.descendants())) {
      const said = comment.child('p:text')?.text ?? plainParagraphs(comment.child('txBody')).join('\n');
      const author = authors.get(comment.attributes.authorId);
      if (said) text += `[comment${author ? ` by ${oneLine(author)}` : ''}]: ${oneLine(said)}\n`;
    }
    yield { text };
  }
}

const placeholderOf = (shape: XmlElement): XmlElement['attributes'] | undefined =>
  shape.child('p:nvSpPr')?.find('p:ph')?.attributes;
const isTitle = (shape: XmlElement): boolean => /^(title|ctrTitle)$/.test(placeholderOf(shape)?.type ?? '');

const numberFormats: [scheme: RegExp, format: string][] = [
  [/^arabic(Db)?P/, 'decimal'],
  [/^alphaLc/, 'lowerLetter'],
  [/^alphaUc/, 'upperLetter'],
  [/^romanLc/, 'lowerRoman'],
  [/^romanUc/, 'upperRoman'],
  [/^circleNum/, 'decimalEnclosedCircle'],
];

class SlideReader {
  constructor(
    readonly part: Part,
    /** The layout and the master, from which a placeholder has its bullets. */
    readonly templates: XmlElement[],
    readonly decode: SymbolDecoder,
    readonly graphics: GraphicReader,
    readonly note: Note,
  ) {}

  /** The title first, and then in the slide's reading order. */
  shapes(group: XmlElement | undefined, skipped = /^sldNum$/): string {
    return (group?.children() ?? [])
      .filter((shape) => !skipped.test(placeholderOf(shape)?.type ?? ''))
      .sort((a, b) => Number(isTitle(b)) - Number(isTitle(a)))
      .map((shape) => {
        const text = this.#shape(shape);
        return text && isTrue(shape.children()[0]?.child('p:cNvPr')?.attributes.hidden)
          ? `[hidden: ${oneLine(text)}]\n`
          : text;
      })
      .join('');
  }

  #shape(shape: XmlElement): string {
    switch (shape.name) {
      case 'mc:AlternateContent':
        return this.shapes(chosenForm(shape));
      case 'p:grpSp':
        return this.shapes(shape);
      case 'p:sp': {
        const lines = this.#lines(shape.child('p:txBody'), this.#listStyles(shape));
        return isTitle(shape) && lines.length > 0 ? `# ${textOf(lines).trim().replace(/\s+/g, ' ')}\n` : textOf(lines);
      }
      case 'p:pic':
        return `${prose.picture(shape.find('p:cNvPr')?.attributes.descr, this.note).text}\n`;
      case 'p:graphicFrame': {
        const data = shape.find('a:graphicData');
        if (data?.child('a:tbl'))
          return data
            .descendants('a:tr')
            .map((row) => this.#row(row))
            .join('');
        const graphic = data && this.graphics(data, this.part);
        return graphic
          ? textOf(graphic)
          : `${prose.embeddedObject(shape.find('p:oleObj')?.attributes.progId, this.note).text}\n`;
      }
      default:
        return '';
    }
  }

  #row(row: XmlElement): string {
    const cells = row.children('a:tc').map((cell) => {
      const { vMerge, hMerge } = cell.attributes;
      if (isTrue(vMerge) || isTrue(hMerge)) return prose.covered(isTrue(vMerge) ? 'above' : 'left', this.note);
      return this.#lines(cell.child('a:txBody'), []);
    });
    return textOf(prose.tableRow(cells));
  }

  #listStyles(shape: XmlElement): (XmlElement | undefined)[] {
    const own = placeholderOf(shape);
    if (!own || !/^(body|obj)$/.test(own.type ?? 'body')) return [];
    const [layout, master] = this.templates;
    const model = layout
      ?.descendants('p:sp')
      .find((each) => placeholderOf(each) && placeholderOf(each)!.idx === own.idx);
    return [model?.find('a:lstStyle'), master?.find('p:bodyStyle')];
  }

  #lines(body: XmlElement | undefined, inherited: (XmlElement | undefined)[]): Span[] {
    const counts: ({ scheme: string; count: number } | undefined)[] = [];
    return (body?.children('a:p') ?? []).flatMap((paragraph) => {
      const content = this.#runs(paragraph);
      if (!textOf(content).trim()) return [];
      const depth = Math.min(8, prose.columnCount(paragraph.child('a:pPr')?.attributes.lvl, 0));
      const styles = [body!.child('a:lstStyle'), ...inherited].map((each) => each?.child(`a:lvl${depth + 1}pPr`));
      const bullet = [paragraph.child('a:pPr'), ...styles]
        .flatMap((each) => each?.children() ?? [])
        .find(({ name }) => /^a:bu(None|Char|Blip|AutoNum)$/.test(name));
      let label = bullet && bullet.name !== 'a:buNone' ? '- ' : '';
      const previous = counts.splice(depth)[0];
      if (bullet?.name === 'a:buAutoNum') {
        const { type = 'arabicPeriod', startAt = '1' } = bullet.attributes;
        const count = previous?.scheme === type + startAt ? previous.count + 1 : Number(startAt);
        counts[depth] = { scheme: type + startAt, count };
        const number = numeral(count, numberFormats.find(([scheme]) => scheme.test(type))?.[1] ?? type, this.note);
        label = `${type.endsWith('Both') ? '(' : ''}${number}${type.includes('Paren') ? ')' : type.endsWith('Period') ? '.' : ''} `;
      }
      return [...prose.paragraph('  '.repeat(depth) + label, content, this.note), derived('\n')];
    });
  }

  #runs(parent: XmlElement | undefined): Span[] {
    const linkOf = (run: XmlElement): string | undefined => {
      const id = run.child('a:rPr')?.child('a:hlinkClick')?.attributes['r:id'];
      const link = this.part.relationships.get(id ?? '');
      return link?.type === 'hyperlink' ? link.target : undefined;
    };
    return prose.runsOf(parent?.children() ?? [], linkOf).flatMap((runs) => {
      const spans = runs.flatMap((run): Span | Span[] => {
        if (run.name === 'a:br') return { text: '\n' };
        if (run.name === 'm:oMath' || run.name === 'm:oMathPara') return derived(`[equation: ${equationOf(run)}]`);
        if (run.name === 'mc:AlternateContent') return this.#runs(chosenForm(run));
        if (!run.child('a:t')) return this.#runs(run);
        const format = run.child('a:rPr');
        const baseline = parseInt(format?.attributes.baseline ?? '0');
        const text = this.decode(run.child('a:t')!.text, format?.child('a:latin')?.attributes.typeface);
        return {
          text: text.replace(/\p{Co}+/gu, (symbols) =>
            this.decode(symbols, format?.child('a:sym')?.attributes.typeface),
          ),
          script: baseline > 0 ? 'super' : baseline < 0 ? 'sub' : undefined,
          struck: /^(sng|dbl)/.test(format?.attributes.strike ?? ''),
        };
      });
      return [...spans, ...prose.linkTarget(linkOf(runs[0]!), textOf(spans))];
    });
  }
}
