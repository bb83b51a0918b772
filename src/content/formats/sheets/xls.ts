import { notSupported, unlessFailing } from '../../../base/errors.ts';
import type { Page, ReaderOptions } from '../format.ts';
import { builtInFormats, loadNumberFormatter, type NumberFormatter } from '../shared/number-formats.ts';
import { linkTarget, type Marks, type Note, oneLine, paragraph, textOf } from '../shared/prose.ts';
import { damaged, hasPassword } from '../shared/refusals.ts';
import { commentText, formulasLeftOut, marginText, type Position, Sheet } from './sheet.ts';
import { formulaText, type Names } from './xls-formulas.ts';
import { type BiffRecord, booleanText, errorText, recordsFrom } from './xls-records.ts';

/** The records that are read, by the names that Microsoft's specification [MS-XLS] gives them. */
const types = {
  Formula: 0x6,
  Header: 0x14,
  Footer: 0x15,
  ExternSheet: 0x17,
  Lbl: 0x18,
  Note: 0x1c,
  Date1904: 0x22,
  ExternName: 0x23,
  FilePass: 0x2f,
  Font: 0x31,
  Obj: 0x5d,
  ColInfo: 0x7d,
  BoundSheet8: 0x85,
  MulRk: 0xbd,
  RString: 0xd6,
  XF: 0xe0,
  MergeCells: 0xe5,
  SST: 0xfc,
  LabelSst: 0xfd,
  SupBook: 0x1ae,
  TxO: 0x1b6,
  HLink: 0x1b8,
  Number: 0x203,
  Label: 0x204,
  BoolErr: 0x205,
  String: 0x207,
  Row: 0x208,
  Array: 0x221,
  RK: 0x27e,
  /** The number that Excel 4 had for a formula. Apple's Numbers still writes it. */
  OldFormula: 0x406,
  Format: 0x41e,
  ShrFmla: 0x4bc,
};

interface Workbook {
  sheets: { name: string; position: number; isHidden: boolean; kind: number }[];
  styles: { format: number; font: number }[];
  formats: Map<number, string>;
  fonts: Marks[];
  strings: string[];
  names: Names;
  isFrom1904: boolean;
}

const [chartSheet, macroModule] = [2, 6];

