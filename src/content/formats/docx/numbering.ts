import { numeral } from '../shared/numerals.ts';
import type { Note } from '../shared/prose.ts';
import type { SymbolDecoder } from '../shared/symbols.ts';
import { isOn, type XmlElement } from '../shared/xml.ts';
import type { Styles } from './styles.ts';

interface List {
  levels: (XmlElement | undefined)[];
  /** The starts that this list overrides. Each applies once, when the list first reaches that level. */
  restarts: Map<number, number>;
  /** Shared by all the lists of one definition, which continue each other. */
  counts: (number | undefined)[];
}

const levelNumbers = [0, 1, 2, 3, 4, 5, 6, 7, 8];

/** Counts the numbered paragraphs of one story, in order. Word stores no numbers, only how to make them. */
export class Numbering {
  readonly #lists = new Map<string, List | undefined>();
  readonly #counts = new Map<XmlElement, List['counts']>();

  constructor(
    readonly root: XmlElement | undefined,
    readonly styles: Styles,
    readonly decode: SymbolDecoder,
    readonly note: Note,
  ) {}

  /** The paragraph's number or bullet, and its depth from 0. */
  next(paragraph: XmlElement): { label: string; depth: number } | undefined {
    const chain = this.styles.ofParagraph(paragraph);
    const settings = [paragraph, ...chain].map((owner) => owner.child('w:pPr')?.child('w:numPr'));
    const setting = (name: string): string | undefined => settings.map((each) => each?.value(name)).find(Boolean);
    const list = this.#list(setting('w:numId') ?? '0');
    if (!list) return undefined;
    const { levels, counts, restarts } = list;
    const ofStyle = chain
      .map(({ attributes }) => levels.findIndex((each) => each?.value('w:pStyle') === attributes.styleId))
      .find((index) => index >= 0);
    const depth = Number(settings[0]?.value('w:ilvl') ?? ofStyle ?? setting('w:ilvl') ?? 0);
    const level = levels[depth];
    if (!level) return undefined;

    const startOf = (at: number): number => restarts.get(at) ?? Number(levels[at]?.value('w:start') ?? 0);
    for (const at of levelNumbers) {
      if (at < depth) counts[at] ??= startOf(at);
      else if (at === depth) counts[at] = counts[at] === undefined || restarts.has(at) ? startOf(at) : counts[at] + 1;
      else if (depth < Number(levels[at]?.value('w:lvlRestart') ?? at)) counts[at] = undefined;
    }
    restarts.delete(depth);

    const pattern = level.value('w:lvlText') ?? '';
    if (formatOf(level) === 'bullet') {
      const bullet = this.decode(pattern, level.child('w:rPr')?.child('w:rFonts')?.attributes.ascii);
      return { label: /^[☐☑☒✓✔✗✘🗹🗷]$/u.test(bullet) ? `- ${bullet}` : '-', depth };
    }
    const label = pattern.replace(/%([1-9])/g, (_, digit: string) => {
      const at = Number(digit) - 1;
      const format = formatOf(levels[at]);
      if (at > depth || format === 'bullet') return '';
      const isLegal = isOn(level.child('w:isLgl')) && format !== 'decimalZero';
      const width = /^(0+1), /.exec(format)?.[1]!.length;
      if (width) return String(counts[at]).padStart(width, '0');
      return numeral(counts[at]!, isLegal ? 'decimal' : format, this.note);
    });
    return { label: label.replace(/\s+/g, ' ').trim(), depth };
  }

  #list(id: string): List | undefined {
    if (this.#lists.has(id)) return this.#lists.get(id);
    const instance = this.#instance(id);
    let definition = this.#definition(instance);
    const link = definition?.value('w:numStyleLink');
    const linkedId = link && this.styles.chain(link)[0]?.find('w:numId')?.attributes.val;
    if (linkedId) definition = this.#definition(this.#instance(linkedId)) ?? definition;
    let list: List | undefined;
    if (instance && definition) {
      const atLevel = (elements: XmlElement[], at: number): XmlElement | undefined =>
        elements.find(({ attributes }) => Number(attributes.ilvl) === at);
      const overrides = levelNumbers.map((at) => atLevel(instance.children('w:lvlOverride'), at));
      const own = definition.children('w:lvl');
      const starts = overrides.map((each) => each?.value('w:startOverride'));
      if (!this.#counts.has(definition)) this.#counts.set(definition, []);
      list = {
        levels: overrides.map((each, at) => each?.child('w:lvl') ?? atLevel(own, at)),
        restarts: new Map(starts.flatMap((start, at) => (start ? [[at, Number(start)]] : []))),
        counts: this.#counts.get(definition)!,
      };
    }
    this.#lists.set(id, list);
    return list;
  }

  #instance(id: string): XmlElement | undefined {
    return id === '0' ? undefined : this.root?.children('w:num').find(({ attributes }) => attributes.numId === id);
  }

  #definition(instance: XmlElement | undefined): XmlElement | undefined {
    const id = instance?.value('w:abstractNumId');
    return this.root?.children('w:abstractNum').find(({ attributes }) => attributes.abstractNumId === id);
  }
}

/** A custom format is given by example, as in "001, 002, 003, ...". */
function formatOf(level: XmlElement | undefined): string {
  const { format, val } = level?.find('w:numFmt')?.attributes ?? {};
  return format ?? val ?? 'decimal';
}
