import { spawnSync } from 'node:child_process';
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { executable, Sandbox, slashed } from '../support/sandbox.ts';
import { addUserConfig, commit, git, lines, refused, script, words } from './support.ts';
import { shell } from './untidy.ts';

const emptyCommit = 'commit --allow-empty -m x';
const record = (sandbox: Sandbox, word: string) => `echo ${word} >> ${slashed(sandbox.path('../ran'))}`;
const ran = (sandbox: Sandbox) => (sandbox.exists('../ran') ? sandbox.read('../ran') : '');

function withHusky() {
  const sandbox = new Sandbox({ 'a.txt': 'a' });
  script(sandbox, '.husky/_/pre-commit', 'sh "$(dirname "$0")/../pre-commit"');
  sandbox.write({ '.husky/pre-commit': record(sandbox, 'first') });
  sandbox.commitAll().git('config', 'core.hooksPath', '.husky/_');
  return sandbox;
}

test("one confirmation holds until a hook's real content changes", async () => {
  const sandbox = withHusky();
  const client = await connect(sandbox, { answer: () => 'accept' });
  await git(client, 'add -A');
  await git(client, emptyCommit);
  await git(client, emptyCommit);
  expect(client.questions).toEqual([
    expect.stringMatching(/pre-commit hook.*may run files that the assistant can edit/),
  ]);
  await git(await connect(sandbox), emptyCommit);

  sandbox.write({ '.husky/pre-commit': record(sandbox, 'second') });
  await git(client, emptyCommit);
  sandbox.write({ 'lefthook.yml': 'pre-commit: {}' });
  await git(client, emptyCommit);
  expect(client.questions).toHaveLength(3);
  expect(ran(sandbox)).toBe('first\nfirst\nfirst\nsecond\nsecond\n');
});

test('a hook is never skipped, and the command that the refusal names gives trust to that client only', async () => {
  const sandbox = withHusky();
  const everything = { read: ['.'], write: ['.'], execute: ['.'] };
  const file = sandbox.permissions({ one: everything, two: everything });
  for (const args of [[], ['--permissions', file, '--client', 'one']]) {
    const client = await connect(sandbox, { args });
    expect(await refused(client, 'confirmation_required', `${emptyCommit} --no-verify`)).toContain(
      'without the checks',
    );
    const text = await refused(client, 'confirmation_required', emptyCommit);
    expect(sandbox.run(words(/`scopefs (trust .*?)`/.exec(text)![1]!)).stdout).toContain('the pre-commit hook');
    await git(client, emptyCommit);
  }
  const two = ['--permissions', file, '--client', 'two'];
  await refused(await connect(sandbox, { args: two }), 'confirmation_required', emptyCommit);
  await git(await connect(sandbox, { args: [...two, '--allow', 'git-hooks'] }), emptyCommit);
  expect(ran(sandbox)).toBe('first\n'.repeat(3));
  expect(sandbox.git('rev-list', '--count', 'HEAD')).toBe('4\n');
});

test('a checkout that brings its own hook asks first', async () => {
  const sandbox = new Sandbox().commitAll();
  sandbox.git('switch', '-c', 'side');
  script(sandbox, 'hooks/post-checkout', record(sandbox, 'new'));
  sandbox.commitAll().git('switch', 'main');
  addUserConfig(sandbox, '[core]\nhooksPath = hooks');
  const client = await connect(sandbox, { args: ['--allow', 'git-network'] });
  for (const line of ['switch side', 'clone -b side . copy', 'worktree add copy side'])
    await refused(client, 'confirmation_required', line);
  expect([ran(sandbox), sandbox.exists('copy')]).toEqual(['', false]);
});

