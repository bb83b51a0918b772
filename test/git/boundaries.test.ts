import fs from 'node:fs';
import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox, slashed } from '../support/sandbox.ts';
import { addUserConfig, commit, git, refused, script, words } from './support.ts';
import { marker, shell } from './untidy.ts';

const network = ['--allow', 'git-network'];
const sh = (sandbox: Sandbox, text: string) => shell(sandbox, text, '.');

test.each([
  ['a pointer file', 'echo "gitdir: $PWD/../outside/.git" > app/.git'],
  ['a link', 'ln -s ../../outside/.git app/.git'],
  [
    'a common directory',
    'mkdir app/.git; cp ../outside/.git/HEAD app/.git; echo ../../../outside/.git > app/.git/commondir',
  ],
  ['alternates', 'git clone -q --shared ../outside app'],
  [
    'a link in its git directory',
    'git clone -q ../outside app; rm -r app/.git/objects; ln -s ../../../outside/.git/objects app/.git',
  ],
])('a repository that reaches outside the roots by %s is opened only after a yes', async (_, setUp) => {
  const sandbox = new Sandbox({ '../outside/private': marker, 'app/': '' });
  sh(
    sandbox,
    `export GIT_DEFAULT_REF_FORMAT=files; (cd ../outside; git init -q; git add .; git commit -qm One); ${setUp}`,
  );
  const client = await connect(sandbox, { args: network });
  const show = { args: ['show', 'HEAD:private'], cwd: 'app' };
  await client.fails('confirmation_required', 'git', show);
  await refused(client, 'confirmation_required', 'clone app copy');
  const agreeing = await connect(sandbox, { answer: () => 'accept' });
  for (const tool of ['execute_git', 'git']) expect((await agreeing.ok(tool, show)).data.stdout).toBe(marker);
  expect(agreeing.questions).toHaveLength(1);
});

test("a linked work tree's core.worktree is refused, and one whose repository lies outside works", async () => {
  const sandbox = new Sandbox({ '../main/a': 'a', '../elsewhere/a': marker });
  sh(sandbox, 'cd ../main; git init -q; git add .; git commit -qm One; git worktree add -q ../root/linked');
  const client = await connect(sandbox);
  await git(client, 'commit --allow-empty -m Two', 'linked');
  sh(
    sandbox,
    'cd linked; git config extensions.worktreeConfig true; git config --worktree core.worktree "$PWD/../../elsewhere"',
  );
  await refused(client, 'operation_not_supported', 'diff', 'linked');
});

test('git does not help a client to put a git directory together', async () => {
  const sandbox = new Sandbox({ 'x/H': 'ref: refs/heads/main\n', 'x/objects/o': '', 'x/refs/r': '' }).commitAll();
  const client = await connect(sandbox, { args: network });
  await refused(client, 'permission_denied', 'mv x/H x/HEAD');
  const stdin = 'diff --git a/x/H b/x/HEAD\nrename from x/H\nrename to x/HEAD\n';
  await client.fails('permission_denied', 'execute_git', { args: ['apply'], stdin });
  sh(sandbox, 'git switch -qc fixture; git mv x/H x/HEAD; git commit -qm Fixture; git switch -q main');
  await refused(client, 'confirmation_required', 'switch fixture');
  await git(await connect(sandbox, { answer: () => 'accept' }), 'switch fixture');
  expect(await refused(client, 'permission_denied', 'push ./x main')).toContain('not a bare repository');
});

test('a hook is judged where it will run from', async () => {
  const sandbox = new Sandbox({ a: 'a' }).commitAll();
  const record = `echo ran >> ${slashed(sandbox.path('../ran'))}`;
  sh(sandbox, 'git clone -q . peer; echo peer > .git/info/exclude; git -C peer config core.hooksPath hooks');
  script(sandbox, 'peer/.git/hooks/post-receive', record);
  sandbox.git('switch', '-c', 'side');
  script(sandbox, 'tools/after', record);
  sandbox.commitAll().git('switch', 'main');
  fs.symlinkSync('../../tools/after', sandbox.path('.git/hooks/post-checkout'));
  const client = await connect(sandbox, { args: network });
  for (const line of ['push peer main:x', 'switch side']) await refused(client, 'confirmation_required', line);
  expect(sandbox.exists('../ran')).toBe(false);
  sandbox.run(['trust', 'peer', '--root', '.']);
  await git(client, 'push peer main:x');
  await git(await connect(sandbox, { answer: () => 'accept' }), 'switch side');
  expect(sandbox.read('../ran')).toBe('ran\nran\n');
});

