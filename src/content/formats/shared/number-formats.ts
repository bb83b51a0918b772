import { unlessFailing } from '../../../base/errors.ts';

/** The formats that a workbook names by number alone. Dates that follow the reader's region are given as ISO has them. */
export const builtInFormats: Readonly<Record<number, string>> = {
  1: '0',
  2: '0.00',
  3: '#,##0',
  4: '#,##0.00',
  9: '0%',
  10: '0.00%',
  11: '0.00E+00',
  12: '# ?/?',
  13: '# ??/??',
  15: 'd-mmm-yy',
  16: 'd-mmm',
  17: 'mmm-yy',
  18: 'h:mm AM/PM',
  19: 'h:mm:ss AM/PM',
  20: 'h:mm',
  21: 'h:mm:ss',
  22: 'yyyy-mm-dd h:mm',
  45: 'mm:ss',
  46: '[h]:mm:ss',
  47: 'mm:ss.0',
  48: '##0.0E+0',
  ...numbered([5, 6, 37, 38, 41, 42], '#,##0;(#,##0)'),
  ...numbered([7, 8, 39, 40, 43, 44], '#,##0.00;(#,##0.00)'),
  ...numbered([14, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58], 'yyyy-mm-dd'),
  ...numbered([32, 33], 'h:mm:ss'),
  ...numbered([34, 35, 55, 56], 'yyyy-mm-dd h:mm'),
};

function numbered(numbers: number[], format: string): Record<number, string> {
  return Object.fromEntries(numbers.map((number) => [number, format]));
}

export type NumberFormatter = (value: number, format: string | undefined) => string;

const daysFrom1900To1904 = 1462;

/** Gives numbers as a spreadsheet shows them in a column that is wide enough. */
export async function loadNumberFormatter(note: (text: string) => void, isFrom1904 = false): Promise<NumberFormatter> {
  const { format: apply, isDateFormat } = await import('numfmt');
  return (value, format) => {
    // Excel keeps 15 digits. It would show fewer of them, which would spoil an account number.
    const plain = String(Number(value.toPrecision(15)));
    if (!format || /^(general|@)$/i.test(format)) return plain;
    const shown = unlessFailing(() => {
      const isDate = isFrom1904 && isDateFormat(format) && !/\[(h+|m+|s+)]/i.test(format);
      return apply(format, isDate ? value + daysFrom1900To1904 : value, { dateSpanLarge: false }).trim();
    });
    if (shown === undefined) note('Numbers whose format is not understood are shown as they are stored.');
    if (shown === '' && value !== 0) return `[hidden: ${plain}]`;
    return shown === undefined || /^#+$/.test(shown) ? plain : shown.replace(/ {2,}/g, ' ');
  };
}
