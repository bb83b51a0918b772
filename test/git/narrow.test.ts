// A client that may not read `*.sec` gets what git gives, less those files.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect, type TestClient } from '../support/client.ts';
import { has } from '../support/needs.ts';
import { Sandbox, slashed } from '../support/sandbox.ts';
import { addUserConfig, commit, git, realGit, refused, words } from './support.ts';

const start = () => new Sandbox({ 'src/a': 'a\n', 'src/k.sec': 'k\n' }).commitAll('First');
const narrow = (sandbox: Sandbox) => connect(sandbox, { args: [sandbox.path('.'), '--deny', '*.sec'] });
const look = (client: TestClient, line: string) => client.ok('git', { args: words(line) });

/** Commits on a new branch `x`, and then on `main`. */
function diverge(sandbox: Sandbox, theirs: Record<string, string>, ours: Record<string, string>) {
  sandbox.git('switch', '-c', 'x');
  commit(sandbox, 'Theirs', theirs);
  sandbox.git('switch', 'main');
  commit(sandbox, 'Ours', ours);
}

test('the history of a folder neither lists nor counts changes to denied files', async () => {
  const sandbox = start();
  commit(sandbox, 'Keys', { 'keys/p.sec': '1' });
  diverge(sandbox, { 'src/k.sec': 'x\n' }, { 'src/a': 'm\n' });
  sandbox.git('merge', 'x');
  commit(sandbox, 'Hidden', { 'src/k.sec': 'h\n' });
  commit(sandbox, 'Last', { 'src/a': 'l\n' });
  const client = await narrow(sandbox);
  for (const line of [
    'log --oneline -- keys',
    'rev-list --count HEAD -- keys',
    'log --oneline -- src',
    'log --oneline -1 HEAD~2 -- src',
    'log --oneline -1 --skip=2 -- src',
    'log --oneline -1 --parents -- src',
    'log --oneline --full-history --merges --all -- .',
    'log -g --format=%s -- src',
    'shortlog HEAD -- src',
  ]) {
    const { data, text } = await look(client, line);
    expect(data.stdout, line).toBe(realGit(sandbox, [...words(line), ':!*.sec']).stdout);
    expect(text, line).toContain('left out');
  }
  expect((await look(client, 'log --follow --format=%s src')).data.stdout).toBe('Last\nOurs\nFirst\n');
  expect((await look(client, 'log -- src/a')).text).not.toContain('left out');

  if (!has("git's shell")) return;
  await git(client, 'bisect start HEAD -- src');
  expect(sandbox.git('bisect', 'good', 'HEAD~4')).toMatch(/ 0 revisions left.*\n.* Ours\n/);
  expect((await look(client, 'bisect log')).text).not.toContain('.sec');
});

test('log --cc of a folder judges the side of a merge that it prints', async () => {
  const sandbox = start();
  diverge(sandbox, { 'src/a': 'x\n' }, { 'src/k.sec': 'SECRET\n' });
  sandbox.git('switch', '-c', 'y');
  commit(sandbox, 'Dropped', { 'src/b': 'b\n' });
  sandbox.git('switch', 'main');
  sandbox.git('merge', '-s', 'ours', 'y');
  const { text } = await look(await narrow(sandbox), 'log --cc -1 -- src');
  expect(text).toContain('First');
  expect(text).not.toMatch(/SECRET|k\.sec/);
});

test('--source names refs, and --simplify-by-decoration and diff-tree keep their form', async () => {
  const sandbox = start();
  sandbox.git('tag', '-am', 'One', 'v1');
  diverge(sandbox, { 'src/a': 'x\n' }, { 'src/a': 'm\n', 'src/k.sec': 'm\n', 'keys/p.sec': '1' });
  commit(sandbox, 'Last', { 'src/b': 'b\n' });
  const client = await narrow(sandbox);
  for (const line of ['--all --name-only', '--branches --tags -- src', 'main...x', 'v1..', '-- src/a']) {
    const args = words(`log --source --format=%h%S ${line}`);
    const expected = realGit(sandbox, args).stdout.replace(/.*\.sec\n/g, '');
    expect((await client.ok('git', { args })).data.stdout, line).toBe(expected);
  }
  const decorated = await look(client, 'log --simplify-by-decoration --format=%s --name-only');
  expect(decorated.data.stdout).toBe('Last\nFirst\n');
  expect(decorated.text).toContain('use diff A B');
  expect((await look(client, 'diff-tree --name-only v1 HEAD')).data.stdout).toBe('src\n');
});