test.each([
  ['a link to a folder on the way to a hook', 'ln -s ../../tools/run .git/hooks/post-checkout', 'ln -sfn two v/now'],
  ["a link among husky's scripts", 'git config core.hooksPath .husky/_', 'cp v/two/run v/one/run'],
  ["a filter's linked script", 'git config filter.x.smudge "sh tools/run; cat"', 'cp v/two/run v/one/run'],
  [
    "a script that the user's filter names",
    'git config --global filter.x.smudge "sh new.sh; cat"',
    'cp v/two/run new.sh',
  ],
  ['an included config file', 'git config include.path ../more', 'echo [filter] > more'],
])('a checkout that changes %s asks first', async (_, setUp, change) => {
  const sandbox = new Sandbox({ '.gitattributes': 'z filter=x\n', z: '1' });
  script(sandbox, 'v/one/run', 'true');
  script(sandbox, 'v/two/run', record(sandbox, 'new'));
  script(sandbox, '.husky/_/post-checkout', 'sh .husky/post-checkout');
  shell(sandbox, 'ln -s one v/now; ln -s v/now tools; ln -s ../v/one/run .husky/post-checkout', '.');
  sandbox.commitAll();
  shell(
    sandbox,
    `git switch -qc side; ${change}; echo 2 > z; git add -A; git commit -qm Side; git switch -q main; ${setUp}`,
    '.',
  );
  sandbox.run(['trust', '.']);
  // The target of a hook's link is protected, which would be asked about first.
  const client = await connect(sandbox, { args: ['--unprotect', 'v/one/run'] });
  expect(await refused(client, 'confirmation_required', 'switch side')).toContain('changes the hooks');
  expect(ran(sandbox)).toBe('');
});

/** A merge of `side` follows a renamed folder, and so adds a script that a trusted hook runs. */
function withStrayHook() {
  const sandbox = new Sandbox({ 'old/notes': lines('notes') });
  sandbox.commitAll().git('switch', '-c', 'side');
  commit(sandbox, 'Script', { 'old/post-merge': record(sandbox, 'new') });
  sandbox.git('switch', '-c', 'plain', 'main');
  commit(sandbox, 'Plain', { b: 'b' });
  sandbox.git('switch', 'main');
  sandbox.git('mv', 'old', '.husky');
  const stub = `${record(sandbox, '"$1 $(git config core.hooksPath)"')}; [ ! -f .husky/post-merge ] || sh .husky/post-merge`;
  script(sandbox, '.husky/_/post-merge', stub);
  sandbox.commitAll();
  shell(sandbox, 'git config core.hooksPath .husky/_; git config merge.directoryRenames true', '.');
  sandbox.run(['trust', '.']);
  return sandbox;
}

test('a hook that git changes unforeseen is stopped as it is about to run', async () => {
  needs('a shell');
  const sandbox = withStrayHook();
  const client = await connect(sandbox);
  await git(client, 'merge plain');
  expect(ran(sandbox)).toBe('0 .husky/_\n');

  // Git moves the new file after its folder, to where the stub looks.
  const head = sandbox.git('rev-parse', 'HEAD');
  expect(await refused(client, 'confirmation_required', 'merge side')).toContain('changes the hooks');
  expect([ran(sandbox), sandbox.git('status', '-s'), sandbox.git('rev-parse', 'HEAD')]).toEqual([
    '0 .husky/_\n',
    '',
    head,
  ]);
  await git(await connect(sandbox, { answer: () => 'accept' }), 'merge side');
  expect(ran(sandbox)).toBe('0 .husky/_\n0 .husky/_\nnew\n');
});

test.each([
  ['the state folder', ':', 'changes the hooks'],
  ['the git directory too', 'mount --bind .git .git && mount -o remount,bind,noexec .git', 'cannot be checked again'],
])('nor does it run if no program may start from %s', (_, more, question) => {
  needs('mounts');
  const sandbox = withStrayHook();
  const mounts = `mount --bind ../state ../state && mount -o remount,bind,noexec ../state && ${more}`;
  const merge = (branch: string) => `"$@" '{"args":["merge","${branch}"]}'`;
  const command = [
    'sh',
    '-c',
    `${mounts} && ${merge('plain')} && ${merge('side')}`,
    'sh',
    process.execPath,
    executable,
  ];
  const { stdout, stderr } = spawnSync('unshare', ['-rm', ...command, 'call', 'execute_git'], {
    cwd: sandbox.root,
    env: sandbox.env,
    encoding: 'utf8',
  });
  expect([stdout + stderr, ran(sandbox)]).toEqual([expect.stringContaining(question), '0 .husky/_\n']);
});

test('the config is not kept from a read that failed', async () => {
  const sandbox = new Sandbox({ a: 'a' }).commitAll();
  sandbox.git('config', 'core.fsmonitor', script(sandbox, '../planted', record(sandbox, 'planted')));
  const head = sandbox.read('.git/HEAD');
  // Git then takes the folder for no repository, as it does while that is being replaced.
  sandbox.write({ '.git/HEAD': '' });
  const client = await connect(sandbox);
  await refused(client, 'conflict', 'status');
  sandbox.write({ '.git/HEAD': head });
  await git(client, 'status');
  expect(ran(sandbox)).toBe('');
});

