import { partsOf } from '../../../content/outline/definition.ts';

const unspaced = '\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{scx=Hangul}\\p{scx=Thai}';
/** A run of a script without spaces, or one part of a camelCase or snake_case name. */
const anyWord = new RegExp(
  `((?:(?=[\\p{L}\\p{M}])[${unspaced}])+)|\\p{Lu}{2,}(?!\\p{Ll})\\d*|\\p{Lu}?(?:(?![${unspaced}])[\\p{Ll}\\p{Lo}\\p{M}\\d])+|\\p{Lu}`,
  'gu',
);
/** The same for ASCII, several times faster. */
const asciiWord = /[A-Z]{2,}(?![a-z])\d*|[A-Z]?[a-z\d]+|[A-Z]/g;

const stopWords = new Set(
  `a an and are as at be but by can do does for from has have how i if in into is it its no not of on or so than that the
   their then there these this to was we were what when where whether which why will with you`.split(/\s+/),
);

/**
 * The words of a text, in lower case and cut to their stems. Korean, Japanese and Chinese give overlapping pairs of
 * characters, which needs no dictionary and lets a noun match whatever particle follows it.
 */
export function wordsOf(text: string): string[] {
  if (/^[\0-\x7f]*$/.test(text)) return (text.match(asciiWord) ?? []).map(stemOf);
  return Array.from(text.normalize('NFC').matchAll(anyWord)).flatMap(([word, run]) => {
    if (run === undefined) return [stemOf(word)];
    const chars = Array.from(run);
    return chars.length === 1 ? chars : chars.slice(1).map((char, at) => chars[at] + char);
  });
}

/** Always a start of the word, so that the index can look for it. */
function stemOf(word: string): string {
  const lower = word.toLowerCase();
  if (lower.length <= 3 || stopWords.has(lower)) return lower;
  return lower.replace(/(?<=.{4})(?:ing|ie[sd]|e[sd]?|y)$|(?<=.{2}[^s])s$/, '');
}

export function isStopWord(word: string): boolean {
  return stopWords.has(word);
}

/** The parts of an identifier, which may be qualified, as `Client.callTool` and `fs::read()` are. Nothing for other text. */
export function symbolIn(query: string): string[] | undefined {
  const name = query.replace(/^\(\*?(\w+)\)|\(\)$/g, '$1');
  return /^[A-Za-z_$][\w$]*(?:(?:[.#\\]|::|->)[A-Za-z_$][\w$]*)*$/.test(name) ? partsOf(name) : undefined;
}

/** How a word may be written. The index folds ASCII only. */
export function spellingsOf(word: string): string[] {
  if (/^\w*$/.test(word)) return [word];
  const cases = [word, word.replace(/^./u, (first) => first.toUpperCase()), word.toUpperCase()];
  return [...new Set(cases.flatMap((each) => [each, each.normalize('NFD')]))];
}

const keywords = new Set(
  `abstract async await auto bool boolean break case catch char class const continue def default defer define do double elif
   else endif enum export extends extern false final finally float fn for from func function goto if ifdef impl implements
   import in include inline int interface let long mut namespace new nil None NULL null package private protected pub public
   range return self short signed sizeof static string struct switch this throw true try type typedef union unsigned use var
   void volatile where while`.split(/\s+/),
);

/** Whether common languages reserve a word. In others it may still be a name. */
export function isKeyword(word: string): boolean {
  return keywords.has(word);
}
