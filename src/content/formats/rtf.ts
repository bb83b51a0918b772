import { unlessFailing } from '../../base/errors.ts';
import { namedCodec } from '../codec.ts';
import { Field } from './docx/fields.ts';
import type { Page, ReaderOptions } from './format.ts';
import * as prose from './shared/prose.ts';
import { append, aside, derived, type Marks, type Note, type Span, textOf } from './shared/prose.ts';
import { damaged, requireShallow } from './shared/refusals.ts';
import { isSymbolFont, loadSymbols, type SymbolDecoder } from './shared/symbols.ts';

export async function* pages(bytes: Uint8Array, { note }: ReaderOptions): AsyncGenerator<Page> {
  const source = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');
  yield { text: textOf(new Reader(await loadSymbols(), note).read(source)) };
}

const table = <Value>(entries: Record<string, Value>): Map<string, Value> => new Map(Object.entries(entries));

const characters = table({
  line: '\n',
  tab: '\t',
  emdash: '—',
  endash: '–',
  bullet: '•',
  lquote: '‘',
  rquote: '’',
  ldblquote: '“',
  rdblquote: '”',
  emspace: ' ',
  enspace: ' ',
  qmspace: ' ',
  '~': '\xa0',
  _: '-',
  '\\': '\\',
  '{': '{',
  '}': '}',
  chpgn: '[page number]',
});

/** By a font's `\fcharset`. */
const codePages = table({
  0: 'cp1252',
  77: 'macintosh',
  128: 'cp932',
  129: 'cp949',
  134: 'cp936',
  136: 'cp950',
  161: 'cp1253',
  162: 'cp1254',
  163: 'cp1258',
  177: 'cp1255',
  178: 'cp1256',
  186: 'cp1257',
  204: 'cp1251',
  222: 'cp874',
  238: 'cp1250',
  254: 'cp437',
  255: 'cp850',
});

const skipped =
  /^(colortbl|info|pict|listtable|listoverridetable|revtbl|nonshppict|shprslt|nonesttables|xe|tc|sp|pn|filetbl|a?ftnsepc?|a?ftncn|NeXTGraphic)$/;
/** Groups whose text is collected apart from the paragraph around them. */
const collected =
  /^(footnote|annotation|atnauthor|(header|footer)[lrf]?|shptxt|dptxbxtext|fldinst|listtext|pntext|fonttbl|stylesheet|moMath)$/;
/** The groups marked `\*`, which a reader may skip, that hold text or lead to some. */
const entered = /^(shpinst|shppict|do|ud|nesttableprops|formfield|ffl)$/;

/** Text that is being put together: the body, a note, a field's instruction. */
class Flow {
  readonly lines: Span[] = [];
  line: Span[] = [];
  label = '';
  /** The lines that follow this paragraph or row. */
  readonly after: Span[] = [];
  /** For each depth of table, the cells that are complete and the lines of the next. */
  readonly tables: { cells: Span[][]; lines: Span[] }[] = [];
}

/** What a group inherits, and gives back at its end. */
interface State {
  flow: Flow;
  marks: Marks;
  font: number | undefined;
  /** How many characters stand in for a `\u`, for older readers. */
  fallbackLength: number;
  heading: number;
  tableDepth: number;
  field?: Field | undefined;
  destination?: string;
  isSkipped?: boolean;
  onEnd?: (() => void) | undefined;
}

class Reader {
  #state: State = { flow: new Flow(), marks: {}, font: undefined, fallbackLength: 1, heading: 0, tableDepth: 0 };
  readonly #stack: State[] = [];
  readonly #fonts = new Map<number | undefined, { name: string; codePage?: string | undefined }>();
  readonly #headingStyles = new Map<number, number>();
  readonly #margins = { header: new Set<string>(), footer: new Set<string>() };
  readonly #counts = { note: 0, comment: 0 };
  /** For each cell of the row's definition, the side from which a merged cell covers it. */
  #merges: ('left' | 'above' | undefined)[] = [];
  #cellIndex = 0;
  #codePage = 'cp1252';
  #defaultFont: number | undefined;
  #style = 0;
  #author = '';
  #form = { result: 25, usual: 0, entries: [] as string[] };
  /** Bytes wait here, since one character can take two. */
  #bytes = '';
  #toSkip = 0;

