import fs from 'node:fs';
import { expect, test } from 'vitest';
import { gitTable } from '../../src/tools/git/table.ts';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { addUserConfig, commit, lines, padding, realGit, refused, words } from './support.ts';

function busyRepository() {
  const sandbox = new Sandbox({
    'a.txt': lines('a'),
    'src/old.js': lines('old'),
    'src/naïve "x".txt': 'x\r\n',
    'same.txt': 's\n',
    '.gitignore': '*.log\nbuild/\n',
  }).commitAll();
  sandbox.git('tag', '-am', 'First', 'v1');
  sandbox.git('switch', '-c', 'side');
  commit(sandbox, 'Side', { 'side.txt': 'side\n', 'logo.bin': Buffer.of(0, 1, 2) });
  sandbox.git('switch', 'main');
  sandbox.git('mv', 'src/old.js', 'src/new.js');
  sandbox.commitAll('Rename');
  commit(sandbox, 'Edit', { 'src/new.js': `${lines('old')}needle\n` });
  sandbox.git('merge', 'side', '-m', 'Merge');
  sandbox.git('remote', 'add', 'origin', 'https://example.invalid/r.git');
  sandbox.write({ 'a.txt': 'stashed\n' });
  sandbox.git('stash');
  sandbox.git('mv', 'side.txt', 'moved.txt');
  sandbox.write({
    'a.txt': `${lines('a')}more\n`,
    'src/naïve "x".txt': 'y\n',
    'new/deep/u.txt': 'u',
    'src/u.js': 'u',
    'x.log': '',
    'build/o': '',
    'empty/': '',
  });
  // Touched, but not changed.
  fs.utimesSync(sandbox.path('same.txt'), 1e9, 1e9);
  fs.utimesSync(sandbox.path('logo.bin'), 1e9, 1e9);
  return sandbox;
}

const atTop =
  `status|status -sb|status --porcelain=v2 -uall|status -uno|status --ignored -s|status -z|status src|status -s new/deep
diff|diff --stat|diff --name-only|diff --name-status HEAD|diff --cached|diff HEAD~2 -- src|diff v1..main --stat|diff side...main
diff v1 HEAD -M --summary|diff --quiet same.txt|diff --exit-code a.txt|diff -w -U1 HEAD a.txt|diff HEAD~1^!|diff --merge-base side
log|log -n2|log -2 --oneline|log --oneline --graph --all|log -p|log --stat v1..main|log --format=%h␣%s -- src|log -Sneedle --oneline
log -G line --name-status|log --follow -p src/new.js|log -L1,3:src/new.js|log -L/needle/,+1:src/new.js -s|log --first-parent -m --raw|log --left-right side...main~1 -p
log --reverse --author=Test --grep=e --name-only|log :/Rename -1 --stat|log -- *.js
show|show v1|show HEAD~1 --stat|show HEAD~1 side -s --format=%s|show HEAD:a.txt|show :moved.txt|show HEAD:src|show v1:|show side -- side.txt
blame src/new.js|blame -L2,3 -s HEAD -- a.txt|blame --porcelain v1 a.txt|grep -n needle|grep -c -e line --or -e side v1 side|grep -1 -i NEEDLE src|grep nothing
shortlog -sn HEAD|describe|describe --dirty --long|describe --tags side|reflog|reflog show side -1|rev-parse HEAD v1 HEAD:a.txt HEAD^{tree}
rev-parse --abbrev-ref HEAD|rev-parse --show-toplevel|rev-parse -q --verify none|rev-list --count HEAD|rev-list v1..HEAD -- src|merge-base side main~1
merge-base --is-ancestor main side|ls-files|ls-files -sz|ls-files -o --exclude-standard --directory|ls-files --eol -m|ls-tree HEAD|ls-tree -rl v1|ls-tree --name-only HEAD src/
ls-tree HEAD:src|check-ignore -v x.log a.txt|branch|branch -avv|branch --show-current|branch --merged main|tag|tag -n1 -l v*|stash list|stash show|stash show -p 0
remote -v|remote get-url origin|worktree list|worktree list --porcelain|diff-tree --no-commit-id --name-only -r HEAD~1|diff-tree -p v1 HEAD
format-patch --stdout -2|format-patch --stdout v1|range-diff v1..side v1..main|cherry -v v1|name-rev HEAD~1|show-branch -a|verify-commit HEAD|verify-tag v1
cat-file -p HEAD|cat-file -t v1|cat-file blob HEAD:a.txt|cat-file -p HEAD^{tree}|for-each-ref --sort=-refname refs/heads|show-ref --heads|symbolic-ref --short HEAD
count-objects -v|version|--version|check-attr -a a.txt|diff v1:src/old.js HEAD:src/new.js|diff HEAD:a.txt a.txt|diff --no-index a.txt same.txt|ls-files -v
log --oneline --all --not side|log --stat --branches --not --tags|log -g -2 --oneline|blame -C -s src/new.js|-C src status -s|diff 4b825dc642cb6eb9a060e54bf8d69288fbee4904 --stat`.split(
    /[|\n]/,
  );