export async function* pages(bytes: Uint8Array, options: ReaderOptions): AsyncGenerator<Page> {
  const stream = await workbookStream(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  const book = readWorkbook(stream, options.note);
  const format = await loadNumberFormatter(options.note, book.isFrom1904);
  for (const { name, position, isHidden, kind } of book.sheets) {
    const sheet = new Sheet(name, isHidden);
    if (kind === chartSheet) options.note(drawingsLeftOut);
    else if (kind !== macroModule) readSheet(recordsFrom(stream, position), sheet, book, format, options);
    yield sheet.page(options);
  }
}

const drawingsLeftOut = 'Charts, pictures and controls are left out.';

async function workbookStream(bytes: Buffer): Promise<Buffer> {
  const { default: compoundFile } = await import('cfb');
  const container = unlessFailing(() => compoundFile.read(bytes, { type: 'buffer' }));
  if (!container) throw damaged('its table of contents cannot be read');
  const find = (name: string): Buffer | undefined => {
    const content = compoundFile.find(container, `/${name}`)?.content;
    return content && Buffer.from(content);
  };
  if (find('EncryptedPackage')) throw hasPassword();
  const stream = find('Workbook') ?? find('Book');
  if (!stream || stream.length < 8) throw damaged('it holds no workbook');
  if (stream.readUInt16LE(4) !== 0x600)
    throw notSupported('The workbook is in the format of Excel 95 or earlier. Ask the user to save it as XLSX.');
  return stream;
}

function readWorkbook(stream: Buffer, note: Note): Workbook {
  const names: Names = { defined: [], sheets: [] };
  const book: Workbook = {
    sheets: [],
    styles: [],
    formats: new Map(),
    fonts: [],
    strings: [],
    names,
    isFrom1904: false,
  };
  /** This workbook and those that it refers to. */
  const books: { sheets: string[] | undefined; names: string[] }[] = [];
  let ranges: number[][] = [];
  for (const record of recordsFrom(stream, 0))
    switch (record.type) {
      case types.FilePass:
        throw hasPassword();
      case types.Date1904:
        book.isFrom1904 = record.uint(2) === 1;
        break;
      case types.Font:
        // No font has the number 4.
        if (book.fonts.length === 4) book.fonts.push({});
        book.fonts.push({
          struck: !!(record.data[2]! & 0x8),
          script: ([undefined, 'super', 'sub'] as const)[record.data[8]!],
        });
        break;
      case types.Format:
        book.formats.set(record.uint(2), record.string(2));
        break;
      case types.XF:
        book.styles.push({ font: record.uint(2), format: record.uint(2) });
        break;
      case types.BoundSheet8:
        book.sheets.push({
          position: record.uint(4),
          isHidden: !!(record.uint(1) & 3),
          kind: record.uint(1),
          name: record.string(1),
        });
        break;
      case types.SST:
        for (let left = record.skip(4).uint(4); left > 0 && !record.isAtEnd; left--)
          book.strings.push(richText(record, book.fonts, note));
        break;
      case types.SupBook: {
        const count = record.uint(2);
        const sheets =
          record.data.length > 4
            ? unlessFailing(() => Array.from({ length: count + 1 }, () => record.string(2)))
            : undefined;
        books.push({
          sheets: sheets?.slice(1).map((name) => `[${sheets[0]!.replace(/^.*[\p{Cc}/\\]/su, '')}]${name}`),
          names: [],
        });
        break;
      }
      case types.ExternName:
        books.at(-1)?.names.push(unlessFailing(() => record.skip(6).string(1)) ?? '?');
        break;
      case types.ExternSheet:
        ranges =
          unlessFailing(() =>
            Array.from({ length: record.uint(2) }, () => [record.uint(2), record.uint(2), record.uint(2)]),
          ) ?? [];
        break;
      case types.Lbl:
        names.defined.push(
          unlessFailing(() =>
            record
              .skip(14)
              .characters(record.data[3]!)
              .replace(/^\p{Cc}$/u, '?'),
          ) ?? '?',
        );
    }
  names.sheets = ranges.map(([index, first, last]) => {
    const { sheets = book.sheets.map(({ name }) => name), names: own = [] } = books[index!] ?? {};
    const range = [...new Set([first, last])].map((at) => sheets[at!] ?? '#REF').join(':');
    const prefix = /^[\p{L}#][\p{L}\p{N}_:]*$/u.test(range) ? `${range}!` : `'${range.replaceAll("'", "''")}'!`;
    return { prefix, names: own.length > 0 ? own : names.defined };
  });
  return book;
}

function richText(record: BiffRecord, fonts: Marks[], note: Note): string {
  const [count, flags] = [record.uint(2), record.uint(1)];
  const [runCount, phoneticBytes] = [flags & 0x8 ? record.uint(2) : 0, flags & 0x4 ? record.uint(4) : 0];
  const text = record.characters(count, flags);
  const runs = Array.from({ length: runCount }, () => ({ start: record.uint(2), marks: fonts[record.uint(2)] }));
  record.skip(phoneticBytes);
  if (runCount === 0) return text;
  const spans = [{ start: 0, marks: {} }, ...runs].map(({ start, marks }, at) => ({
    ...marks,
    text: text.slice(start, runs[at]?.start),
  }));
  return textOf(paragraph('', spans, note));
}

/** A number packed into 30 bits: an integer or the top of a double, which may be in hundredths. */
function unpacked(bytes: Buffer): number {
  const packed = bytes.readInt32LE();
  const double = Buffer.alloc(8);
  double.writeInt32LE(packed & ~3, 4);
  return (packed & 2 ? packed >> 2 : double.readDoubleLE()) / (packed & 1 ? 100 : 1);
}

function readSheet(
  records: Iterable<BiffRecord>,
  sheet: Sheet,
  book: Workbook,
  format: NumberFormatter,
  options: ReaderOptions,
): void {
  const { note } = options;
  const set = (position: Position, styleNumber: number, value: string | number): void => {
    const { format: id = 0, font = 0 } = book.styles[styleNumber] ?? {};
    let text = typeof value === 'string' ? value : format(value, book.formats.get(id) ?? builtInFormats[id]);
    if (book.fonts[font]?.struck && !text.includes('~~')) text = textOf(paragraph('', [{ text, struck: true }], note));
    sheet.cell(position).value = text;
  };
  const formulas: [Position, tokens: Buffer][] = [];
  const shared = new Map<string, { tokens: Buffer; isShared: boolean }>();
  /** The text of each shape, by its id. */
  const texts = new Map<number, string>();
  let [shapeId, lastFormula]: [number, [Position, style: number]] = [0, [[0, 0], 0]];

  for (const record of records) {
    const cell = (): [Position, style: number] => [[record.uint(2), record.uint(2)], record.uint(2)];
    switch (record.type) {
      case types.LabelSst:
        set(...cell(), book.strings[record.uint(4)] ?? '[text missing]');
        break;
      case types.Label:
      case types.RString:
        set(...cell(), record.string(2));
        break;
      case types.Number:
        set(...cell(), record.bytes(8).readDoubleLE());
        break;
      case types.RK:
      case types.MulRk: {
        const [row, first] = [record.uint(2), record.uint(2)];
        for (let at = 0; 10 + at * 6 <= record.data.length; at++)
          set([row, first + at], record.uint(2), unpacked(record.bytes(4)));
        break;
      }
      case types.BoolErr:
        set(...cell(), (record.data[7] ? errorText : booleanText)(record.uint(1)));
        break;
      case types.OldFormula:
      case types.Formula: {
        lastFormula = cell();
        const result = record.bytes(8);
        const special = ['', booleanText(result[2]!), errorText(result[2]!)][result[0]!] ?? '';
        set(...lastFormula, result.readUInt16LE(6) === 0xffff ? special : result.readDoubleLE());
        if (options.formulas) formulas.push([lastFormula[0], record.bytes(record.skip(6).uint(2))]);
        else note(formulasLeftOut);
        break;
      }
      case types.String:
        set(...lastFormula, record.string(2));
        break;
      case types.ShrFmla:
      case types.Array: {
        const isShared = record.type === types.ShrFmla;
        shared.set(String(lastFormula[0]), { tokens: record.bytes(record.skip(isShared ? 8 : 12).uint(2)), isShared });
        break;
      }
      case types.Row:
        if (record.data[12]! & 0x20) sheet.hideRows(record.uint(2));
        break;
      case types.ColInfo:
        if (record.data[8]! & 1) sheet.hiddenColumns.push([record.uint(2), record.uint(2)]);
        break;
      case types.MergeCells:
        for (let left = record.uint(2); left > 0; left--) {
          const [top, bottom, first, last] = [record.uint(2), record.uint(2), record.uint(2), record.uint(2)];
          sheet.merge([top, first], [bottom, last]);
        }
        break;
      case types.HLink: {
        const target = /(?:https?|mailto|ftp):[^\0]+/.exec(record.data.toString('utf16le'))?.[0];
        const linked = sheet.cell([record.uint(2), record.skip(2).uint(2)]);
        linked.link = textOf(linkTarget(target, linked.value ?? ''));
        break;
      }
      case types.Obj:
        // Text boxes and comments are read, and a list belongs to a filter.
        if (![0x6, 0x14, 0x19].includes(record.skip(4).uint(2))) note(drawingsLeftOut);
        shapeId = record.uint(2);
        break;
      case types.TxO: {
        const count = record.skip(10).uint(2);
        if (count > 0)
          texts.set(
            shapeId,
            unlessFailing(() => record.skip(record.data.length - 12).characters(count)) ?? '[text missing]',
          );
        break;
      }
      case types.Note: {
        const [position, id] = [cell()[0], record.uint(2)];
        sheet.cell(position).comment = commentText(record.string(2), texts.get(id) ?? '');
        texts.delete(id);
        break;
      }
      case types.Header:
      case types.Footer:
        if (record.data.length > 2)
          sheet.extras.push(...marginText(record.type === types.Header ? 'header' : 'footer', record.string(2)));
    }
  }
  for (const text of texts.values()) sheet.extras.push(`[text box]: ${oneLine(text)}`);
  for (const [position, own] of formulas) {
    // A cell of a shared formula only points to the first.
    const first =
      own[0] === 1 && own.length === 5 ? shared.get(String([own.readUInt16LE(1), own.readUInt16LE(3)])) : undefined;
    const formula = unlessFailing(() =>
      formulaText(first?.tokens ?? own, position, book.names, first?.isShared ?? false),
    );
    if (!formula || formula.includes('{…}'))
      note('Formulas that cannot be read are marked [=?], and lists of constants {…}.');
    sheet.cell(position).formula = formula ?? '?';
  }
}