test('no setting, pattern or message tells of what is hidden', async () => {
  const sandbox = new Sandbox({
    a: 'a\n',
    [`hr/${marker}`]: marker,
    '.mailmap': `${marker} <test@example.com>\n`,
  }).commitAll();
  sh(
    sandbox,
    `git config commit.verbose 2; git worktree add -q -b side ../${marker}; touch -t 200101010000 hr/*; echo >> .mailmap`,
  );
  const client = await connect(sandbox, { args: ['--deny', 'hr', '--deny', '.mailmap'] });
  const textOf = async (line: string) => (await client.call('execute_git', { args: words(line) })).text;
  const all =
    'commit -m x|switch side|branch -D side|add -N -n .|log|show -s|shortlog -s|blame a|log --format=%aN -- a|commit --dry-run';
  for (const line of all.split('|')) expect(await textOf(line), line).not.toContain(marker);
  expect(await textOf('blame a')).toContain('(Test ');
  for (const line of ['add -n', 'rm -n --cached', 'restore', 'commit -m x', 'stash --', 'clean -n', 'reset --'])
    expect((await textOf(`${line} h?/M*`)).replaceAll('h?/M*', ''), line).toBe(
      (await textOf(`${line} h?/Z*`)).replaceAll('h?/Z*', ''),
    );
  expect((await git(await connect(sandbox), 'log')).text).toContain(marker);
});

test('a patch cannot copy, probe or merge in a hidden file', async () => {
  const sandbox = new Sandbox({ a: 'a\n', secret: `known\n${marker}\n` }).commitAll();
  const id = sandbox.git('rev-parse', '--short', 'HEAD:secret').trim();
  const copy = 'diff --git a/secret b/copy\ncopy from secret\ncopy to copy\n';
  const mail = `From: A <a@example.com>\nSubject: Copy\nContent-Transfer-Encoding: base64\n\n${btoa(`---\n${copy}`)}\n`;
  const client = await connect(sandbox, { args: ['--deny', 'secret'] });
  for (const [line, stdin] of [
    ['apply', copy],
    ['apply --check', copy],
    ['am', mail],
  ] as const)
    await client.fails('permission_denied', 'execute_git', { args: words(line), stdin });
  const stdin = `diff --git a/a b/a\nindex ${id}..1234567 100644\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-known\n+x\n`;
  await client.ok('execute_git', { args: words('apply --3way --unidiff-zero'), stdin });
  expect(sandbox.read('a')).toBe('a\n');
  await (await connect(sandbox)).ok('execute_git', { args: ['am'], stdin: mail });
  expect(sandbox.read('copy')).toContain(marker);
});

test('what a remote would lose is found by a dry run, however it is spelled', async () => {
  const sandbox = new Sandbox({ a: 'a' }).commitAll();
  commit(sandbox, 'Theirs', { b: 'b' });
  sh(
    sandbox,
    'git branch other; git tag v1; git clone -q --bare . origin.git; git remote add origin origin.git; git branch -qD other',
  );
  sh(sandbox, 'echo origin.git > .git/info/exclude; git reset -q --hard HEAD~; git tag -f v1');
  const refs = () => sandbox.git('-C', 'origin.git', 'for-each-ref');
  const before = refs();
  const client = await connect(sandbox, { args: network });
  for (const line of [
    `push origin ${'0'.repeat(40)}:refs/heads/other`,
    'push -f origin v1',
    'push --prune --all origin',
  ])
    expect(await refused(client, 'confirmation_required', line), line).toContain('git-force');
  sandbox.git('config', 'remote.origin.push', '+refs/heads/*:refs/heads/*');
  await refused(client, 'confirmation_required', 'push origin main');
  expect(refs()).toBe(before);
  await git(client, 'push -f origin main:fresh');

  const agreeing = await connect(sandbox, { answer: () => 'accept' });
  for (const line of ['fetch origin', 'ls-remote origin', 'push origin main']) await git(agreeing, line);
  expect(agreeing.questions).toEqual([
    expect.stringContaining('reach'),
    expect.stringContaining('force-push refs/heads/main'),
  ]);
});

test("rules follow a history to a clone or a fetch from a server, and to a submodule's work tree", async () => {
  const sandbox = new Sandbox({ 'app/secret': marker, 'app/a': 'a' });
  sh(
    sandbox,
    'cd app; git init -q; git add .; git commit -qm One; git clone -q --bare . ../../server.git; git init -q ../fresh',
  );
  const ssh = script(sandbox, '../ssh', 'for last; do :; done; exec sh -c "$last"');
  addUserConfig(sandbox, `[core]\nsshCommand = ${ssh}\n[ssh]\nvariant = simple`);
  const [url, id] = [
    `git@example.invalid:${slashed(sandbox.path('../server.git'))}`,
    sh(sandbox, 'git -C app rev-parse HEAD').trim(),
  ];
  const client = await connect(sandbox, { args: [...network, '--deny', 'app/secret', '--deny', 'super/lib/secret'] });
  await refused(client, 'permission_denied', `clone ${url} copy`);
  await git(client, `fetch --dry-run ${url} main`, 'fresh');
  expect(sh(sandbox, 'git -C fresh count-objects')).toMatch(/^0 objects/);
  for (const line of [`fetch ${url} main:theirs`, `pull ${url} main`, `show ${id}:secret`, `show ${id}`])
    await refused(client, 'permission_denied', line, 'fresh');
  expect([sandbox.exists('copy'), sh(sandbox, 'git -C fresh for-each-ref')]).toEqual([false, '']);
  await git(client, `fetch ${url}`, 'app');

  sh(
    sandbox,
    'git init -q super; cd super; git -c protocol.file.allow=always submodule -q add "$PWD/../app" lib; git -C lib worktree add -q ../../twin',
  );
  await refused(client, 'permission_denied', 'show HEAD:secret', 'twin');
  await git(await connect(sandbox, { args: network }), `clone ${url} copy`);
});

