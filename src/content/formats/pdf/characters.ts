import type { Pdfium } from './pdfium.ts';
import { isWide } from './scripts.ts';

const blank = /[\s\u200b]/;
/** What PDFium gives for a hyphen at the end of a line. */
const lineEndHyphen = 2;

/** A point of the page, as a word at this angle has it. */
export function turned(x: number, y: number, angle: number): [along: number, down: number] {
  const [cos, sin] = [Math.cos((angle * Math.PI) / 180), Math.sin((angle * Math.PI) / 180)];
  return [x * cos + y * sin, x * sin - y * cos];
}

/**
 * A cursor over the characters of a page, in the order of drawing. Positions are in points, on the page turned so that
 * the character runs to the right, with y down.
 */
export class Characters {
  code = 0;
  text = '';
  /** Whether there is a space before it, in the file or by PDFium's guess. */
  space: 'drawn' | 'guessed' | 'none' = 'none';
  /** Whether another operator drew it than the character before. */
  isNewObject = false;
  /** Degrees anticlockwise. */
  angle = 0;
  size = NaN;
  left = NaN;
  right = NaN;
  baseline = NaN;
  /** How many so far have a font that does not say what they are. */
  unknown = 0;
  readonly #count: number;
  #index = -1;
  #object = -1;
  #isVertical = false;
  #cos = NaN;
  #sin = NaN;
  #view: DataView;

  constructor(
    private readonly pdfium: Pdfium,
    private readonly textPage: number,
  ) {
    this.#count = pdfium.api.FPDFText_CountChars(textPage);
    this.#view = pdfium.view;
  }

  /** Moves to the next that is not blank, if there is one. */
  next(): boolean {
    const { api } = this.pdfium;
    this.space = 'none';
    while (++this.#index < this.#count) {
      if (!this.#decode()) continue;
      const object = api.FPDFText_GetTextObject(this.textPage, this.#index);
      this.isNewObject = object !== this.#object;
      this.#object = object;
      if (this.isNewObject) this.#readStyle();
      this.#place();
      if (Number.isFinite(this.right + this.baseline)) return true;
    }
    return false;
  }

  /** False for a blank. */
  #decode(): boolean {
    const { api } = this.pdfium;
    const code = (this.code = api.FPDFText_GetUnicode(this.textPage, this.#index));
    this.text = code > 32 && code < 127 ? String.fromCharCode(code) : this.#rareText(code);
    if (this.text === ' ') {
      if (api.FPDFText_IsGenerated(this.textPage, this.#index) !== 1) this.space = 'drawn';
      else if (code === 32 && this.space === 'none') this.space = 'guessed';
      return false;
    }
    this.unknown += Number(api.FPDFText_HasUnicodeMapError(this.textPage, this.#index) === 1 || this.text === '\ufffd');
    return true;
  }

  #rareText(code: number): string {
    if (code === 32 || (code >= 9 && code <= 13)) return ' ';
    if (code === lineEndHyphen && this.pdfium.api.FPDFText_IsHyphen(this.textPage, this.#index) === 1) return '-';
    if (code < 160 || code === 0xfffe || code === 0xffff || code > 0x10ffff) return '\ufffd';
    const text = String.fromCodePoint(code);
    return blank.test(text) ? ' ' : text;
  }

  #place(): void {
    const { api, out } = this.pdfium;
    const view = this.#view;
    api.FPDFText_GetCharOrigin(this.textPage, this.#index, out + 16, out + 24);
    api.FPDFText_GetLooseCharBox(this.textPage, this.#index, out);
    const x = view.getFloat64(out + 16, true);
    const y = view.getFloat64(out + 24, true);
    const farX = view.getFloat32(out + (this.#cos > 0 ? 8 : 0), true);
    const farY = view.getFloat32(out + (this.#sin > 0 ? 4 : 12), true);
    this.left = x * this.#cos + y * this.#sin;
    this.baseline = x * this.#sin - y * this.#cos;
    const width = this.#isVertical ? this.size : Math.max(0, farX * this.#cos + farY * this.#sin - this.left);
    // The box of a slanted character is upright, and so too large.
    this.right = this.left + Math.min(width, this.size * (this.angle % 90 === 0 ? Infinity : 0.9));
  }

  #readStyle(): void {
    const { api, out } = this.pdfium;
    api.FPDFText_GetMatrix(this.textPage, this.#index, out);
    api.FPDFText_GetLooseCharBox(this.textPage, this.#index, out + 32);
    const fontSize = api.FPDFText_GetFontSize(this.textPage, this.#index);
    const view = (this.#view = this.pdfium.view);
    const a = view.getFloat32(out, true);
    const b = view.getFloat32(out + 4, true);
    const area = a * view.getFloat32(out + 12, true) - b * view.getFloat32(out + 8, true);
    const size = Math.abs((fontSize * area) / Math.sqrt(a * a + b * b));
    const angle = b === 0 && a * fontSize > 0 ? 0 : angleOf(a, b, fontSize);

    // A Type 3 font has a scale of its own, which only its characters' boxes show.
    const width = Math.abs(view.getFloat32(out + 40, true) - view.getFloat32(out + 32, true));
    const height = Math.abs(view.getFloat32(out + 36, true) - view.getFloat32(out + 44, true));
    const extent = Math.max(width, height);
    const advance = angle % 180 === 0 ? width : height;
    this.size = size > advance / 4 && size < extent * 12 ? size : extent * 1.3 || size || 1;
    this.#isVertical = angle === 0 && isWide(this.text) && runsDown(this.pdfium, this.textPage, this.#index, this.size);
    this.angle = this.#isVertical ? 270 : angle;
    this.#cos = Math.cos((this.angle * Math.PI) / 180);
    this.#sin = Math.sin((this.angle * Math.PI) / 180);
  }
}

function angleOf(a: number, b: number, fontSize: number): number {
  const exact = (Math.atan2(b, a) * 180) / Math.PI + (fontSize < 0 ? 180 : 0);
  // The text over a scan is as crooked as the scan.
  const square = Math.round(exact / 90) * 90;
  return (((Math.abs(exact - square) < 4 ? square : Math.round(exact)) + 360) % 360) | 0;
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