test('rebase --continue says that a hidden change stops it', async () => {
  const sandbox = start();
  diverge(sandbox, { 'src/a': 'x\n' }, { 'src/a': 'm\n' });
  realGit(sandbox, ['rebase', 'x']);
  sandbox.write({ 'src/a': 'resolved\n', 'src/k.sec': 'person\n' });
  sandbox.git('add', 'src/a');
  const { text } = await (await narrow(sandbox)).ok('execute_git', { args: words('rebase --continue') });
  expect(text).toContain('the user must put away an unstaged change');
  expect(text).not.toContain('.sec');
});

test('reset --merge and the strategy ours run where they change no denied file', async () => {
  const sandbox = start();
  diverge(sandbox, { 'src/x.sec': 'x\n' }, { 'src/a': 'm\n' });
  sandbox.write({ 'src/a': 'staged\n', 'src/k.sec': 'person\n' });
  sandbox.git('add', 'src/a');
  const client = await narrow(sandbox);
  await git(client, 'reset --merge');
  await refused(client, 'permission_denied', 'merge -s ort -s ours x');
  await git(client, 'cherry-pick --strategy=ours --keep-redundant-commits x');
  await git(client, 'merge -s ours x');
  expect(sandbox.git('status', '-s')).toBe(' M src/k.sec\n');
  expect(sandbox.git('diff', 'HEAD~2', 'HEAD')).toBe('');
  sandbox.git('add', 'src/k.sec');
  await refused(client, 'permission_denied', 'reset --merge');
});

test('remote set-head needs execute on the top folder', async () => {
  const sandbox = start();
  sandbox.git('remote', 'add', 'o', '.');
  sandbox.git('fetch', 'o');
  const file = sandbox.permissions({ narrow: { read: ['.'], write: ['src'], execute: ['src'] } });
  const client = await connect(sandbox, { args: ['--permissions', file, '--client', 'narrow'] });
  await refused(client, 'permission_denied', 'remote set-head o main', 'src');
  await git(await connect(sandbox), 'remote set-head o main', 'src');
});

async function expectGits(sandbox: Sandbox, client: TestClient, lines: string[], ...more: string[]) {
  for (const line of lines)
    expect((await look(client, line)).data.stdout, line).toBe(realGit(sandbox, [...words(line), ...more]).stdout);
}

test('shortlog counts every commit, and sets of refs work with a path', async () => {
  const sandbox = start();
  const input = Array.from(
    { length: 520 },
    (_, n) =>
      `commit refs/heads/x\ncommitter A${n % 3} <a@b> ${n + 1} +0000\ndata 1\nx\nM 644 inline src/b\ndata <<X\n${n}\nX\n`,
  ).join('');
  execFileSync('git', ['fast-import', '--quiet'], { cwd: sandbox.path('.'), env: sandbox.env, input });
  for (const client of [await connect(sandbox), await narrow(sandbox)])
    await expectGits(sandbox, client, [
      'shortlog -sn x',
      'shortlog -sn --all',
      'shortlog -sn --branches -- src',
      'shortlog -s --remotes -- src',
      'rev-list --count --remotes -- src',
      'log --remotes -- src',
      'log -1 --format=%S --all main -- src',
    ]);
});

