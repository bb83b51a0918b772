import type { Pdfium } from './pdfium.ts';
import { isMark, isRightToLeft, isWide } from './scripts.ts';

/** Characters that touch. Positions are in points, on the page turned so that the word runs to the right, with y down. */
export interface Word {
  text: string;
  /** Degrees anticlockwise. */
  angle: number;
  left: number;
  right: number;
  baseline: number;
  size: number;
  /** Whether it is drawn right after the word before it, with a space between. */
  followsSpace: boolean;
  /** The left and right of each character, unless some were combined. */
  edges?: number[];
  /** A form field's value, which may lie on top of other text. */
  isField?: boolean;
}

/** A point of the page, as a word at this angle has it. */
export function turned(x: number, y: number, angle: number): [along: number, down: number] {
  const [cos, sin] = [Math.cos((angle * Math.PI) / 180), Math.sin((angle * Math.PI) / 180)];
  return [x * cos + y * sin, x * sin - y * cos];
}

/** TeX draws an accent as a character of its own, over the letter. */
const accents: Record<string, string> = Object.fromEntries(
  Array.from('`´ˆ˜¯˘˙¨˚˝ˇ¸˛', (accent, at) => [
    accent,
    '\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328'[at]!,
  ]),
);
const blank = /[\s\u200b]/;
/** What PDFium gives for a hyphen at the end of a line. */
const lineEndHyphen = 2;

/** The words of a page in the order of drawing, and how many characters have a font that does not say what they are. */
export function wordsOf(pdfium: Pdfium, textPage: number): { words: Word[]; unknown: number } {
  const { api, out } = pdfium;
  const count = api.FPDFText_CountChars(textPage);
  const words: Word[] = [];
  let word: Word | undefined;
  let { view } = pdfium;
  let [unknown, object, angle, size, cos, sin] = [0, -1, 0, 1, 1, 0];
  let [lastLeft, lastCode, wasRightToLeft, isVertical] = [0, 0, false, false];
  let space: 'drawn' | 'guessed' | undefined;
  /** The widest gap between the letters of this word. One that is much wider is a narrow space, which PDFium may miss. */
  let spacing = Infinity;

  for (let index = 0; index < count; index++) {
    const code = api.FPDFText_GetUnicode(textPage, index);
    let text = code > 0x10ffff ? '\ufffd' : String.fromCodePoint(code);
    if (code <= 32 ? code === 32 || (code >= 9 && code <= 13) : code > 127 && blank.test(text)) {
      if (api.FPDFText_IsGenerated(textPage, index) !== 1) space = 'drawn';
      else if (code === 32) space ??= 'guessed';
      continue;
    }
    if (code === 0xad || (code === lineEndHyphen && api.FPDFText_IsHyphen(textPage, index) === 1))
      text = code === 0xad ? '\u00ad' : '-';
    else if (code < 32 || (code >= 127 && code < 160) || code === 0xfffe || code === 0xffff) text = '\ufffd';
    if (text === '\ufffd' || api.FPDFText_HasUnicodeMapError(textPage, index) === 1) unknown++;

    const own = api.FPDFText_GetTextObject(textPage, index);
    const isNewObject = own !== object;
    if (isNewObject) {
      object = own;
      ({ angle, size, isVertical } = styleAt(pdfium, textPage, index, text));
      [cos, sin] = [Math.cos((angle * Math.PI) / 180), Math.sin((angle * Math.PI) / 180)];
    }
    api.FPDFText_GetCharOrigin(textPage, index, out + 16, out + 24);
    api.FPDFText_GetLooseCharBox(textPage, index, out);
    if (isNewObject) ({ view } = pdfium);
    const x = view.getFloat64(out + 16, true);
    const y = view.getFloat64(out + 24, true);
    const left = x * cos + y * sin;
    const baseline = x * sin - y * cos;
    const farX = view.getFloat32(out + (cos > 0 ? 8 : 0), true);
    const farY = view.getFloat32(out + (sin > 0 ? 4 : 12), true);
    const reach = isVertical ? left + size : Math.max(left, farX * cos + farY * sin);
    // The box of a slanted character is upright, and so too large.
    const right = angle % 90 === 0 ? reach : Math.min(reach, left + size * 0.9);
    if (!Number.isFinite(right + baseline)) continue;

    const isOnLine = word?.angle === angle && Math.abs(baseline - word.baseline) < 0.2 * Math.min(size, word.size);
    const step = Math.abs(left - lastLeft);
    // Bold is faked by drawing twice. The letters of a ligature also share a place, but in one object.
    if (isOnLine && isNewObject && code === lastCode && step < 0.12 * size && step < (right - left) / 2) continue;
    const rightToLeft = code >= 0x590 && isRightToLeft(text);
    const gap = word ? left - word.right : 0;
    // The order in which right-to-left letters are drawn says nothing, so each stands alone until its line is known.
    const touches =
      rightToLeft || wasRightToLeft
        ? step < 0.01 * size
        : !space &&
          gap < Math.min(isDigit(code) && isDigit(lastCode) ? 0.2 : 0.3, spacing + 0.14) * size &&
          (left > lastLeft - 0.05 * size || isMark(text));
    const overlaps = word?.angle === angle && gap < -0.15 * size && step < 0.6 * size;
    const isAccented = overlaps && Math.abs(baseline - word!.baseline) < 0.5 * size && addAccent(word!, text);
    if (isAccented)
      Object.assign(word!, {
        right: Math.max(word!.right, right),
        baseline: Math.max(word!.baseline, baseline),
        edges: undefined,
      });
    else if (word && isOnLine && touches && !overprintsFigure(code, lastCode, gap / size, isNewObject)) {
      // PDFium turns right-to-left text around, and with it the letters of a ligature.
      word.text = rightToLeft && !isNewObject && !isMark(text) ? text + word.text : word.text + text;
      word.edges?.push(left, right);
      spacing = Math.max(spacing === Infinity ? 0 : spacing, gap / size);
      if (right > word.right) word.right = right;
    } else {
      const followsSpace =
        isOnLine && !wasRightToLeft && left > lastLeft && (space === 'drawn' || (!!space && gap < 0.4 * size));
      words.push((word = { text, angle, left, right, baseline, size, followsSpace, edges: [left, right] }));
      spacing = Infinity;
    }
    lastLeft = left;
    lastCode = code;
    wasRightToLeft = rightToLeft;
    space = undefined;
  }
  return { words, unknown };
}

