import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { commit, git, lines, padding, refused, words } from './support.ts';

const leftOut = 'may not read is left out';

test('history keeps its commits and readable changes, and says that something was left out', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'a\n', 'secret/s.txt': lines('s') }).commitAll('One');
  commit(sandbox, 'Two', { 'secret/s.txt': `${lines('s')}token=abc\n` });
  sandbox.git('mv', 'secret/s.txt', 'open.txt');
  sandbox.commitAll('Three');
  commit(sandbox, 'Four', { 'open.txt': lines('s') });
  const client = await connect(sandbox, { args: ['--deny', 'secret'] });
  const out = async (line: string) => (await client.ok('git', { args: words(line) })).data;

  const log = await out('log --format=%s --name-status');
  expect(log.stdout).toBe('Four\n\nM\topen.txt\nThree\n\nA\topen.txt\nTwo\nOne\n\nA\ta.txt\n');
  expect(log.notes.join()).toContain(leftOut);
  expect((await out('log --follow --format=%s open.txt')).stdout).toBe('Four\n');
  expect((await out('log -L1,30:open.txt -s --format=%s')).stdout).not.toMatch(/Two|One/);
  expect((await out('blame open.txt')).stdout).not.toContain('secret');
  // A right guess at hidden content gets the same reply as a wrong one.
  expect(await out('log -Stoken=a HEAD~2')).toEqual(await out('log -Stoken=z HEAD~2'));
  expect(await out('grep token=a HEAD~2')).toEqual(await out('grep token=z HEAD~2'));
  const blob = sandbox.git('rev-parse', 'HEAD~2:secret/s.txt').trim();
  for (const line of [`show ${blob}`, 'show HEAD~2:secret/s.txt', 'show HEAD:secret/none', 'log -- secret'])
    await client.fails('permission_denied', 'git', { args: words(line) });
});

test('a root that is a subfolder sees and changes only its part', async () => {
  const sandbox = new Sandbox({ 'top.txt': 'TOP', 'other/o.txt': 'OTHER', 'app/a.txt': 'a\n' }).commitAll();
  sandbox.git('branch', 'side');
  sandbox.write({ 'top.txt': 'TOP2', 'other/u.txt': 'OTHER', 'app/a.txt': 'b\n', 'app/u.txt': 'u\n' });
  const client = await connect(sandbox, { args: ['app'] });
  expect((await client.ok('git', { args: ['status', '-s'] })).data.stdout).toBe(' M a.txt\n?? u.txt\n');
  for (const line of [
    'diff',
    'show',
    'log -p --stat',
    'ls-files :/',
    'grep O -- :/',
    'ls-tree -r --full-tree HEAD',
    'show HEAD:',
  ])
    expect((await client.ok('git', { args: words(line) })).text, line).not.toMatch(/TOP|OTHER|top\.txt|other/);

  await git(client, 'add -A');
  await git(client, 'commit -m Mine');
  expect(sandbox.git('show', '--format=', '--name-only')).toBe('app/a.txt\napp/u.txt\n');
  expect((await client.ok('execute_git', { args: words('commit -m Nothing') })).text).not.toMatch(/top\.txt|other/);
  for (const line of ['switch side', 'commit --amend --no-edit', 'reset --hard', 'stash', 'commit -am All'])
    await refused(client, 'permission_denied', line);
  sandbox.git('add', 'top.txt');
  expect(await refused(client, 'permission_denied', 'commit -m Theirs')).not.toContain('top.txt');
});

