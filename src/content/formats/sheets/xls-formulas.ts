// XLS keeps a formula as tokens in postfix order. This writes them as they were typed.
import { columnName, type Position } from './sheet.ts';
import { BiffRecord, booleanText, errorText } from './xls-records.ts';

/** In the order of their numbers, which a bare number sets. After `/` is the count of arguments, where it is fixed. */
const functionList = `
  COUNT IF ISNA/1 ISERROR/1 SUM AVERAGE MIN MAX ROW COLUMN NA/0 NPV STDEV DOLLAR FIXED/2 SIN/1 COS/1 TAN/1 ATAN/1
  PI/0 SQRT/1 EXP/1 LN/1 LOG10/1 ABS/1 INT/1 SIGN/1 ROUND/2 LOOKUP INDEX REPT/2 MID/3 LEN/1 VALUE/1 TRUE/0 FALSE/0
  AND OR NOT/1 MOD/2 DCOUNT/3 DSUM/3 DAVERAGE/3 DMIN/3 DMAX/3 DSTDEV/3 VAR DVAR/3 TEXT/2 LINEST TREND LOGEST GROWTH
  56 PV FV NPER PMT RATE MIRR/3 IRR RAND/0 MATCH DATE/3 TIME/3 DAY/1 MONTH/1 YEAR/1 WEEKDAY/1 HOUR/1 MINUTE/1
  SECOND/1 NOW/0 AREAS/1 ROWS/1 COLUMNS/1 OFFSET 82 SEARCH TRANSPOSE/1 86 TYPE/1 97 ATAN2/2 ASIN/1 ACOS/1 CHOOSE
  HLOOKUP/3 VLOOKUP/3 105 ISREF/1 109 LOG 111 CHAR/1 LOWER/1 UPPER/1 PROPER/1 LEFT RIGHT EXACT/2 TRIM/1 REPLACE/4
  SUBSTITUTE CODE/1 124 FIND CELL ISERR/1 ISTEXT/1 ISNUMBER/1 ISBLANK/1 T/1 N/1 140 DATEVALUE/1 TIMEVALUE/1 SLN/3
  SYD/4 DDB 148 INDIRECT 162 CLEAN/1 MDETERM/1 MINVERSE/1 MMULT/2 167 IPMT PPMT COUNTA 183 PRODUCT FACT/1 189
  DPRODUCT/3 ISNONTEXT/1 193 STDEVP VARP DSTDEVP/3 DVARP/3 TRUNC/1 ISLOGICAL/1 DCOUNTA/3 204 USDOLLAR FINDB SEARCHB
  REPLACEB/4 LEFTB RIGHTB MIDB/3 LENB/1 ROUNDUP/2 ROUNDDOWN/2 ASC/1 DBCS/1 RANK 219 ADDRESS DAYS360/2 TODAY/0 VDB 227
  MEDIAN SUMPRODUCT SINH/1 COSH/1 TANH/1 ASINH/1 ACOSH/1 ATANH/1 DGET/3 244 INFO/1 247 DB 252 FREQUENCY/2 261
  ERROR.TYPE/1 269 AVEDEV BETADIST GAMMALN/1 BETAINV BINOMDIST/4 CHIDIST/2 CHIINV/2 COMBIN/2 CONFIDENCE/3 CRITBINOM/3
  EVEN/1 EXPONDIST/3 FDIST/3 FINV/3 FISHER/1 FISHERINV/1 FLOOR/2 GAMMADIST/4 GAMMAINV/3 CEILING/2 HYPGEOMDIST/4
  LOGNORMDIST/3 LOGINV/3 NEGBINOMDIST/3 NORMDIST/4 NORMSDIST/1 NORMINV/3 NORMSINV/1 STANDARDIZE/3 ODD/1 PERMUT/2
  POISSON/3 TDIST/3 WEIBULL/4 SUMXMY2/2 SUMX2MY2/2 SUMX2PY2/2 CHITEST/2 CORREL/2 COVAR/2 FORECAST/3 FTEST/2
  INTERCEPT/2 PEARSON/2 RSQ/2 STEYX/2 SLOPE/2 TTEST/4 PROB DEVSQ GEOMEAN HARMEAN SUMSQ KURT SKEW ZTEST LARGE/2
  SMALL/2 QUARTILE/2 PERCENTILE/2 PERCENTRANK MODE TRIMMEAN/2 TINV/2 336 CONCATENATE POWER/2 342 RADIANS/1 DEGREES/1
  SUBTOTAL SUMIF COUNTIF/2 COUNTBLANK/1 350 ISPMT/4 DATEDIF/3 DATESTRING/1 NUMBERSTRING/2 ROMAN 358 GETPIVOTDATA
  HYPERLINK PHONETIC/1 AVERAGEA MAXA MINA STDEVPA VARPA STDEVA VARA`;