const isDigit = (code: number): boolean => code >= 48 && code <= 57;

/** A figure that spills into the next cell is still not part of the figure there. */
function overprintsFigure(code: number, lastCode: number, gap: number, isNewObject: boolean): boolean {
  return isNewObject && gap < -0.2 && isDigit(code) && isDigit(lastCode);
}

/** Joins an accent and the letter that it overlaps, whichever came first. */
function addAccent(word: Word, text: string): boolean {
  const last = word.text.at(-1)!;
  const [letter, accent] = accents[last] ? [text, accents[last]] : [last, accents[text]];
  if (!accent || !/[a-zı]/i.test(letter)) return false;
  word.text = word.text.slice(0, -1) + letter.replace('ı', 'i') + accent;
  return true;
}

interface Style {
  angle: number;
  size: number;
  isVertical: boolean;
}

function styleAt(pdfium: Pdfium, textPage: number, index: number, text: string): Style {
  const { api, out } = pdfium;
  api.FPDFText_GetMatrix(textPage, index, out);
  const { view } = pdfium;
  const [a, b] = [view.getFloat32(out, true), view.getFloat32(out + 4, true)];
  const [c, d] = [view.getFloat32(out + 8, true), view.getFloat32(out + 12, true)];
  const fontSize = api.FPDFText_GetFontSize(textPage, index);
  let size = Math.abs((fontSize * (a * d - b * c)) / Math.hypot(a, b));
  const exact = (Math.atan2(b, a) * 180) / Math.PI + (fontSize < 0 ? 180 : 0) || 0;
  // The text over a scan is as crooked as the scan.
  const square = Math.round(exact / 90) * 90;
  const angle = Math.abs(exact - square) < 4 ? square : Math.round(exact);

  // A Type 3 font has a scale of its own, which only its characters' boxes show.
  api.FPDFText_GetLooseCharBox(textPage, index, out);
  const width = Math.abs(view.getFloat32(out + 8, true) - view.getFloat32(out, true));
  const height = Math.abs(view.getFloat32(out + 4, true) - view.getFloat32(out + 12, true));
  const extent = Math.max(width, height);
  const advance = angle % 180 === 0 ? width : height;
  if (!(size > advance / 4 && size < extent * 12)) size = extent * 1.3 || size || 1;
  const isVertical = angle === 0 && isWide(text) && runsDown(pdfium, textPage, index, size);
  return { angle: isVertical ? 270 : (angle + 360) % 360, size, isVertical };
}

/** Chinese and Japanese may be set in columns of upright characters. */
function runsDown(pdfium: Pdfium, textPage: number, index: number, size: number): boolean {
  const { api, out, view } = pdfium;
  if (api.FPDFText_GetTextObject(textPage, index + 1) !== api.FPDFText_GetTextObject(textPage, index)) return false;
  api.FPDFText_GetCharOrigin(textPage, index, out, out + 8);
  api.FPDFText_GetCharOrigin(textPage, index + 1, out + 16, out + 24);
  const moved = (at: number): number => view.getFloat64(out + at + 16, true) - view.getFloat64(out + at, true);
  return Math.abs(moved(0)) < 0.3 * size && moved(8) < -0.5 * size;
}