test('a command is refused if it would change a path that is not writable, and names it', async () => {
  const sandbox = new Sandbox({ 'docs/d.txt': 'd', 'src/s.txt': lines('s'), 'docs/moved.txt': lines('m') }).commitAll();
  sandbox.git('switch', '-c', 'code');
  commit(sandbox, 'Code', { 'src/s.txt': 'changed' });
  sandbox.git('switch', '-c', 'prose', 'main');
  commit(sandbox, 'Prose', { 'docs/moved.txt': `${lines('m')}more\n` });
  sandbox.git('switch', 'main');
  sandbox.git('mv', 'docs/moved.txt', 'src/moved.txt');
  sandbox.commitAll('Move');
  const file = sandbox.permissions({ writer: { read: ['.'], write: ['docs'], execute: ['.'] } });
  const client = await connect(sandbox, { args: ['--permissions', file] });
  const before = sandbox.snapshot();
  for (const line of [
    'switch code',
    'merge code',
    'cherry-pick code',
    'rebase code',
    'reset --hard code',
    'restore -s code .',
    'rm src/s.txt',
  ])
    expect(await refused(client, 'permission_denied', line), line).toContain('src/s.txt');
  // The change would follow the rename.
  for (const line of ['merge prose', 'cherry-pick prose'])
    expect(await refused(client, 'permission_denied', line), line).toContain('src/moved.txt');
  expect(sandbox.snapshot()).toEqual(before);

  sandbox.write({ 'docs/d.txt': 'D', 'src/s.txt': 'S' });
  expect((await git(client, 'add -A')).text).toContain('Not staged, for want of write access: src/s.txt');
  expect(sandbox.git('status', '-s')).toBe('M  docs/d.txt\n M src/s.txt\n');
});

