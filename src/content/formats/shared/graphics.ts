// Charts and diagrams, which are the same in Word, PowerPoint and Excel.
import { loadNumberFormatter, type NumberFormatter } from './number-formats.ts';
import type { Package, Part } from './package.ts';
import { append, derived, type Note, oneLine, type Span, tableRow } from './prose.ts';
import { isOn, type XmlElement } from './xml.ts';

/** The types of the relationships that lead to them. */
export const graphicTypes = ['chart', 'diagramData'];

export function plainParagraphs(element: XmlElement | undefined): string[] {
  const textOf = (node: XmlElement): string => (node.name === 'a:br' ? '\n' : (node.child('a:t')?.text ?? ''));
  return (element?.descendants('a:p') ?? [])
    .map((each) => oneLine(each.children().map(textOf).join('')))
    .filter(Boolean);
}

/** The lines of the chart or diagram that an `a:graphicData` refers to, or nothing if it is neither. */
export type GraphicReader = (data: XmlElement, part: Part) => Span[] | undefined;

export async function loadGraphicReader({ archive }: Package, note: Note): Promise<GraphicReader> {
  const hasCharts = archive.members.some(({ name }) => /chart/i.test(name));
  const formatters = hasCharts ? [await loadNumberFormatter(note), await loadNumberFormatter(note, true)] : [];
  return (data, { relationships }) => {
    const kind = /\/(chart|diagram)(ex)?$/.exec(data.attributes.uri ?? '')?.[1];
    if (!kind) return undefined;
    const { 'r:id': id, 'r:dm': model } = data.children()[0]?.attributes ?? {};
    const root = relationships.get(id ?? model ?? '')?.part?.root;
    if (!root || (kind === 'chart' && !hasCharts)) {
      note(`The content of a ${kind} is left out.`);
      return [derived(`[${kind}]\n`, `a ${kind}`)];
    }
    if (kind === 'chart') return chartLines(root, formatters[Number(isOn(root.child('c:date1904')) ?? false)]!);
    note('Of diagrams, only the text is shown.');
    return [derived(`[diagram]: ${plainParagraphs(root).join(' ¶ ')}\n`, 'a diagram')];
  };
}

/** The titles, and the values that the chart has saved: a row for each series, under a row of categories. */
function chartLines(chart: XmlElement, format: NumberFormatter): Span[] {
  const pointsOf = (data: XmlElement | undefined): Map<number, string> => {
    const points = new Map<number, string>();
    const usual = data?.find('c:formatCode')?.text;
    const isNumeric = data?.find('c:numCache') ?? data?.find('c:numLit');
    for (const { attributes, text } of data?.descendants('c:pt') ?? []) {
      const isNumber = isNumeric && text.trim() && Number.isFinite(Number(text));
      const shown = isNumber ? format(Number(text), attributes.formatCode ?? usual) : text.trim();
      const index = Number(attributes.idx);
      points.set(index, points.has(index) ? `${shown} / ${points.get(index)}` : shown);
    }
    return points;
  };
  const nameOf = (owner: XmlElement): string =>
    plainParagraphs(owner.child('c:tx')).join(' ') || (owner.child('c:tx')?.find('c:v')?.text ?? '');
  const titles = chart.descendants('c:title').map(nameOf).filter(Boolean);
  const lines = [derived(`[chart${titles.length > 0 ? `: ${oneLine(titles.join('; '))}` : ''}]\n`, 'a chart')];
  let heading = '';
  for (const series of chart.descendants('c:ser')) {
    const categories = pointsOf(series.child('c:cat') ?? series.child('c:xVal'));
    const values = pointsOf(series.child('c:val') ?? series.child('c:yVal'));
    const sizes = pointsOf(series.child('c:bubbleSize'));
    const indexes = [...new Set([...categories.keys(), ...values.keys()])].sort((a, b) => a - b);
    const addRow = (name: string, points: Map<number, string>): void =>
      append(
        lines,
        tableRow([name, ...indexes.map((at) => points.get(at) ?? '')].map((text) => [derived(text, 'a chart')])),
      );
    const ownHeading = JSON.stringify([indexes, ...categories]);
    if (categories.size > 0 && ownHeading !== heading) addRow('', categories);
    heading = ownHeading;
    addRow(nameOf(series), values);
    if (sizes.size > 0) addRow('(size)', sizes);
  }
  return lines;
}
