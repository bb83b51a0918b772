import { invalidRequest } from '../../../base/errors.ts';
import { lazy } from '../../../base/lazy.ts';
import type { Codec } from '../../../content/codec.ts';
import type { Literal } from '../../../content/odd-cases.ts';
import { isPlainLiteral, requiredLiterals, strongest, type Clause } from '../regex/literals.ts';
import { literalNode, parseRegex } from '../regex/syntax.ts';
import { toAsciiRegex, toByteRegex } from '../regex/translate.ts';
import { lookAlikesOf } from './look-alikes.ts';

export interface PatternOptions {
  regex: boolean;
  ignoreCase: boolean;
  wholeWord: boolean;
  /** Classes such as `\w` hold ASCII alone, which ripgrep compiles and runs faster. */
  ascii?: boolean;
}

/** A literal or regex query, with each shortcut that is sure to agree with ripgrep. */
export interface Pattern {
  ripgrepArgs: string[];
  /** Whether text in another encoding than UTF-8 could hold a match that is missed. */
  isBeyondAscii: boolean;
  /** What the index narrows by. */
  required: readonly Clause[];
  /** Finds the lines that could match, in a byte string that does or does not hold an odd case. */
  finder?: (odd: boolean) => RegExp;
  /** Each of these finds something too in a line that matches. */
  checks?: (odd: boolean) => RegExp[];
  /** Bytes that each such line holds. */
  needle?: Buffer;
  /** Whether any of those ignores case. */
  folds: boolean;
  /** Whether each line that `finder` finds is a match. */
  plain: boolean;
  /** Decides a line of ASCII. With it the pattern is also known to be valid. */
  asciiLine?: RegExp;
  /** If the index and ripgrep cannot rule files out by the pattern itself: one that each matching file has on some line. */
  filter?: Pattern;
  multiline?: {
    /** Whether it names a CR. For any other pattern, each line ends in a line feed alone. */
    mindsCr: boolean;
    /** Whether it can tell the ends of a file, or match any byte. */
    mindsEnds: boolean;
  };
}

const mostChecks = 3;

export function spansLines(query: string): boolean {
  return /[\r\n]/.test(query);
}

function escaped(text: string): string {
  return text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&');
}

/** A literal that also matches what looks the same, since nobody can tell which form a file has. */
export function compileTyped(query: string, options: PatternOptions): Pattern {
  const parts = lookAlikesOf(query);
  if (!parts) return compilePattern(query, options);
  const regex = parts.map((spellings) => `(?:${spellings.map(escaped).join('|')})`).join('');
  const pattern = { ...compilePattern(regex, { ...options, regex: true }), isBeyondAscii: /\P{ASCII}/u.test(query) };
  const { ignoreCase: fold, wholeWord } = options;
  if (wholeWord || !parts.flat().every((text) => isPlainLiteral(literalNode(text, fold)))) return pattern;
  // As a regex, each line with a suspect would go to ripgrep.
  const clauses = parts.map((spellings) => spellings.map((text) => ({ text, fold })));
  const finders = [false, true].map((odd) =>
    lazy(() => new RegExp(clauses.map((clause) => `(?:${toByteRegex(clause, odd).source})`).join(''), 'g')),
  );
  return { ...pattern, finder: (odd) => finders[Number(odd)]!(), checks: undefined, folds: fold, plain: true };
}

export function compilePattern(query: string, { regex, ignoreCase, wholeWord, ascii }: PatternOptions): Pattern {
  if (spansLines(query))
    throw invalidRequest('The query has a line break, but a match lies within one line. Set `multiline`.');
  const node = regex ? parseRegex(query, ignoreCase) : literalNode(query, ignoreCase);
  const required = node ? requiredLiterals(node) : [];
  const clause = strongest(required);
  const finders = clause && [false, true].map((odd) => lazy(() => toByteRegex(clause, odd)));
  const others = required.filter((each) => each !== clause).slice(0, mostChecks);
  const checks = [false, true].map((odd) => lazy(() => others.map((each) => toByteRegex(each, odd))));
  const plain = node !== undefined && !wholeWord && isPlainLiteral(node);
  const source = node && !plain ? toAsciiRegex(node) : undefined;
  // An argument cannot hold a NUL.
  const expression = (regex ? query : escaped(query)).replaceAll('\0', '\\x00');
  return {
    ripgrepArgs: [
      ...(ascii ? ['--no-unicode'] : []),
      ...(ignoreCase ? ['--ignore-case'] : []),
      ...(wholeWord ? ['--word-regexp'] : []),
      '-e',
      expression,
    ],
    isBeyondAscii: /\P{ASCII}/u.test(query),
    required,
    finder: finders && ((odd) => finders[Number(odd)]!()),
    checks: (odd) => checks[Number(odd)]!(),
    needle: clause?.length === 1 && !clause[0]!.fold ? Buffer.from(clause[0]!.text) : undefined,
    folds: required.flat().some(({ fold }) => fold),
    plain,
    asciiLine: source === undefined ? undefined : new RegExp(wholeWord ? `(?<!\\w)${source}(?!\\w)` : source),
  };
}

/** A pattern whose matches may span lines. */
export function compileMultiline(query: string, options: PatternOptions): Pattern {
  const source = (options.regex ? query : escaped(query)).replace(/\r\n?|\n/g, '\\n');
  const { ripgrepArgs, isBeyondAscii } = compilePattern(source, { ...options, regex: true });
  // The ends of a file are ends of lines too. Without its literals, such a pattern would cost a process for every file.
  const loosened = source.replace(/\\./gs, (escape) => ({ '\\A': '^', '\\z': '$' })[escape] ?? escape);
  const { required } = compilePattern(loosened, { ...options, regex: true });
  return {
    ripgrepArgs: ['--multiline', ...ripgrepArgs],
    isBeyondAscii,
    required,
    folds: false,
    plain: false,
    filter: filterOf(strongest(required)),
    multiline: { mindsCr: /\\r|\\x0d/i.test(source), mindsEnds: /\\[Az]|\(\?\w*-\w*[mu]/.test(source) },
  };
}

/** For files in another encoding, in which ripgrep and the index can find only ASCII, and in a wide one nothing. */
export function forEncoding(pattern: Pattern, { newline }: Codec): Pattern {
  const longestAscii = ({ text, fold }: Literal): Literal => ({
    text: text.split(/[^ -[\]-}]+/).reduce((a, b) => (b.length > a.length ? b : a)),
    fold,
  });
  const clause = newline.length === 1 ? strongest(pattern.required.map((each) => each.map(longestAscii))) : undefined;
  return { ...pattern, isBeyondAscii: false, filter: filterOf(clause) };
}

function filterOf(clause: Clause | undefined): Pattern {
  const source = clause?.every(({ text }) => text !== '') ? clause.map(({ text }) => escaped(text)).join('|') : '^';
  return compilePattern(source, {
    regex: true,
    ignoreCase: clause?.some(({ fold }) => fold) ?? false,
    wholeWord: false,
  });
}