const inFolder =
  'status|status -s|diff --stat|diff --relative|log --oneline .|show HEAD:./new.js|blame ../a.txt -s -L1,1|grep line|ls-files|ls-files ..|ls-tree HEAD|ls-tree -r HEAD ..'.split(
    '|',
  );

test("with nothing denied, the output is git's own, and the index is left alone", async () => {
  const sandbox = busyRepository();
  const client = await connect(sandbox);
  const cases = [...atTop.map((line) => [line, '.']), ...inFolder.map((line) => [line, 'src'])] as [string, string][];
  const index = sandbox.bytes('.git/index');
  const replies = await Promise.all(cases.map(([line, cwd]) => client.ok('git', { args: words(line), cwd })));
  expect(sandbox.bytes('.git/index').equals(index)).toBe(true);
  for (const [at, [line, cwd]] of cases.entries())
    expect.soft(replies[at]!.data, `${line} in ${cwd}`).toMatchObject(realGit(sandbox, words(line), cwd));

  const inspecting = Object.entries(gitTable).filter(([, command]) => command.effect === 'inspects');
  expect(
    inspecting.filter(
      ([name]) => !/^(submodule|sparse|bisect|lfs)/.test(name) && !atTop.some((line) => line.startsWith(name)),
    ),
  ).toEqual([]);
});

test('status follows every change, with and without untracked files', async () => {
  const sandbox = new Sandbox({ ...padding, 'a.txt': 'a', 'd/b.txt': 'b', '.gitignore': '*.log\n' }).commitAll();
  const client = await connect(sandbox);
  const steps = [
    () => {},
    () => sandbox.write({ 'x.log': '', 'only-ignored/y.log': '', 'empty/': '' }),
    () => sandbox.write({ 'a.txt': 'A' }),
    () => sandbox.write({ 'd/new "é".txt': '', 'n/e/w': '', link: { link: 'd' } }),
    () => sandbox.git('add', 'a.txt'),
    () => sandbox.git('rm', '--cached', 'd/b.txt'),
    () => sandbox.write({ '.gitignore': '' }),
    () => sandbox.git('init', 'nested'),
    () => sandbox.write({ '.git/info/exclude': 'n/\nnested\n' }),
    () => sandbox.commitAll(),
    () => sandbox.write({ 'u.txt': '' }),
    () => sandbox.write({ 'd/a b\t\x7f😀': '', ' lead': '', 'x -> y': '' }),
    () => sandbox.git('config', 'core.quotePath', 'false'),
    () => sandbox.git('switch', '--orphan', 'unborn'),
    () => sandbox.git('config', 'status.showUntrackedFiles', 'no'),
  ];
  for (const [at, step] of steps.entries()) {
    step();
    for (const [line, cwd] of [
      ['status', '.'],
      ['status -sb', 'd'],
      ['status --porcelain -uall', 'd'],
    ] as const)
      expect((await client.ok('git', { args: words(line), cwd })).data, `${line} at step ${at}`).toEqual(
        realGit(sandbox, words(line), cwd),
      );
  }
});

test('status and diff work while the user holds index.lock', async () => {
  const sandbox = busyRepository();
  sandbox.write({ '.git/index.lock': 'held' });
  const client = await connect(sandbox);
  expect((await client.ok('git', { args: ['status', '-s'] })).text).toContain(' M a.txt');
  expect((await client.ok('git', { args: ['diff', '--name-only'] })).text).not.toContain('same.txt');
  expect(sandbox.read('.git/index.lock')).toBe('held');
});

