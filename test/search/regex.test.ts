import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compilePattern } from '../../src/tools/search/exact/pattern.ts';
import { toByteRegex } from '../../src/tools/search/regex/translate.ts';
import { onWindows } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { line, noise, plainRipgrep, queries } from './patterns.ts';

/** Each run starts ripgrep, which is slow on Windows. */
const runs = Number(process.env.FUZZ_RUNS ?? (onWindows ? 100 : 200));

test.each([
  ['foo.*bar', [['foo'], ['bar']]],
  ['colou?r', [['colo'], ['r']]],
  ['(get|set)Name\\(', [['get', 'set'], ['Name(']]],
  ['class Foo|def Foo|x*', []],
  ['^a\\s+Foo|bb\\sFoo', [['Foo'], ['Foo']]],
  ['\\bfoo\\b(bar)?', [['foo']]],
  ['\\bid\\b|define id;', [['id'], ['id', 'define id;']]],
  ['id|(?i:idle)', [['id', 'idle']]],
  ['[fb]oo{2}', [['o'], ['o']]],
  ['(?i)café', [['caf']]],
  ['(?x) a b', []],
])('%s requires %j', (regex, expected) => {
  const { required } = compilePattern(regex, { regex: true, ignoreCase: false, wholeWord: false });
  expect(required.map((clause) => clause.map(({ text }) => text))).toEqual(expected);
});

test.each([
  ['well-formed', queries(), 0.25],
  ['random', queries(noise), 0.1],
])('no shortcut disagrees with ripgrep on %s patterns', (_, arbitrary, leastShare) => {
  const lines = fc.sample(line, { seed: 5, numRuns: 1200 });
  const sandbox = new Sandbox({ 'lines.txt': `${lines.join('\n')}\n` });
  const bytes = lines.map((text) => Buffer.from(text).toString('latin1'));
  let telling = 0;
  const agrees = fc.property(arbitrary, (query) => {
    const options = { regex: query.mode === 'regex', ignoreCase: query.ignore_case, wholeWord: query.whole_word };
    const { required, asciiLine, plain, finder } = compilePattern(query.query, options);
    const found = plainRipgrep(sandbox.root, query);
    if (!found) {
      expect(plain || asciiLine !== undefined, 'an invalid pattern was taken for valid').toBe(false);
      return;
    }

    const matching = new Set(found.map((match) => match.line - 1));
    const clauses = required.map((clause) => toByteRegex(clause, true));
    const wrong = lines.filter((text, at) => {
      const matches = matching.has(at);
      if (matches && clauses.some((clause) => bytes[at]!.search(clause) === -1)) return true;
      if (plain) return matches !== (bytes[at]!.search(finder!(true)) !== -1);
      return finder && asciiLine && !/[^\t -~]/.test(text) && matches !== asciiLine.test(text);
    });
    expect(wrong).toEqual([]);
    if (matching.size > 0 && required.length > 0) telling++;
  });
  fc.assert(agrees, { seed: 20, numRuns: runs });
  expect(telling).toBeGreaterThan(runs * leastShare);
});
