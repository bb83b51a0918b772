/** Text in a font such as Symbol or Wingdings, as the characters that it shows. There, "m" is μ. */
export type SymbolDecoder = (text: string, font: string | undefined) => string;

export const isSymbolFont = (font = ''): boolean => /^(Symbol|Webdings|Wingdings( [23])?)$/i.test(font);

export async function loadSymbols(): Promise<SymbolDecoder> {
  const { codePoint } = await import('dingbat-to-unicode');
  return (text, font) =>
    isSymbolFont(font)
      ? text.replace(/[!-\xff\uf020-\uf0ff]/g, (each) => codePoint(font!, each.charCodeAt(0) & 0xff)?.string ?? each)
      : text;
}
