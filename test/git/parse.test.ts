import fc from 'fast-check';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ScopeError } from '../../src/base/errors.ts';
import { parseGitArguments } from '../../src/tools/git/parse.ts';
import { flagGroups, flagsIn, gitTable, type GitCommand } from '../../src/tools/git/table.ts';
import { project } from '../support/sandbox.ts';
import { words } from './support.ts';

const commands = Object.entries<GitCommand>(gitTable);
const specsOf = (command: GitCommand) => flagsIn(`${command.flags} ${command.listing ?? ''}`);

test.each([
  ['log -n5', 'log --max-count=5'],
  ['log -5 --oneline', 'log --max-count=5 --oneline'],
  ['--no-pager log -n 5 -Sfoo', 'log --max-count=5 -Sfoo'],
  ['commit -am x', 'commit --all --message=x'],
  ['commit -m --amend', 'commit --message=--amend'],
  ['commit -ma', 'commit --message=a'],
  ['status -sb -uno', 'status --short --branch --untracked-files=no'],
  ['stash -u', 'stash push --include-untracked'],
  ['-c core.editor=true log --color=never --all --not --remotes', 'log --all --not --remotes --not'],
  ['stash save my work', 'stash push --message=my␣work'],
  ['branch --merged', 'branch --merged=HEAD'],
])('reads %s as git would', (typed, spelled) => {
  expect(parseGitArguments(words(typed)).argv()).toEqual(words(spelled));
});

test.each([
  'diff --output=x',
  '-c core.fsmonitor=x log',
  'gc',
  '--git-dir=x status',
  'fetch --upload-pack=x origin',
  'rebase --exec x main',
  'log --onel',
  'grep -nO x',
  'switch -evil',
  'reflog expire',
  'constructor',
])('refuses %s', (typed) => {
  expect(() => parseGitArguments(words(typed))).toThrow(/is not offered/);
});

test('a refusal names the nearest allowed form', () => {
  expect(() => parseGitArguments(['log', '--onel'])).toThrow('Did you mean "--oneline"?');
  expect(() => parseGitArguments(['stauts'])).toThrow('Did you mean "status"?');
  expect(() => parseGitArguments(['gc'])).toThrow(/^[^\n]*\n[^\n?]*$/);
  expect(() => parseGitArguments(['branch', '--', '-D'])).toThrow('takes no paths');
  expect(() => parseGitArguments(['log -5'])).toThrow('one item');
});

test('only the listing forms of branch and tag inspect', () => {
  const inspects = (line: string) => parseGitArguments(words(line)).onlyInspects;
  expect(
    ['branch', 'branch -avv', 'branch --list x*', 'tag -n1 v*', 'tag --contains HEAD'].filter(inspects),
  ).toHaveLength(5);
  expect(
    ['branch x', 'branch -v x', 'branch -rd origin/x', 'branch --unset-upstream', 'tag v1', 'tag -l -d v1'].filter(
      inspects,
    ),
  ).toEqual([]);
});

test('no spelling has two meanings in one command', () => {
  for (const [name, command] of commands) {
    const spellings = specsOf(command).flatMap((spec) => spec.spellings);
    expect(
      spellings.filter((each, index) => spellings.indexOf(each) !== index),
      name,
    ).toEqual([]);
  }
});

test('any argv is refused, or spelled so that it reads back the same with flags of the table only', () => {
  const argv = fc.constantFrom(...commands).chain(([name, command]) => {
    const flag = fc.constantFrom(
      '--',
      '-',
      '-3',
      '--output',
      '-c',
      ...specsOf(command).flatMap((spec) => spec.spellings),
    );
    const text = fc.string({ unit: fc.constantFrom(...'am-=n5 \n\0é'.split('')), maxLength: 4 });
    const word = fc.oneof(
      flag,
      flag,
      text,
      fc.tuple(flag, text).map((parts) => parts.join('')),
    );
    return fc.array(word, { maxLength: 5 }).map((rest) => [...name.split(' '), ...rest]);
  });
  let accepted = 0;
  fc.assert(
    fc.property(argv, (args) => {
      let parsed;
      try {
        parsed = parseGitArguments(args);
      } catch (error) {
        expect(error).toBeInstanceOf(ScopeError);
        return;
      }
      accepted++;
      const known = specsOf(parsed.command).map((spec) => spec.name);
      expect(parsed.flags.filter((flag) => !known.includes(flag.name))).toEqual([]);
      expect(parsed.operands.filter((operand) => /^-./s.test(operand))).toEqual([]);
      const again = [...parsed.argv(), ...parsed.operands, ...(parsed.paths ? ['--', ...parsed.paths] : [])];
      expect(parseGitArguments(again)).toEqual(parsed);
    }),
    { seed: 6, numRuns: 2000 },
  );
  expect(accepted).toBeGreaterThan(400);
});

test('docs/git.md lists the table (npm test -- -u writes it)', async () => {
  const page = path.join(project, 'docs/git.md');
  const endings = { none: '', required: '=', next: '[=]', attached: '[=]' };
  const spell = (flags: string) =>
    flagsIn(flags).map(({ spellings, value }) => `\`${spellings.join(' ')}${endings[value]}\``);
  const groups = Object.entries(flagGroups).map(
    ([name, flags]) => [name.replace(/[A-Z]/, (letter) => ` ${letter.toLowerCase()}`), flags] as const,
  );
  const show = (flags: string) => {
    const used = groups.filter(([, group]) => flags.includes(group));
    const own = used.reduce((rest, [, group]) => rest.replace(group, ''), flags);
    return [...spell(own), ...used.map(([name]) => `*${name}*`)].join(', ');
  };
  const rows = [
    '| Command | Effect | Operands | Flags |\n| --- | --- | --- | --- |',
    ...commands.map(
      ([name, { effect, flags, listing, operands = '' }]) =>
        `| \`${name}\` | ${effect} | ${operands} | ${show(flags)}${listing ? `. To list, which only inspects: ${show(listing)}` : ''} |`,
    ),
    '\n| Group | Flags |\n| --- | --- |',
    ...groups.map(([name, flags]) => `| *${name}* | ${spell(flags).join(', ')} |`),
  ];
  const text = fs.readFileSync(page, 'utf8').replace(/^\| Command \| Effect[^]*/m, () => `${rows.join('\n')}\n`);
  expect(text).toContain(rows[1]);
  await expect(text).toMatchFileSnapshot(page);
});