test('long output is paged from what was stored, and a huge commit starts with a summary', async () => {
  const sandbox = new Sandbox(
    Object.fromEntries(Array.from({ length: 45 }, (_, n) => [`f${n}.txt`, 'línea\n'.repeat(1000)])),
  ).commitAll('Big one');
  const client = await connect(sandbox);
  const expected = sandbox.git('show');
  let { data, text } = await client.ok('git', { args: ['show'] });
  expect(text).toMatch(/^\[cut: the patch is too long[^]*Big one[^]*f0\.txt +\| 1000[^]*and 5 more files/);
  expect(text).not.toContain('línea');
  sandbox.git('commit', '--amend', '-m', 'Changed since');
  let all = '';
  while (data.next_cursor) {
    ({ data, text } = await client.ok('git', { cursor: data.next_cursor }));
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(32_000);
    all += data.stdout;
  }
  expect(all).toBe(expected);
});

test('a changing command sent to git is answered with the call to make', async () => {
  const sandbox = busyRepository();
  const text = await (
    await connect(sandbox)
  ).fails('invalid_request', 'git', { args: ['git', 'commit', '-m', 'x'], cwd: 'src' });
  expect(text).toContain('Call execute_git with {"args":["commit","-m","x"],"cwd":"src"}');
  const readOnly = await connect(sandbox, { args: ['--read-only'] });
  expect(await readOnly.fails('permission_denied', 'git', { args: ['add', '.'] })).toContain('--read-only');
  await refused(readOnly, 'permission_denied', 'add .');
});

test("a token in a remote's URL is masked", async () => {
  const sandbox = new Sandbox().commitAll();
  sandbox.git('remote', 'add', 'origin', 'https://me:s3cret@example.invalid/r.git');
  sandbox.git('remote', 'add', 'other', 'https://s3cret@example.invalid/r.git?key=s3cret');
  const client = await connect(sandbox);
  const texts = [
    (await client.ok('git', { args: ['remote', '-v'] })).text,
    await refused(client, 'confirmation_required', 'fetch other'),
  ];
  for (const text of texts) {
    expect(text).toContain('https://***@example.invalid/r.git');
    expect(text).not.toContain('s3cret');
  }
});

test('no git, no repository and no identity each have their own message', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'a' });
  const client = await connect(sandbox);
  expect(await client.fails('invalid_request', 'git', { args: ['status'] })).toContain('is not in a git repository');
  sandbox.commitAll();
  const without = await connect(sandbox, { env: { PATH: sandbox.home } });
  expect(await without.fails('operation_not_supported', 'git', { args: ['status'] })).toContain('git is not installed');
  sandbox.write({ '../home/.gitconfig': '' });
  addUserConfig(sandbox, '[user]\nuseConfigOnly = true');
  const { text, data } = await client.ok('execute_git', { args: words('commit --allow-empty -m x') });
  expect(text).toContain('git has no identity');
  expect(data.exit_code).toBe(128);
});

test('common slips are answered with what to send', async () => {
  const sandbox = new Sandbox({ 'lib/a.txt': 'a', 'hidden/': '' });
  for (const folder of ['lib', 'hidden']) sandbox.git('init', folder);
  const client = await connect(sandbox, { args: ['--deny', 'hidden'] });
  expect(await client.fails('invalid_request', 'git', { args: ['status'] })).toMatch(/include: lib$/);
  expect(await client.fails('invalid_request', 'git', { args: 'status -s' })).toContain('["status","-s"]');
  expect((await client.ok('git', { args: words('diff -- lib/a.txt'), cwd: 'lib' })).text).toContain('taken for a.txt');
});

test('a long log is kept in part unless it has a count, and says so', async () => {
  const sandbox = new Sandbox({ '../message': `Long\n\n${'some words\n'.repeat(100_000)}` }).commitAll();
  sandbox.git('commit', '--allow-empty', '-F', '../message');
  const client = await connect(sandbox);
  expect((await client.ok('git', { args: ['log'] })).text).toMatch(
    /Only the first 1(\.\d)? Mi?B.*\n.*--skip|--skip.*\n.*Only the first 1/,
  );
  expect((await client.ok('git', { args: ['log', '-2'] })).text).not.toContain('Only the first');
});