test('a git that would ignore the hardening is refused', async () => {
  needs('a shell');
  const sandbox = new Sandbox().commitAll();
  script(sandbox, '../old/git', 'echo git version 2.30.2');
  const client = await connect(sandbox, { env: { PATH: `${sandbox.path('../old')}${delimiter}${sandbox.env.PATH}` } });
  expect(await refused(client, 'operation_not_supported', 'status')).toContain('2.34 or later');
});

test('a changed protected file is named with its cure, and moves whole with its folder', async () => {
  const sandbox = new Sandbox({ 'pkg/.env': `A=${marker}`, 'pkg/a': 'a' }).commitAll();
  const client = await connect(sandbox);
  await client.ok('move', { source: 'pkg', destination: 'lib' });
  for (const line of ['add -A', 'commit -m Moved', 'mv lib src', 'commit -m Again'])
    expect((await git(client, line)).text).not.toContain(marker);
  expect([sandbox.git('ls-tree', '-r', '--name-only', 'HEAD'), sandbox.git('status', '-s')]).toEqual([
    'src/.env\nsrc/a\n',
    '',
  ]);
  sandbox.write({ 'src/.env': 'A=edited' });
  expect((await git(client, 'status')).text).toMatch(/src\/\.env.*--unprotect/);
  expect(await refused(client, 'permission_denied', 'stash')).toMatch(/src\/\.env.*--unprotect/);
});

test('an ambiguous name is open to git only if no version of it is a secret', async () => {
  const block = (kind: string, body: string) => `-----BEGIN ${kind}-----\n${body}\n-----END ${kind}-----\n`;
  const sandbox = new Sandbox({
    'ca.pem': block('CERTIFICATE', 'one'),
    'was.pem': block('PRIVATE KEY', marker),
  }).commitAll();
  sandbox.write({
    'ca.pem': block('CERTIFICATE', 'two'),
    'was.pem': block('CERTIFICATE', 'two'),
    'new.pem': block('PRIVATE KEY', marker),
  });
  const client = await connect(sandbox);
  for (const line of ['diff', 'show', 'log -p', 'grep BEGIN']) {
    const { text } = await git(client, line);
    expect(text, line).toContain('ca.pem');
    expect(text, line).not.toMatch(/MARKER|PRIVATE/);
  }
  await refused(client, 'permission_denied', 'show HEAD:was.pem');
  for (const line of ['add -A', 'commit -m Renewed']) await git(client, line);
  expect(sandbox.git('show', '--name-only', '--format=')).toBe('ca.pem\n');
});

test('a repository is moved or deleted after a confirmation, and comes back', async () => {
  const sandbox = new Sandbox({ 'app/a': 'a' });
  sh(sandbox, 'cd app; git init -q; git add .; git commit -qm One');
  const client = await connect(sandbox);
  await client.fails('confirmation_required', 'move', { source: 'app', destination: 'moved' });
  await client.fails('confirmation_required', 'delete', { path: 'app', recursive: true });
  const agreeing = await connect(sandbox, { answer: () => 'accept' });
  await agreeing.fails('permission_denied', 'delete', { path: 'app/.git', recursive: true });
  await agreeing.ok('move', { source: 'app', destination: 'moved' });
  const { data } = await agreeing.ok('delete', { path: 'moved', recursive: true });
  expect(sandbox.snapshot()).toEqual({});
  await agreeing.ok('undo', { undo_id: data.undo_id });
  expect(sh(sandbox, 'git -C moved log --format=%s')).toBe('One\n');
});

test('so is a bare repository, but only as a whole', async () => {
  const sandbox = new Sandbox({ 'app/a': 'a' });
  sh(sandbox, 'cd app; git init -q; git add .; git commit -qm One; git clone -q --bare . ../copy.git');
  const client = await connect(sandbox);
  await client.fails('confirmation_required', 'move', { source: 'copy.git', destination: 'moved.git' });
  await client.fails('confirmation_required', 'delete', { path: 'copy.git', recursive: true });
  const agreeing = await connect(sandbox, { answer: () => 'accept' });
  await agreeing.fails('permission_denied', 'delete', { path: 'copy.git/refs', recursive: true });
  await agreeing.fails('permission_denied', 'move', { source: 'copy.git/config', destination: 'config' });
  await agreeing.fails('permission_denied', 'move', { source: 'copy.git', destination: 'other/.git' });
  const moved = await agreeing.ok('move', { source: 'copy.git', destination: 'moved.git' });
  await agreeing.ok('delete', { path: 'moved.git', recursive: true });
  expect([sandbox.exists('copy.git'), sandbox.exists('moved.git')]).toEqual([false, false]);
  await agreeing.ok('undo', { since: moved.data.undo_id });
  expect(sh(sandbox, 'git --git-dir copy.git log --format=%s')).toBe('One\n');
});