  constructor(
    readonly decode: SymbolDecoder,
    readonly note: Note,
  ) {}

  read(source: string): Span[] {
    const body = this.#state;
    const tokens = /(\\\*\s*)?\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'([\da-fA-F]{2})|\\([^])|([{}])|([^\\{}\r\n]+)/g;
    for (let token; (token = tokens.exec(source));) {
      const [, star, word, number, hex, symbol, brace, text] = token;
      if (word === 'bin') tokens.lastIndex += Math.max(0, Number(number ?? 0));
      if (brace) this.#toSkip = 0;
      else if (this.#state.isSkipped) continue;
      if (hex || text) {
        const bytes = text ?? String.fromCharCode(parseInt(hex!, 16));
        this.#bytes += bytes.slice(this.#toSkip);
        this.#toSkip = Math.max(0, this.#toSkip - bytes.length);
        continue;
      }
      this.#flush();
      if (brace === '{') {
        requireShallow(this.#stack.push(this.#state));
        this.#state = { ...this.#state, onEnd: undefined };
      } else if (brace) {
        if (this.#stack.length <= 1) return this.#finish(body.flow);
        this.#state.onEnd?.();
        this.#state = this.#stack.pop()!;
      } else if (this.#toSkip > 0) this.#toSkip--;
      else if (!this.#enter(word ?? symbol!, !!star)) this.#control(word ?? symbol!, Number(number ?? 1));
    }
    throw damaged('it is cut short');
  }

  #finish(flow: Flow): Span[] {
    const [header, footer] = Object.entries(this.#margins).map(([kind, texts]) =>
      [...texts].filter(Boolean).map((text) => derived(`[${kind}]: ${text}\n`)),
    );
    return [...header!, ...this.#linesOf(flow), ...footer!];
  }

  #linesOf(flow: Flow): Span[] {
    if (flow.line.length > 0) this.#endParagraph(flow, this.#state.tableDepth);
    while (flow.tables.length > 1) this.#endRow(flow, flow.tables.length - 1);
    return [...flow.lines, ...flow.after];
  }

  #flush(): void {
    if (!this.#bytes) return;
    const font = this.#fonts.get(this.#state.font ?? this.#defaultFont);
    let text = this.#bytes;
    this.#bytes = '';
    if (this.#state.destination === 'fonttbl') {
      if (font) font.name += text.replace(/;.*/, '');
      return;
    }
    if (this.#state.destination === 'stylesheet') {
      const level = /^heading (\d)/i.exec(text.trim())?.[1];
      if (level) this.#headingStyles.set(this.#style, Number(level));
      return;
    }
    if (isSymbolFont(font?.name.trim()) && this.#state.destination !== 'fldinst')
      text = this.decode(text, font!.name.trim());
    else if (/[\x80-\xff]/.test(text)) {
      const codec = unlessFailing(() => namedCodec(font?.codePage ?? this.#codePage));
      if (!codec) this.note('Its code page is unknown, so letters beyond ASCII may be wrong.');
      text = codec?.decode(Buffer.from(text, 'latin1')) ?? text;
    }
    this.#add({ text });
  }

  #add(span: Span, { flow, marks, field, destination } = this.#state): void {
    flow.line.push({ ...marks, ...(span.isAside && { script: undefined }), ...span });
    if (field && destination !== 'fldinst') field.result += span.text;
  }

  /** Whether the word starts a group of a kind of its own. */
  #enter(word: string, isOptional: boolean): boolean {
    const state = this.#state;
    const outer = this.#stack.at(-1) ?? state;
    if (word === 'pict') this.#add(prose.picture(undefined, this.note));
    if (word === 'object') this.#add(prose.embeddedObject(undefined, this.note));
    if (word === 'upr') state.flow = new Flow();
    if (word === 'ud') state.flow = (this.#stack.at(-2) ?? state).flow;
    if (word === 'field') {
      const field = (state.field = Object.assign(new Field(), { result: '' }));
      this.#form = { result: 25, usual: 0, entries: [] };
      state.onEnd = () => this.#fieldEnding(field).forEach((span) => this.#add(span, outer));
    } else if (collected.test(word) || word === 'ffl') {
      const { field } = state;
      const flow = new Flow();
      Object.assign(state, { flow, marks: {}, destination: word, heading: 0, tableDepth: 0, field: undefined });
      state.onEnd = () => this.#collect(word, this.#linesOf(flow), outer, field);
    } else if (skipped.test(word) || word === 'object' || (isOptional && !entered.test(word) && word !== 'cs'))
      state.isSkipped = true;
    else return false;
    return true;
  }

  #fieldEnding(field: Field): Span[] {
    // A result of 25 says that the default holds.
    const chosen = this.#form.result === 25 ? this.#form.usual : this.#form.result;
    if (field.kind === 'FORMCHECKBOX') return [derived(chosen ? '☒' : '☐')];
    if (field.kind === 'FORMDROPDOWN' && !field.result) return [derived(this.#form.entries[chosen] ?? '')];
    return field.isPageNumber && field.result ? [] : field.ending(this.decode);
  }

  #collect(destination: string, lines: Span[], outer: State, field: Field | undefined): void {
    const text = textOf(prose.joined(lines)).trim();
    const annotate = (label: string, details = ''): void => {
      this.#add(aside(`[${label}]`), outer);
      outer.flow.after.push(derived(`[${label}${details}]: ${text}\n`));
    };
    if (destination === 'footnote') annotate(`^${++this.#counts.note}`);
    else if (destination === 'annotation')
      annotate(`comment ${++this.#counts.comment}`, this.#author && ` by ${this.#author}`);
    else if (destination === 'atnauthor') this.#author = text;
    else if (destination === 'ffl') this.#form.entries.push(text);
    else if (destination === 'fldinst' && field) field.instruction += text;
    else if (destination === 'listtext' || destination === 'pntext')
      outer.flow.label = /[\p{L}\p{N}]/u.test(text) && text !== 'o' ? text : text && '-';
    else if (/^(header|footer)/.test(destination)) this.#margins[destination.slice(0, 6) as 'header'].add(text);
    else if (destination === 'moMath') {
      this.note('Equations are left out, and marked [equation].');
      this.#add(derived('[equation]'), outer);
    } else if (/txt$|text$/.test(destination) && text)
      append(outer.flow.after, [derived('[text box]\n'), ...lines, derived('[end of text box]\n')]);
  }

  #control(word: string, number: number): void {
    const state = this.#state;
    const { flow } = state;
    const mark = (marks: Marks): void => void (state.marks = { ...state.marks, ...marks });
    const font = this.#fonts.get(state.font);
    if (characters.has(word)) return this.#add({ text: characters.get(word)! });
    switch (word) {
      case 'u':
        this.#add({
          text: String.fromCharCode(number).replace(/[\uf020-\uf0ff]/, (symbol) =>
            this.decode(symbol, font?.name.trim()),
          ),
        });
        this.#toSkip = state.fallbackLength;
        break;
      case 'uc':
        state.fallbackLength = Math.max(0, number);
        break;
      case 'ansicpg':
        if (number > 0) this.#codePage = number === 65001 ? 'utf-8' : number === 10000 ? 'macintosh' : `cp${number}`;
        break;
      case 'mac':
      case 'pc':
      case 'pca':
        this.#codePage = { mac: 'macintosh', pc: 'cp437', pca: 'cp850' }[word];
        break;
      case 'deff':
        this.#defaultFont = number;
        break;
      case 'f':
        state.font = number;
        if (state.destination === 'fonttbl') this.#fonts.set(number, { name: '' });
        break;
      case 'fcharset':
      case 'cpg':
        if (font) font.codePage = word === 'cpg' ? `cp${number}` : codePages.get(String(number));
        break;
      case 's':
        this.#style = number;
        state.heading = this.#headingStyles.get(number) ?? 0;
        break;
      case 'outlinelevel':
        state.heading = number < 9 ? number + 1 : 0;
        break;
      case 'plain':
        Object.assign(state, { marks: {}, font: undefined });
        break;
      case 'pard':
        Object.assign(state, { heading: 0, tableDepth: 0 });
        break;
      case 'super':
      case 'sub':
      case 'nosupersub':
        return mark({ script: word === 'nosupersub' || !number ? undefined : word });
      case 'up':
        return mark({ script: number >= 4 || number === 1 ? 'super' : undefined });
      case 'strike':
      case 'striked':
        return mark({ struck: number !== 0 });
      case 'v':
        return mark({ hidden: number !== 0 });
      case 'deleted':
      case 'revised':
        return mark({
          change: number
            ? word === 'deleted' || state.marks.change === 'deleted'
              ? 'deleted'
              : 'inserted'
            : undefined,
        });
      case 'ffres':
      case 'ffdefres':
        this.#form[word === 'ffres' ? 'result' : 'usual'] = number;
        break;
      case 'page':
      case 'column':
      case 'sect':
        if (flow.line.length > 0) this.#endParagraph(flow, state.tableDepth);
        break;
      case 'par':
      case '\n':
      case '\r':
        return this.#endParagraph(flow, state.tableDepth);
      case 'intbl':
      case 'itap':
        state.tableDepth = word === 'itap' ? Math.min(16, Math.max(0, number)) : state.tableDepth || 1;
        break;
      case 'trowd':
        [this.#merges, this.#cellIndex] = [[], 0];
        break;
      case 'clvmrg':
      case 'clmrg':
        this.#merges[this.#cellIndex] = word === 'clmrg' ? 'left' : 'above';
        break;
      case 'cellx':
        this.#cellIndex++;
        break;
      case 'cell':
      case 'nestcell': {
        const depth = word === 'cell' ? 1 : Math.max(2, state.tableDepth);
        this.#endParagraph(flow, depth);
        flow.tables[depth]!.cells.push(flow.tables[depth]!.lines.splice(0));
        break;
      }
      case 'row':
      case 'nestrow':
        return this.#endRow(flow, word === 'row' ? 1 : Math.max(2, flow.tables.length - 1));
    }
  }

  #endParagraph(flow: Flow, depth: number): void {
    const prefix =
      flow.line.length > 0 ? prose.headingPrefix(this.#state.heading) + (flow.label && `${flow.label} `) : '';
    const line = [...prose.paragraph(prefix, flow.line, this.note), derived('\n')];
    Object.assign(flow, { line: [], label: '' });
    // Some writers leave out `\intbl` in the first paragraphs of a row's later cells.
    this.#output(flow, depth || (flow.tables[1]?.cells.length ? 1 : 0), line);
  }

  #endRow(flow: Flow, depth: number): void {
    while (flow.tables.length - 1 > depth) this.#endRow(flow, flow.tables.length - 1);
    const [row] = flow.tables.splice(depth);
    if (depth === 1) flow.tables.length = 0;
    if (!row) return;
    if (textOf(row.lines).trim()) row.cells.push(row.lines);
    const cells = row.cells.map((cell, at) => {
      const by = this.#merges[at];
      return by && !textOf(cell).trim() ? prose.covered(by, this.note) : cell;
    });
    this.#output(flow, depth - 1, prose.tableRow(cells));
  }

  #output(flow: Flow, depth: number, spans: Span[]): void {
    if (depth > 0) append((flow.tables[depth] ??= { cells: [], lines: [] }).lines, spans);
    else append(flow.lines, [...spans, ...flow.after.splice(0)]);
  }
}