const functions = new Map<number, string[]>();
let nextNumber = 0;
for (const word of functionList.trim().split(/\s+/))
  if (/^\d/.test(word)) nextNumber = Number(word);
  else functions.set(nextNumber++, word.split('/'));

/** From token 3 on. */
const operators = ['+', '-', '*', '/', '^', '&', '<', '<=', '=', '>=', '>', '<>', ' ', ',', ':'];
const addInFunction = 255;

/** What formulas refer to by number. */
export interface Names {
  defined: string[];
  /** For each range of sheets, how it is written before a reference, and the names that its workbook has. */
  sheets: { prefix: string; names: string[] }[];
}

/** Throws for a token that it does not know. In a shared formula, references count from the cell. */
export function formulaText(tokens: Buffer, [ownRow, ownColumn]: Position, names: Names, isShared: boolean): string {
  const record = new BiffRecord(0, [tokens]);
  const stack: string[] = [];
  const known = <Value>(value: Value | undefined): Value => {
    if (value === undefined) throw new RangeError('Unknown token');
    return value;
  };
  const pop = (): string => known(stack.pop());
  const take = (count: number): string[] => Array.from({ length: count }, pop).reverse();
  const cell = (row: number, flags: number, isOffset: boolean): string => {
    const [rowMoves, columnMoves] = [flags & 0x8000, flags & 0x4000];
    const column = columnName((flags + (isOffset && columnMoves ? ownColumn : 0)) & 0xff);
    return `${columnMoves ? '' : '$'}${column}${rowMoves ? '' : '$'}${((row + (isOffset && rowMoves ? ownRow : 0)) & 0xffff) + 1}`;
  };
  const reference = (isOffset: boolean): string => cell(record.uint(2), record.uint(2), isOffset);
  const area = (isOffset: boolean): string => {
    const [top, bottom] = [record.uint(2), record.uint(2)];
    return `${cell(top, record.uint(2), isOffset)}:${cell(bottom, record.uint(2), isOffset)}`;
  };
  const sheet = (): Names['sheets'][number] => known(names.sheets[record.uint(2)]);
  const lost = (length: number): string => (record.skip(length), '#REF!');
  const passOver = (length: number): undefined => void record.skip(length);

  const readers: Record<number, () => string | undefined> = {
    0x12: () => `+${pop()}`,
    0x13: () => `-${pop()}`,
    0x14: () => `${pop()}%`,
    0x15: () => `(${pop()})`,
    0x16: () => '',
    0x17: () => `"${record.string(1).replaceAll('"', '""')}"`,
    0x19() {
      const [flags, count] = [record.uint(1), record.uint(2)];
      return flags & 0x10 ? `SUM(${pop()})` : passOver(flags & 0x4 ? 2 * count + 2 : 0);
    },
    0x1c: () => errorText(record.uint(1)),
    0x1d: () => booleanText(record.uint(1)),
    0x1e: () => String(record.uint(2)),
    0x1f: () => String(record.bytes(8).readDoubleLE()),
    0x20: () => (record.skip(7), '{…}'),
    0x21() {
      const [name, count] = known(functions.get(record.uint(2)));
      return `${name}(${take(Number(known(count))).join(',')})`;
    },
    0x22() {
      const [values, number] = [take(record.uint(1) & 0x7f), record.uint(2)];
      return `${known(number === addInFunction ? values.shift() : functions.get(number)?.[0])}(${values.join(',')})`;
    },
    0x23: () => known(names.defined[record.uint(4) - 1]),
    0x24: () => reference(false),
    0x25: () => area(false),
    0x26: () => passOver(6),
    0x27: () => passOver(6),
    0x28: () => passOver(6),
    0x29: () => passOver(2),
    0x2a: () => lost(4),
    0x2b: () => lost(8),
    0x2c: () => reference(true),
    0x2d: () => area(true),
    0x39: () => known(sheet().names[record.uint(4) - 1]),
    0x3a: () => sheet().prefix + reference(isShared),
    0x3b: () => sheet().prefix + area(isShared),
    0x3c: () => lost(6),
    0x3d: () => lost(10),
  };
  while (!record.isAtEnd) {
    const token = record.uint(1);
    const operator = operators[token - 3];
    // Two bits of an operand's token say how it is evaluated.
    const text = operator ? take(2).join(operator) : known(readers[token < 0x20 ? token : (token & 0x1f) | 0x20])();
    if (text !== undefined) stack.push(text);
  }
  return known(stack.length === 1 ? stack[0] : undefined);
}
