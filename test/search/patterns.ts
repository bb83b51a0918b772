import { rgPath } from '@vscode/ripgrep';
import fc from 'fast-check';
import { spawnSync } from 'node:child_process';

/** Few words, so that random patterns meet random text; each is there for a way in which engines or folds differ. */
const words = `alpha Alpha ALPHA beta_gamma betaGamma kiosk KIOSK \u212Aio\u017Fk mask2 1024 ab x
  straße STRAẞE привет ПРИВЕТ café 検索する 검색을 😀 ٣`.split(/\s+/);
const separators = [' ', ' ', '', '_', '.', '(', ')', '\t', '-', '\u00a0', '\r', '[', '$', '\\'];

const word = fc.constantFrom(...words);
export const line = fc
  .array(fc.tuple(word, fc.constantFrom(...separators)), { maxLength: 4 })
  .chain((parts) => fc.constantFrom(parts.flat().join(''), parts.flat().slice(0, -1).join('')));

const fragment = fc.tuple(word, fc.nat(2), fc.nat(2)).map(([text, from, cut]) => {
  const chars = Array.from(text);
  return chars.slice(from, chars.length - cut).join('') || text;
});
const classes = [
  '.',
  '\\w',
  '\\W',
  '\\s',
  '\\S',
  '\\d',
  '[a-k]',
  '[^a]',
  '[A-Z_]',
  '[^\\n]',
  '[\\w-]',
  '[^\\s.]',
  '[é]',
  '\\pL',
];
const oddities = ['[[:upper:]]', '[a-z&&[^k]]', '\\x61', '\\u{212A}', '\\.', '\\(', '\\t', '(?x: a l )', '(?-u:\\w)'];

const { regex } = fc.letrec<{ regex: string; atom: string; item: string }>((tie) => ({
  atom: fc.oneof(
    { maxDepth: 2 },
    { weight: 5, arbitrary: fragment },
    { weight: 2, arbitrary: fc.constantFrom(...classes, ...classes, ...oddities) },
    {
      weight: 2,
      arbitrary: fc
        .tuple(fc.constantFrom('', '?:', '?i:', '?-i:'), tie('regex'))
        .map(([flags, inner]) => `(${flags}${inner})`),
    },
  ),
  item: fc.oneof(
    {
      weight: 5,
      arbitrary: fc
        .tuple(tie('atom'), fc.constantFrom('', '', '', '', '?', '*', '+', '*?', '{0}', '{1,2}', '{0,}'))
        .map((parts) => parts.join('')),
    },
    { weight: 1, arbitrary: fc.constantFrom('^', '$', '\\b', '\\B', '\\<', '\\>', '(?i)', '(?-i)') },
  ),
  regex: fc
    .array(fc.array(tie('item'), { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 2 })
    .map((options) => options.map((items) => items.join('')).join('|')),
}));

/** Syntax thrown together at random, and mostly invalid. */
export const noise = fc
  .array(fc.oneof(fragment, fc.constantFrom(...Array.from('()[]{}|*+?^$\\-,.:&~12bwp<'), '(?', '[^', '{2}')), {
    minLength: 1,
    maxLength: 7,
  })
  .map((parts) => parts.join(''));

export interface Query {
  query: string;
  mode: 'literal' | 'regex';
  ignore_case: boolean;
  whole_word: boolean;
}

export function queries(regexes = regex): fc.Arbitrary<Query> {
  const literals = fc.oneof(
    fragment,
    line.filter((text) => text !== '' && !text.includes('\r')),
  );
  const sometimes = fc.constantFrom(false, false, true);
  const of = (mode: Query['mode'], query: fc.Arbitrary<string>) =>
    fc.record(
      { query, mode: fc.constant(mode), ignore_case: sometimes, whole_word: sometimes },
      { noNullPrototype: true },
    );
  return fc.oneof({ weight: 3, arbitrary: of('regex', regexes) }, { weight: 1, arbitrary: of('literal', literals) });
}

/** The matching lines as `file:line`, by plain ripgrep with its own walk; nothing for a pattern that it refuses. */
export function plainRipgrep(folder: string, { query, mode, ignore_case, whole_word }: Query) {
  const flags = [mode === 'literal' && '-F', ignore_case && '-i', whole_word && '-w'].filter((flag) => flag !== false);
  const args = [
    '--no-config',
    '--hidden',
    '--crlf',
    '-n',
    '--max-columns=1',
    '--path-separator=/',
    ...flags,
    '-e',
    query,
    '.',
  ];
  const { status, stdout } = spawnSync(rgPath, args, { cwd: folder, encoding: 'utf8', maxBuffer: 2 ** 28 });
  if (status === 2) return undefined;
  return Array.from(stdout.matchAll(/^\.\/([^:\n]+):(\d+):/gm), ([, file, number]) => ({
    file: file!,
    line: Number(number),
  })).sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
}
