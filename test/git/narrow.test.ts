// A client that may not read `*.sec` gets what git gives, less those files.
import { expect, test } from 'vitest';
import { connect, type TestClient } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { commit, git, realGit, refused, words } from './support.ts';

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