test('a tracked protected file does not block ordinary work, and is never staged', async () => {
  const sandbox = new Sandbox({ '.npmrc': 'one', 'a.txt': 'a' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  commit(sandbox, 'Side', { '.npmrc': 'two', '.env.development': 'dev' });
  sandbox.git('switch', '-c', 'editor');
  commit(sandbox, 'Editor', { '.vscode/tasks.json': '{}' });
  sandbox.git('switch', 'main');
  commit(sandbox, 'Main', { 'b.txt': 'b' });
  const client = await connect(sandbox, { answer: () => 'accept' });
  await git(client, 'switch side');
  expect(sandbox.read('.npmrc')).toBe('two');
  await git(client, 'rebase main');
  await git(client, 'switch main');
  expect((await git(client, 'merge side')).text).not.toMatch(/npmrc|\.env/);
  expect(client.questions).toEqual([]);
  await git(client, 'switch editor');
  expect(client.questions).toEqual([expect.stringContaining('.vscode/tasks.json')]);

  sandbox.write({ '.npmrc': 'token', 'a.txt': 'A', '.scopefs-tmp-1': '' });
  expect((await git(client, 'add -A')).text).toContain('were not staged');
  expect(sandbox.git('diff', '--cached', '--name-only')).toBe('a.txt\n');
  for (const line of ['add .npmrc', 'commit -am x', 'reset --hard', 'stash', 'checkout .'])
    await refused(client, 'permission_denied', line);
  expect(sandbox.read('.npmrc')).toBe('token');
});

test('no command puts denied content at a readable path', async () => {
  const sandbox = new Sandbox({ 'repo/secret/s.txt': lines('s'), 'repo/a.txt': 'a' });
  const inRepo = (line: string) => sandbox.git('-C', 'repo', ...words(line));
  for (const line of ['init', 'add .', 'commit -m One', 'switch -c edit']) inRepo(line);
  sandbox.write({ 'repo/secret/s.txt': `${lines('s')}HIDDEN\n` });
  for (const line of [
    'commit -am Edit',
    'switch main',
    'mv secret/s.txt open.txt',
    'commit -m Move',
    'worktree add ../linked -d',
    'init --bare ../bare.git',
    'init ../mine',
    'clone --shared . ../shared',
  ])
    inRepo(line);
  const client = await connect(sandbox, { args: ['--deny', 'repo/secret', '--allow', 'git-network'] });
  for (const [line, cwd] of [
    ['clone repo copy', '.'],
    ['fetch ../repo edit', 'mine'],
    ['push ../bare.git edit', 'repo'],
    ['worktree add ../copy edit', 'repo'],
    ['merge edit', 'repo'],
    ['cherry-pick edit', 'repo'],
    ['show edit:secret/s.txt', 'linked'],
    ['switch edit', 'linked'],
    ['show origin/edit:secret/s.txt', 'shared'],
  ])
    await refused(client, 'permission_denied', line!, cwd);
  await refused(client, 'permission_denied', `restore --source=${inRepo('rev-parse edit:secret').trim()} .`, 'repo');
  expect(Object.entries(sandbox.snapshot()).filter(([, content]) => content.includes('HIDDEN'))).toEqual([]);
});

test('git reads and removes nothing through a link that has replaced a tracked folder', async () => {
  const sandbox = new Sandbox({ 'd/f.txt': 'inside\n', '../outside/f.txt': 'OUTSIDE\n' }).commitAll();
  fs.rmSync(sandbox.path('d'), { recursive: true });
  sandbox.write({ d: { link: '../outside' } });
  const client = await connect(sandbox);
  for (const line of [
    'grep -i side',
    'diff',
    'blame d/f.txt',
    'add d/f.txt',
    'mv d/f.txt g.txt',
    'rm -f d/f.txt',
    'diff HEAD',
    'restore .',
  ])
    expect((await client.call('execute_git', { args: words(line) })).text, line).not.toContain('OUTSIDE');
  expect(sandbox.read('../outside/f.txt')).toBe('OUTSIDE\n');
  expect(sandbox.read('d/f.txt')).toBe('inside\n');
});

test.for([
  ['small', {}],
  ['large', padding],
] as const)('status shows no hidden name in a %s repository, however git prints it', async ([, others]) => {
  const names = [' lead', 'a -> b', 'é "q"', 'x (new commits)', 'modified:   x', 'plain'];
  const sandbox = new Sandbox({
    ...others,
    ...Object.fromEntries(names.map((name) => [name, lines(name)])),
  }).commitAll();
  const denied = ['[ ]lead', 'a -> b', 'é*', 'x ?new commits?', 'modified:*', 'plain', 'untracked'];
  const client = await connect(sandbox, { args: denied.flatMap((glob) => ['--deny', glob]) });
  const expectOnly = async (short: string) => {
    expect((await client.ok('git', { args: ['status', '-s'] })).data.stdout).toBe(short);
    const { text } = await client.ok('git', { args: ['status'] });
    expect(text).toContain(leftOut);
    expect(text.match(/^\t.*/gm) ?? []).toHaveLength(short ? 1 : 0);
  };
  for (const name of names) {
    sandbox.write({ [name]: 'changed' });
    await expectOnly('');
    sandbox.git('restore', '.');
    sandbox.git('mv', name, 'open');
    await expectOnly('A  open\n');
    sandbox.git('reset', '--hard');
  }
  sandbox.write({ untracked: '' });
  await expectOnly('');
});

test('diff compares no files outside the repository, whatever their names', async () => {
  const client = await connect(new Sandbox({ '../[a]': 'a', '../[b]': 'b' }).commitAll());
  expect(await refused(client, 'invalid_request', 'diff -- ../[a] ../[b]')).toContain('outside the repository');
});

test('a commit that no ref leads to is judged before it is copied', async () => {
  const sandbox = new Sandbox({ 'repo/secret.txt': 's' });
  const inRepo = (line: string) => sandbox.git('-C', 'repo', ...words(line)).trim();
  for (const line of ['init', 'commit --allow-empty -m One', 'add .', 'init ../mine', 'init --bare ../bare.git'])
    inRepo(line);
  const id = inRepo(`commit-tree -m Loose ${inRepo('write-tree')}`);
  const client = await connect(sandbox, { args: ['--deny', 'repo/secret.txt', '--allow', 'git-network'] });
  expect(await refused(client, 'permission_denied', `fetch ../repo ${id}`, 'mine')).toContain('The history of repo');
  await refused(client, 'permission_denied', `push ../bare.git ${id}:refs/heads/x`, 'repo');
});
