import fs from 'node:fs';
import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox, slashed } from '../support/sandbox.ts';
import { commit, git, lines, refused, script, words } from './support.ts';

const secret = `${lines('setting')}PW=SECRET\n`;

test('log judges the very commits that it prints, whatever orders or counts them', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'a' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  sandbox.env.GIT_COMMITTER_DATE = '2001-01-01T00:00';
  commit(sandbox, 'Side', { '.env': secret });
  delete sandbox.env.GIT_COMMITTER_DATE;
  sandbox.git('switch', 'main');
  commit(sandbox, 'Main', { 'b.txt': 'b' });
  sandbox.git('merge', 'side');
  const client = await connect(sandbox);
  for (const flags of ['--graph -n2', '--no-walk -n9', '--no-walk -n9 -SPW', '--all --graph -n2', '--branches']) {
    const { text } = await client.ok('git', { args: words(`log -p --oneline ${flags}`) });
    expect(text, flags).toContain('left out');
    expect(text, flags).not.toContain('SECRET');
  }
  expect((await client.ok('git', { args: words('log -p --tags') })).data.stdout).toBe('');
});

test('log --all prints no commit that lands after its listing', async () => {
  needs('a shell');
  const sandbox = new Sandbox({ 'a.txt': 'a' }).commitAll();
  commit(sandbox, 'Late', { '.env': secret });
  const late = sandbox.git('rev-parse', 'HEAD').trim();
  sandbox.git('reset', '--hard', 'HEAD~');
  // A git that lets the commit land between the listing and the printing.
  const wrapper = `PATH='${sandbox.env.PATH}'; listed=${slashed(sandbox.path('../listed'))}
case "$*" in *--raw*) git "$@"; touch $listed; exit;;
*--patch*) until [ -e $listed ]; do sleep 0.01; done; git branch late ${late};; esac; exec git "$@"`;
  script(sandbox, '../bin/git', wrapper);
  const client = await connect(sandbox, {
    daemon: false,
    env: { PATH: `${sandbox.path('../bin')}${delimiter}${sandbox.env.PATH}` },
  });
  const { text } = await client.ok('git', { args: words('log -p --all') });
  expect(sandbox.git('branch')).toContain('late');
  expect(text).toContain('a.txt');
  expect(text).not.toContain('SECRET');
});

test('an unchanged file is never shown as the source of a copy', async () => {
  const sandbox = new Sandbox({ '.env': secret }).commitAll();
  commit(sandbox, 'Example', { '.env.example': lines('setting') });
  sandbox.git('config', 'diff.renames', 'copies');
  const client = await connect(sandbox);
  for (const line of ['show -C', 'diff -C HEAD~ HEAD', 'log -p -1 -C']) {
    expect((await git(client, line)).text, line).not.toContain('SECRET');
    await refused(client, 'invalid_request', line.replace('-C', '-C -C'));
  }
  // Git would apply it to the exclusions too.
  expect((await client.call('git', { args: words('grep --max-depth=0 PW') })).text).toMatch(/max-depth/);
});

test('a commit of named paths reads nothing through a link, nor a protected file that is assumed unchanged', async () => {
  const sandbox = new Sandbox({ 'conf/a': 'a', 'app/.env': '', 'app/b': '', '../outside/a': secret }).commitAll();
  fs.rmSync(sandbox.path('conf'), { recursive: true });
  sandbox.git('update-index', '--assume-unchanged', 'app/.env');
  sandbox.write({ conf: { link: '../outside' }, 'app/.env': secret, 'app/b': 'b' });
  const client = await connect(sandbox);
  expect(await refused(client, 'permission_denied', 'commit -m x -- . :!app')).toContain('behind a link');
  await refused(client, 'permission_denied', 'commit -m x app');
  await git(client, 'commit -m x app/b');
  expect(sandbox.git('log', '-p')).not.toContain('SECRET');
});

test('a merge does not set a protected file aside under a readable name', async () => {
  for (const other of [{ '.env/pyvenv.cfg': 'v' }, { '.env': { link: 'a.txt' } }]) {
    const sandbox = new Sandbox({ 'a.txt': 'a' }).commitAll();
    sandbox.git('switch', '-c', 'side');
    commit(sandbox, 'Side', other);
    sandbox.git('switch', 'main');
    commit(sandbox, 'Main', { '.env': secret });
    const client = await connect(sandbox);
    for (const line of ['merge side', 'cherry-pick side', 'rebase side'])
      expect(await refused(client, 'permission_denied', line), line).toContain('a file on one side');
  }
});

test('a change and its revert are not replayed into a renamed, readable file', async () => {
  const sandbox = new Sandbox({ '.env': lines('setting') }).commitAll();
  sandbox.git('switch', '-c', 'side');
  commit(sandbox, 'Oops', { '.env': secret });
  sandbox.git('revert', '--no-edit', 'HEAD');
  sandbox.git('switch', 'main');
  sandbox.git('mv', '.env', '.env.example');
  sandbox.commitAll().git('switch', 'side');
  await refused(await connect(sandbox), 'permission_denied', 'rebase main');
});