test("the user's own hooks, filters and signing run without a question", async () => {
  needs('ssh-keygen');
  const sandbox = new Sandbox({ '.gitattributes': '*.txt filter=upper\n' }).commitAll();
  script(sandbox, '../home/hooks/pre-commit', record(sandbox, 'own'));
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', sandbox.path('../home/key')]);
  addUserConfig(
    sandbox,
    `[core]\nhooksPath = ~/hooks\n[filter "upper"]\nclean = tr a-z A-Z\n[gpg]\nformat = ssh\n[commit]\ngpgSign = true\n[user]\nsigningKey = ~/key`,
  );
  sandbox.write({ 'a.txt': 'text' });
  const client = await connect(sandbox);
  await git(client, 'add a.txt');
  await git(client, 'commit -m Signed');
  expect([ran(sandbox), sandbox.git('show', 'HEAD:a.txt')]).toEqual(['own\n', 'TEXT']);
  expect(sandbox.git('cat-file', 'commit', 'HEAD')).toContain('SSH SIGNATURE');
});

test('a program is not trusted if its file, or the config that names it, lies in a root', async () => {
  const sandbox = new Sandbox({ '.gitattributes': 'a filter=a\nb filter=b\n', a: 'a', b: 'b' }).commitAll();
  script(sandbox, 'clean.sh', `${record(sandbox, 'file')}; cat`);
  const outside = script(sandbox, '../clean.sh', `${record(sandbox, 'include')}; cat`);
  addUserConfig(sandbox, `[filter "a"]\nclean = sh clean.sh\n[include]\npath = ${slashed(sandbox.path('more.cfg'))}`);
  sandbox.write({ a: 'A', b: 'B' });
  const client = await connect(sandbox);
  await git(client, 'diff');
  // The included file appears only now.
  sandbox.write({ 'more.cfg': `[filter "b"]\nclean = ${outside}\n` });
  expect((await git(client, 'diff')).text).toContain('programs were not run');
  expect(await refused(client, 'confirmation_required', 'add b')).toContain('filter.b.clean');
  expect(ran(sandbox)).toBe('');
  sandbox.git('diff');
  expect(ran(sandbox)).toMatch(/file[^]*include/);
});

test("inspecting runs nothing of a submodule's, nor of a bare repository in the tree", async () => {
  const sandbox = new Sandbox({ 'sub/.gitattributes': '* filter=x\n', 'sub/a.txt': 'a' });
  for (const line of ['init', 'add .', 'commit -m One']) sandbox.git('-C', 'sub', ...words(line));
  sandbox.commitAll().git('init', '--bare', 'bare');
  const planted = script(sandbox, '../planted', `${record(sandbox, 'planted')}; cat`);
  for (const folder of ['sub', 'bare'])
    for (const key of ['filter.x.clean', 'core.fsmonitor']) sandbox.git('-C', folder, 'config', key, planted);
  sandbox.write({ 'sub/a.txt': 'b' });
  const client = await connect(sandbox);
  expect((await git(client, 'status -s')).data.stdout).toBe(' m sub\n');
  expect((await git(client, 'status -s', 'sub')).data.stdout).toBe(' M a.txt\n');
  for (const line of ['diff', 'describe --always --dirty']) await git(client, line);
  await refused(client, 'permission_denied', 'status', 'bare');
  await refused(client, 'confirmation_required', 'add -A');
  expect(ran(sandbox)).toBe('');
});

test("a local remote's hooks need trust too", async () => {
  const sandbox = new Sandbox().commitAll();
  sandbox.git('init', '--bare', 'remote.git');
  script(sandbox, 'remote.git/hooks/pre-receive', record(sandbox, 'remote'));
  const client = await connect(sandbox, { args: ['--allow', 'git-network'] });
  expect(await refused(client, 'confirmation_required', 'push remote.git main')).toContain('pre-receive');
  expect(ran(sandbox)).toBe('');
  sandbox.run(['trust', 'remote.git', '--root', '.']);
  await git(client, 'push remote.git main');
  expect(ran(sandbox)).toBe('remote\n');
});

test("neither git nor its hooks get the host's tokens", async () => {
  const sandbox = new Sandbox({ 'a.txt': 'a' }).commitAll();
  script(sandbox, '.git/hooks/pre-commit', record(sandbox, '"[$HOST_TOKEN]"'));
  await git(await connect(sandbox, { answer: () => 'accept', env: { HOST_TOKEN: 'secret' } }), emptyCommit);
  expect(ran(sandbox)).toBe('[]\n');
});