test('a folder is shown though an unreadable file once had its name', async () => {
  const sandbox = new Sandbox({ 'docs/guide': 'SECRET\n', 'docs/r.md': 'r\n' }).commitAll('First');
  sandbox.git('rm', 'docs/guide');
  commit(sandbox, 'Folder', { 'docs/guide/i.md': 'x\n', 'docs/guide/h': 'SECRET\n' });
  commit(sandbox, 'Later', { 'docs/guide/i.md': 'y\n' });
  const file = sandbox.permissions({ narrow: { read: ['**/*.md'] } });
  const client = await connect(sandbox, { args: ['--permissions', file, '--client', 'narrow'] });
  await expectGits(sandbox, client, ['log -p', 'diff HEAD~2 HEAD', 'show HEAD~1', 'grep . HEAD HEAD~2'], '--', '*.md');
  expect((await look(client, 'log --format=%s -- docs/guide')).data.stdout).toBe('Later\nFolder\n');
});

test('more denied files than a command line holds are left out', async () => {
  const sandbox = start();
  const blob = sandbox.git('rev-parse', 'HEAD:src/k.sec').trim();
  const folder = `src/${`${'f'.repeat(200)}/`.repeat(3)}`;
  const names = Array.from({ length: 4000 }, (_, n) => `${folder}${n}.${n % 1000 ? 'sec' : 'c'}`);
  const input = names.map((name) => `100644 ${blob}\t${name}\n`).join('');
  execFileSync('git', ['update-index', '--index-info'], { cwd: sandbox.path('.'), env: sandbox.env, input });
  sandbox.git('commit', '-qm', 'Many');
  sandbox.git('rm', '--cached', 'src/k.sec');
  sandbox.git('commit', '-qm', 'Hidden');
  const client = await narrow(sandbox);
  const lines = ['log --oneline', 'log -1 --raw', 'rev-list --count HEAD', 'diff --raw HEAD~2 HEAD', 'grep k HEAD~1'];
  await expectGits(
    sandbox,
    client,
    lines.map((line) => `${line} -- src`),
    ':!*.sec',
  );
});

test('commit --only leaves a staged denied file, and a command that it stops says so', async () => {
  const sandbox = start();
  diverge(sandbox, { n: 'n\n' }, { 'src/a': 'm\n' });
  sandbox.write({ 'src/k.sec': 'person\n' });
  sandbox.git('add', '.');
  const client = await narrow(sandbox);
  for (const line of ['--amend --only -m New', '--allow-empty --only -m Empty', '--fixup=reword:HEAD'])
    await git(client, `commit ${line}`);
  expect(sandbox.git('status', '-s')).toBe('M  src/k.sec\n');
  await refused(client, 'permission_denied', 'commit --amend -m All');
  for (const line of ['merge x', 'cherry-pick x', 'revert HEAD~2', 'rebase x']) {
    const { text } = await client.ok('execute_git', { args: words(line) });
    expect(text, line).toContain('the user must put away');
    expect(text, line).not.toContain('.sec');
  }
});

test('the history of a path that no rule is near takes one git process', async () => {
  const sandbox = start();
  const trace = sandbox.path('../trace');
  addUserConfig(sandbox, `[trace2]\nnormalTarget = ${slashed(trace)}`);
  const client = await connect(sandbox, { args: [sandbox.path('.'), '--deny', './keys/*.sec'] });
  const lines = ['log -10 -- src/a', 'log -- src', 'log --graph -- src'];
  for (const line of lines) await look(client, line);
  expect(fs.readFileSync(trace, 'utf8').match(/cmd_name (log|rev-list)/g)).toHaveLength(lines.length);
});

test('a merge that only a denied file selects is not named as a parent', async () => {
  const sandbox = start();
  diverge(sandbox, { n: 'n\n' }, { 'src/a': 'm\n' });
  sandbox.git('merge', '--no-commit', 'x');
  commit(sandbox, 'Merge', { 'src/new.sec': 'n\n' });
  commit(sandbox, 'Last', { 'src/a': 'l\n' });
  await expectGits(sandbox, await narrow(sandbox), ['log -1 --oneline --no-merges --parents -- src'], ':!*.sec');
});
