// The numbers of lists and notes, by the names that OOXML has for their formats.

function roman(number: number): string {
  const digits = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };
  let text = '';
  for (const [letters, worth] of Object.entries(digits)) for (; number >= worth; number -= worth) text += letters;
  return text;
}

const small = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
  seventeen eighteen nineteen`.split(/\s+/);
const tens = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const irregular: Record<string, string> = {
  one: 'first',
  two: 'second',
  three: 'third',
  five: 'fifth',
  eight: 'eighth',
  nine: 'ninth',
  twelve: 'twelfth',
};

const inWords = (n: number): string => small[n] ?? tens[Math.floor(n / 10) - 2]! + (n % 10 ? `-${small[n % 10]}` : '');
const capital = (text: string): string => text[0]!.toUpperCase() + text.slice(1);

type Numeral = (number: number) => string | undefined;

/** After z comes aa, and then bb. */
const repeating =
  (letters: string): Numeral =>
  (n) =>
    letters[(n - 1) % letters.length]?.repeat(Math.ceil(n / letters.length));
const listed =
  (letters: string): Numeral =>
  (n) =>
    letters[n - 1];
const enclosed =
  (first: number, count: number): Numeral =>
  (n) =>
    n >= 1 && n <= count ? String.fromCodePoint(first + n - 1) : String(n);
const inDigits =
  (digits: string): Numeral =>
  (n) =>
    String(n).replace(/\d/g, (digit) => digits[Number(digit)]!);
const counting =
  (digits: string): Numeral =>
  (n) =>
    n > 99
      ? undefined
      : `${n >= 20 ? digits[Math.floor(n / 10)] : ''}${n >= 10 ? digits[10] : ''}${n % 10 || !n ? digits[n % 10] : ''}`;
const han = '〇一二三四五六七八九十';

const numerals: Record<string, Numeral> = {
  decimal: String,
  decimalHalfWidth: String,
  none: () => '',
  decimalZero: (n) => String(n).padStart(2, '0'),
  numberInDash: (n) => `- ${n} -`,
  lowerRoman: roman,
  upperRoman: (n) => roman(n).toUpperCase(),
  lowerLetter: repeating('abcdefghijklmnopqrstuvwxyz'),
  upperLetter: repeating('ABCDEFGHIJKLMNOPQRSTUVWXYZ'),
  russianLower: repeating('абвгдежзиклмнопрстуфхцчшщыэюя'),
  russianUpper: repeating('АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ'),
  chicago: repeating('*†‡§'),
  ordinal: (n) => n + ((Math.floor(n / 10) % 10 !== 1 && ['th', 'st', 'nd', 'rd'][n % 10]) || 'th'),
  cardinalText: (n) => (n < 100 ? capital(inWords(n)) : undefined),
  ordinalText: (n) =>
    n < 100
      ? capital(inWords(n).replace(/\w+$/, (last) => irregular[last] ?? `${last.replace(/y$/, 'ie')}th`))
      : undefined,
  decimalEnclosedCircle: enclosed(0x2460, 20),
  decimalEnclosedCircleChinese: enclosed(0x2460, 10),
  decimalEnclosedParen: enclosed(0x2474, 20),
  decimalEnclosedFullstop: enclosed(0x2488, 20),
  decimalFullWidth: inDigits('０１２３４５６７８９'),
  thaiNumbers: inDigits('๐๑๒๓๔๕๖๗๘๙'),
  hindiNumbers: inDigits('०१२३४५६७८९'),
  ideographDigital: inDigits(han),
  chineseCounting: counting(han),
  chineseCountingThousand: counting(han),
  japaneseCounting: counting(han),
  taiwaneseCounting: counting(han),
  taiwaneseCountingThousand: counting(han),
  koreanCounting: counting('영일이삼사오육칠팔구십'),
  ideographTraditional: listed('甲乙丙丁戊己庚辛壬癸'),
  ideographZodiac: listed('子丑寅卯辰巳午未申酉戌亥'),
  ganada: listed('가나다라마바사아자차카타파하'),
  chosung: listed('ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ'),
  aiueoFullWidth: listed(
    'アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン',
  ),
  hebrew1: listed('אבגדהוזחטי'),
  hebrew2: listed('אבגדהוזחטיכלמנסעפצקרשת'),
};

/** OpenDocument and HTML name a format by its first numeral. */
const byExample = new Map(
  Object.entries({ 1: 'decimal', a: 'lowerLetter', A: 'upperLetter', i: 'lowerRoman', I: 'upperRoman' }),
);

export function numeral(number: number, name: string, note: (text: string) => void): string {
  const format = byExample.get(name) ?? name;
  const isKnown = Object.hasOwn(numerals, format) && Number.isInteger(number) && number >= 0 && number < 32_768;
  const text = isKnown ? numerals[format]!(number) : undefined;
  if (text === undefined) note('Some automatic numbers are shown as 1, 2, 3, where the document has other numerals.');
  return text ?? String(number);
}
