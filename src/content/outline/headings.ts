import { nest, type Definition } from './definition.ts';

interface Heading {
  level: number;
  line: number;
  name: string;
  signature: string;
}

/** The headings of Markdown, each with its section. */
export async function headingsOf(text: string, lines: number): Promise<Definition[]> {
  const { default: MarkdownIt } = await import('markdown-it');
  // The closing line of front matter would underline a heading.
  const body = text.replace(/^---\r?\n.*?\n(?:---|\.\.\.)(?=\r?\n)/s, (matter) => matter.replace(/[^\n]/g, ''));
  const tokens = new MarkdownIt({ html: true }).disable('inline').parse(body.replaceAll('\r', ''), {});
  const headings = tokens.flatMap(({ type, tag, map, level: nesting }, at): Heading[] => {
    if (type !== 'heading_open' || nesting > 0) return [];
    const [level, name] = [Number(tag[1]), tokens[at + 1]!.content.replace(/\s+/g, ' ')];
    return [{ level, line: map![0] + 1, name, signature: `${'#'.repeat(level)} ${name}` }];
  });
  return withSections(headings, lines);
}

/** The pages and headings of a document's text. A page is shown with its first line. */
export function sectionsOf(text: string, lines: number): Definition[] {
  const all = text.split('\n');
  const headings = all.flatMap((each, at): Heading[] => {
    const [, marks, title, page] = /^(?:(#{1,6}) (.+)|--- (.+) ---)$/.exec(each) ?? [];
    if (title) return [{ level: marks!.length, line: at + 1, name: title, signature: each }];
    const start = page && all.slice(at + 1, at + 5).find((line) => line.trim());
    const signature = start && !/^(#|---)/.test(start) ? `${page}: ${start.trim().slice(0, 80).toWellFormed()}` : page!;
    return page ? [{ level: 0, line: at + 1, name: page.replace(/ of \d+/, ''), signature }] : [];
  });
  return withSections(headings, lines);
}

function withSections(headings: readonly Heading[], lines: number): Definition[] {
  const open: { level: number; section: Definition }[] = [];
  const sections = headings.map(({ level, line, name, signature }) => {
    while (open.length > 0 && open.at(-1)!.level >= level) open.pop()!.section.last = line - 1;
    const section = { name, signature, depth: 0, lead: line, first: line, last: lines };
    open.push({ level, section });
    return section;
  });
  return nest(sections, ({ first, last }) => [first, last + 1]);
}