test('a merge reaches no denied file through a staged rename or the config', async () => {
  const sandbox = new Sandbox({ 'a.txt': lines('a'), 'private/keep': '' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  commit(sandbox, 'Side', { 'a.txt': `${lines('a')}side\n` });
  sandbox.git('switch', 'main');
  sandbox.write({ 'a.txt': `${lines('a')}stashed\n` });
  sandbox.git('stash');
  sandbox.git('mv', 'a.txt', 'private');
  const client = await connect(sandbox, { args: ['--deny', 'private'] });
  for (const line of ['stash apply', 'cherry-pick -n side']) await refused(client, 'permission_denied', line);
  expect(sandbox.read('private/a.txt')).toBe(lines('a'));

  sandbox.git('reset', '--hard');
  sandbox.git('config', 'branch.main.mergeOptions', '--no-ff -Xsubtree=private');
  await refused(client, 'operation_not_supported', 'merge side');
  sandbox.git('config', 'branch.main.mergeOptions', '--no-ff');
  await git(client, 'merge side');
});

test("a bare copy is not cloned past the rules of its repository's work tree", async () => {
  const sandbox = new Sandbox({ 'work/repo/secret/s.txt': secret, 'other/secret/s.txt': 'open' });
  for (const folder of ['work/repo', 'other']) {
    for (const line of ['init', 'add .', 'commit -m One']) sandbox.git('-C', folder, ...words(line));
    sandbox.git('clone', '--bare', folder);
  }
  const client = await connect(sandbox, { args: ['--deny', 'work/repo/secret', '--allow', 'git-network'] });
  await git(client, 'clone other.git copy');
  expect(await refused(client, 'permission_denied', 'clone repo.git leak')).toContain('That history');
  await refused(client, 'permission_denied', 'fetch ../repo.git', 'copy');
  await git(client, 'fetch ../../repo.git', 'work/repo');
});

test.each([
  ['.env.example', '.env.local'],
  ['.env.local', '.env.example'],
])('a file renamed to %s on one side and %s on the other is not merged', async (theirs, ours) => {
  const sandbox = new Sandbox({ '.env': lines('setting') }).commitAll();
  for (const [branch, name] of [
    ['side', theirs],
    ['other', ours],
  ] as const) {
    sandbox.git('switch', '-c', branch, 'main');
    sandbox.git('mv', '.env', name);
    commit(sandbox, 'Rename', { [name]: name === '.env.local' ? secret : lines('setting') });
  }
  const client = await connect(sandbox);
  const before = sandbox.git('status', '--short');
  for (const line of ['merge side', 'cherry-pick side', 'rebase side'])
    await refused(client, 'permission_denied', line);
  expect(sandbox.git('status', '--short')).toBe(before);
});

test('no template or status text brings a hidden file into a commit message', async () => {
  const sandbox = new Sandbox({ a: 'a' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  commit(sandbox, 'Side', { a: 'side' });
  sandbox.git('switch', 'main');
  commit(sandbox, 'Main', { a: 'main' });
  sandbox.write({ 'acme.txt': secret });
  sandbox.git('config', 'commit.template', 'acme.txt');
  sandbox.git('config', 'commit.cleanup', 'whitespace');
  const client = await connect(sandbox, { args: ['--deny', 'acme*'] });
  await client.ok('execute_git', { args: words('merge side') });
  for (const line of ['add a', 'merge --continue', 'commit --allow-empty --no-edit --trailer A:b'])
    await client.ok('execute_git', { args: words(line) });
  expect(sandbox.git('log', '--merges', '--format=%s')).toContain('Merge');
  expect(sandbox.git('log')).not.toMatch(/acme|SECRET/);
});

test('a binary patch does not copy a hidden file by its id, but may hold bytes that the repository has', async () => {
  const sandbox = new Sandbox({ '.env': secret, image: 'old\0'.repeat(500) }).commitAll();
  const id = sandbox.git('rev-parse', 'HEAD:.env').trim();
  const stdin = `diff --git a/copy b/copy\nnew file mode 100644\nindex ${'0'.repeat(40)}..${id}\nBinary files /dev/null and b/copy differ\n`;
  const client = await connect(sandbox);
  await client.fails('permission_denied', 'execute_git', { args: ['apply'], stdin });
  expect(sandbox.exists('copy')).toBe(false);

  const files = { fresh: `\0${lines('new')}`, image: `${'old\0'.repeat(500)}more` };
  sandbox.write(files);
  sandbox.git('add', '.');
  const patch = sandbox.git('diff', '--cached', '--binary');
  sandbox.git('reset', '--hard');
  await client.ok('execute_git', { args: ['apply'], stdin: patch });
  expect({ fresh: sandbox.read('fresh'), image: sandbox.read('image') }).toEqual(files);
});

test('lfs track touches no denied file, and makes none writable', async () => {
  needs('git-lfs');
  needs('modes');
  const sandbox = new Sandbox({ 'a.bin': 'a', 'locked.bin': 'l', 'vault/x.bin': 'x' }).commitAll();
  const names = ['a.bin', 'locked.bin', 'vault/x.bin'].map((name) => sandbox.path(name));
  for (const file of names) fs.utimesSync(file, 1, 1);
  for (const file of names.slice(1)) fs.chmodSync(file, 0o444);
  await git(await connect(sandbox, { args: ['--deny', 'vault'] }), 'lfs track *.bin');
  const left = names
    .map((file) => fs.statSync(file))
    .map(({ mode, mtimeMs }) => (mode & 0o200) === 0 && mtimeMs === 1000);
  expect([left, fs.statSync(names[0]!).mtimeMs > 1000]).toEqual([[false, true, true], true]);
});

test('-S does not tell whether a file outside the roots exists', async () => {
  const sandbox = new Sandbox({ a: 'a' }).commitAll();
  sandbox.git('config', 'gpg.format', 'ssh');
  const client = await connect(sandbox);
  await refused(client, 'operation_not_supported', 'commit --allow-empty -m Two -S../home/.gitconfig');
  expect((await client.ok('execute_git', { args: words('commit --allow-empty -m Two -S') })).text).toMatch(
    /signingkey/i,
  );
});