test.each(['commit -m x', 'commit -m x a'])('undo of %s restores every file that its hook staged', async (line) => {
  const sandbox = new Sandbox({ a: 'a', edited: 'e', clean: 'c' }).commitAll();
  script(sandbox, '.git/hooks/pre-commit', 'for f in a edited clean new; do echo hook > $f; done; git add -A');
  sandbox.write({ a: 'A', edited: 'E', new: 'N' });
  sandbox.git('add', 'a');
  const status = sandbox.git('status', '-s');
  const client = await connect(sandbox, { args: ['--allow', 'git-hooks'] });
  await client.ok('undo', { undo_id: (await git(client, line)).data.undo_id });
  expect(['a', 'edited', 'clean', 'new'].map((name) => sandbox.read(name))).toEqual(['A', 'E', 'c', 'N']);
  expect(sandbox.git('status', '-s')).toBe(status);
});

test.each([
  ['pre-commit', emptyCommit],
  ['post-checkout', 'switch -c side'],
  ['pre-push', 'push remote.git main'],
])('what a %s hook changes without staging has an undo of its own', async (hook, line) => {
  const sandbox = new Sandbox({ '.gitignore': 'remote.git' }).commitAll();
  sandbox.git('init', '--bare', 'remote.git');
  script(sandbox, `.git/hooks/${hook}`, 'echo hook > draft');
  sandbox.write({ draft: 'work' });
  const client = await connect(sandbox, { args: ['--allow', 'git-hooks', '--allow', 'git-network'] });
  const { text, data } = await git(client, line);
  const id = /changed draft\. To take that back, undo (\w+)/.exec(text)![1]!;
  if (hook !== 'pre-push') expect((await client.ok('undo', { undo_id: data.undo_id })).text).toContain(id);
  await client.ok('undo', { undo_id: id });
  expect(sandbox.read('draft')).toBe('work');
});

test.each(['commit -m x', 'commit -m x a'])('%s is rolled back if its hook stages a denied file', async (line) => {
  const sandbox = new Sandbox({ a: 'a', 'old.sec': 'o' }).commitAll();
  script(sandbox, '.git/hooks/pre-commit', 'git add -A');
  sandbox.write({ a: 'A', 'old.sec': 'O', 'new.sec': 'N' });
  sandbox.git('add', 'a');
  const state = () => [sandbox.git('status', '-s'), sandbox.git('rev-parse', 'HEAD'), sandbox.read('old.sec')];
  const before = state();
  const client = await connect(sandbox, { args: ['--allow', 'git-hooks', '--deny', '*.sec'] });
  expect(await refused(client, 'permission_denied', line)).not.toContain('.sec');
  expect(state()).toEqual(before);
});

test('a fast-forward does not ask about the hooks of a commit', async () => {
  const sandbox = withHusky();
  shell(sandbox, 'git switch -qc side; git commit -qn --allow-empty -m Side; git switch -q main', '.');
  const client = await connect(sandbox);
  await refused(client, 'confirmation_required', 'merge --ff-only --no-ff side');
  await git(client, 'merge --ff-only side');
  expect(ran(sandbox)).toBe('');
});

test('a submodule is added by a relative URL, and must be pushed first if the config says so', async () => {
  const sandbox = new Sandbox({ 'top/a': 'a' });
  addUserConfig(sandbox, '[protocol "file"]\nallow = always\n[push]\nrecurseSubmodules = check');
  shell(sandbox, 'git init -q; git add a; git commit -qm One', 'top');
  sandbox.git('-C', 'top', 'remote', 'add', 'origin', sandbox.path('up.git'));
  shell(sandbox, 'git clone -q --bare top up.git; git clone -q --bare top lib.git', '.');
  const client = await connect(sandbox, { args: ['--allow', 'git-network'] });
  expect((await git(client, 'submodule add ../lib.git lib', 'top')).text).toContain('Undo does not remove the clone');
  expect(sandbox.read('top/.gitmodules')).toContain('url = ../lib.git');
  shell(sandbox, 'git -C lib commit -q --allow-empty -m Inner; git commit -qam Outer', 'top');
  expect(await refused(client, 'conflict', 'push origin main', 'top')).toContain('First run push');
  await git(client, 'push', 'top/lib');
  await git(client, 'push origin main', 'top');
});
