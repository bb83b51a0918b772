import fs from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { secret, shell } from './support.ts';

beforeEach(() => needs('bubblewrap'));

function git(sandbox: Sandbox, ...commands: string[]) {
  return commands.map((command) => sandbox.git(...command.split(' '))).join('');
}

async function expectSameAnswers(sandbox: Sandbox, ...commands: string[]) {
  const { data } = await (await shell(sandbox)).sh(commands.map((command) => `git ${command}`).join('; '));
  expect([data.stdout, data.stderr]).toEqual([git(sandbox, ...commands), '']);
}

test("a program's git has the user's ignore rules, attributes and settings", async () => {
  const sandbox = new Sandbox({ a: '' }).commitAll();
  sandbox.write({ notes: '', junk: '' });
  fs.mkdirSync(path.join(sandbox.home, '.config/git'), { recursive: true });
  fs.writeFileSync(path.join(sandbox.home, '.config/git/attributes'), 'a -diff');
  fs.writeFileSync(path.join(sandbox.home, 'rules'), 'notes');
  git(sandbox, 'config --global core.excludesFile ~/rules', 'config --global core.autocrlf input');
  await expectSameAnswers(sandbox, 'clean -nd', 'check-attr diff a', 'config core.autocrlf');
});

test('those rules name nothing in a denied folder', async () => {
  const sandbox = new Sandbox({ a: '' }).commitAll();
  const rules = 'private/MARK.csv\n/private/deep/MARK*\nopen/notes\n';
  sandbox.write({ 'private/MARK.csv': '', 'open/notes': '', '.git/info/exclude': rules, '../home/rules': rules });
  git(sandbox, 'config --global core.excludesFile ~/rules');
  const line = 'cat .git/info/exclude "$(git config core.excludesFile)"';
  expect((await (await shell(sandbox, ['--deny', 'private'])).sh(line)).data.stdout).toBe('open/notes\n'.repeat(2));
  expect((await (await shell(sandbox)).sh(line)).data.stdout).toBe(rules.repeat(2));
});

test('nor do patterns at any depth, the sparse checkout or other files of info', async () => {
  const sandbox = new Sandbox({ 'src/a': '' }).commitAll();
  git(sandbox, 'sparse-checkout set src private/MARK');
  const rules = '**/private/MARK.txt\nsrc/MARK.csv\nMARK.csv\nsrc/seen.csv\nprivate/*\nsrc/notes\n';
  sandbox.write({ 'private/MARK.txt': '', 'src/seen.csv': '', 'src/notes': '' });
  sandbox.write({ '.git/info/exclude': rules, '.git/info/other': 'MARK' });
  const { sh } = await shell(sandbox, ['--deny', 'private', '--deny', '*.csv']);
  const { data } = await sh('grep -r MARK .git/info; git status -s; git clean -fd');
  expect([data.stdout, data.stderr]).toEqual(['', '']);
});

test('it gets no repository if such a pattern may match a visible file too', async () => {
  const sandbox = new Sandbox({ a: '' }).commitAll();
  sandbox.write({ 'private/MARK': '', 'open/private/MARK': '', '.git/info/exclude': '**/private/MARK' });
  const { sh } = await shell(sandbox, ['--deny', sandbox.path('private')]);
  expect((await sh('git clean -fd; cat .git/info/exclude')).text).toMatch(/^(?![^]*\*\*)[^]*execute_git/);
  expect(sandbox.exists('open/private/MARK')).toBe(true);
});

test('it spares nested repositories and work trees, from outside and from inside', async () => {
  const sandbox = new Sandbox({ a: '' }).commitAll();
  sandbox.write({ 'module/a': '', 'nested/only': '', junk: '' });
  git(sandbox, 'init nested', 'init module', '-C module add a', '-C module commit -m a', 'add module');
  git(sandbox, 'commit -m module', 'worktree add linked');
  await expectSameAnswers(sandbox, 'clean -nd', 'status -s');
  const { text } = await (await shell(sandbox)).sh('for d in nested linked module; do git -C $d clean -fdx; done');
  expect(text).toContain('execute_git');
  expect(['nested/only', 'linked/a', 'module/a'].filter((name) => !sandbox.exists(name))).toEqual([]);
});

test.each<[string, (sandbox: Sandbox) => unknown]>([
  ['a hidden .gitignore', (sandbox) => sandbox.write({ 'd/.gitignore': '*' })],
  ['a hidden file of rules', (sandbox) => git(sandbox, 'config core.excludesFile rules')],
  ['a linked .git', (sandbox) => [git(sandbox, 'init other'), sandbox.write({ 'd/.git': { link: '../other/.git' } })]],
  [
    'a hidden name in a shared index',
    (sandbox) => git(sandbox, 'add rules', 'update-index --split-index', 'rm --cached rules'),
  ],
])('it gets no repository with %s', async (_, prepare) => {
  const sandbox = new Sandbox({ a: '' }).commitAll();
  sandbox.write({ 'd/only': '', rules: `only\n${secret}` });
  git(sandbox, 'config splitIndex.maxPercentChange 100');
  prepare(sandbox);
  const { sh } = await shell(sandbox, ['--deny', 'rules', '--deny', 'd/.gitignore']);
  expect((await sh('git clean -fd; grep -r MARKER .git')).text).toMatch(/^(?![^]*MARKER)[^]*execute_git/);
  expect(sandbox.exists('d/only')).toBe(true);
});

test.each(['merge', 'rebase', 'rebase --apply', 'cherry-pick'])('it sees a split index and a %s', async (command) => {
  const sandbox = new Sandbox({ a: '' }).commitAll();
  git(sandbox, 'switch -c side');
  sandbox.write({ a: 'side' });
  git(sandbox, 'commit -am side', 'switch -');
  sandbox.write({ a: 'main' });
  git(sandbox, 'commit -am main', 'update-index --split-index');
  expect(() => git(sandbox, `${command} side`)).toThrow();
  await expectSameAnswers(sandbox, 'status');
});
