import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { inUri, Sandbox, slashed } from '../support/sandbox.ts';
import { addUserConfig, git, refused, script, words } from './support.ts';

/** `origin.git`, and a clone `theirs` that pushes to it. */
function withRemote() {
  const sandbox = new Sandbox({ 'theirs/a.txt': 'a', 'theirs/.npmrc': 'one' });
  const theirs = (line: string) => sandbox.git('-C', 'theirs', ...words(line));
  for (const line of [
    'init',
    'init --bare ../origin.git',
    'add .',
    'commit -m One',
    'push ../origin.git main main:side',
  ])
    theirs(line);
  const advance = (content: string) => {
    sandbox.write({ 'theirs/.npmrc': content });
    for (const line of [`commit -am ${content}`, 'push ../origin.git main']) theirs(line);
  };
  return { sandbox, advance };
}

test('clone, fetch, pull and push with a local remote', async () => {
  const { sandbox, advance } = withRemote();
  const client = await connect(sandbox, { args: ['--allow', 'git-network'] });
  await git(client, 'clone origin.git');
  const mine = (line: string) => git(client, line, 'origin');
  const subjects = () => sandbox.git('-C', 'origin', 'log', '--format=%s', '--first-parent').split('\n');
  expect(sandbox.git('-C', 'origin', 'status', '-s')).toBe('');
  advance('two');
  await mine('fetch --all --prune');
  expect((await mine('pull')).text).not.toContain('npmrc');
  expect(sandbox.read('origin/.npmrc')).toBe('two');

  advance('three');
  await mine('commit --allow-empty -m Mine');
  expect((await client.ok('execute_git', { args: ['pull'], cwd: 'origin' })).text).toContain(
    'Pull with --rebase or --no-rebase',
  );
  await mine('pull --rebase');
  expect(subjects().slice(0, 2)).toEqual(['Mine', 'three']);
  advance('four');
  await mine('pull --no-rebase origin main');
  expect(subjects()[0]).toMatch(/^Merge branch 'main' of/);
  await mine('push');
  await mine('switch side');

  for (const line of ['commit --amend -m Rewritten', 'push -f --dry-run']) await mine(line);
  for (const line of [
    'push -f',
    'push --force-with-lease',
    'push origin +side',
    'push origin :side',
    'push -d origin side',
  ])
    expect(await refused(client, 'confirmation_required', line, 'origin'), line).toContain('git-force');
  await git(await connect(sandbox, { answer: () => 'accept' }), 'push -d origin side', 'origin');
  expect(sandbox.git('-C', 'origin.git', 'branch')).toBe('* main\n');
});

test('only https, ssh and local paths in scope are allowed, after the rewriting of URLs', async () => {
  const sandbox = new Sandbox({ link: { link: '../outside.git' } }).commitAll();
  sandbox.git('init', '--bare', '../outside.git');
  addUserConfig(sandbox, '[url "ext::"]\ninsteadOf = short:');
  const client = await connect(sandbox, { args: ['--allow', 'git-network'] });
  for (const url of [
    'http://example.invalid/r',
    'git://example.invalid/r',
    'ext::true',
    'short:true',
    '../outside.git',
    'link',
    `file://${inUri(sandbox.path('../outside.git'))}`,
  ])
    for (const line of [`fetch ${url}`, `push ${url} main`, `clone ${url} copy`]) {
      expect(await refused(client, 'permission_denied', line)).toMatch(/Only https, ssh|outside the roots/);
    }
});

test('a local URL is judged as git will read it', async () => {
  const sandbox = new Sandbox().commitAll();
  for (const folder of ['inside.git', '../outside.git', '~root']) sandbox.git('init', '--bare', sandbox.path(folder));
  // A clone does not read this.
  sandbox.git('config', `url.${sandbox.path('inside.git')}.insteadOf`, '../outside.git');
  const client = await connect(sandbox, { args: ['--allow', 'git-network'] });
  expect(await refused(client, 'permission_denied', 'clone ../outside.git copy')).toContain('outside the roots');
  await refused(client, 'file_not_found', 'fetch ~root');
});

test("ssh runs through the user's own command, after a confirmation that shows the URL", async () => {
  const { sandbox } = withRemote();
  // It stands in for ssh: the last argument is the command for the far end.
  addUserConfig(
    sandbox,
    `[core]\nsshCommand = ${script(sandbox, '../ssh', 'for last; do :; done; exec sh -c "$last"')}\n[ssh]\nvariant = simple`,
  );
  const url = `git@example.invalid:${slashed(sandbox.path('origin.git'))}`;
  expect(await refused(await connect(sandbox), 'confirmation_required', `clone ${url} copy`)).toContain(
    `reach ${url}?`,
  );
  expect(sandbox.exists('copy')).toBe(false);
  await git(await connect(sandbox, { answer: () => 'accept' }), `clone ${url} copy`);
  expect(sandbox.read('copy/a.txt')).toBe('a');
});

test('over https, a missing password fails at once, and a credential helper of the user supplies it', async () => {
  needs('openssl');
  const { sandbox } = withRemote();
  sandbox.git('-C', 'origin.git', 'update-server-info');
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert';
  execFileSync('openssl', words(request), { cwd: sandbox.home, stdio: 'pipe' });
  const server = createServer(
    { key: sandbox.read('../home/key'), cert: sandbox.read('../home/cert') },
    ({ url, headers }, response) => {
      const file = `.${url!.split('?')[0]}`;
      if (headers.authorization !== `Basic ${btoa('me:pass')}`)
        response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
      else if (sandbox.exists(file)) response.end(sandbox.bytes(file));
      else response.writeHead(404).end();
    },
  ).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  addUserConfig(sandbox, `[http]\nsslCAInfo = ${slashed(sandbox.path('../home/cert'))}`);

  const client = await connect(sandbox, { args: ['--allow', 'git-network'] });
  const clone = `clone https://127.0.0.1:${(server.address() as AddressInfo).port}/origin.git copy`;
  expect((await client.ok('execute_git', { args: words(clone) })).text).toContain('git needs a password');
  addUserConfig(
    sandbox,
    `[credential]\nhelper = ${script(sandbox, '../helper', 'echo username=me; echo password=pass')}`,
  );
  await git(client, clone);
  expect(sandbox.read('copy/a.txt')).toBe('a');
});

test('no spelling of `remote` changes a remote through the read-only tool', async () => {
  const sandbox = new Sandbox().commitAll();
  sandbox.git('remote', 'add', 'origin', '../one.git');
  const config = sandbox.read('.git/config');
  const client = await connect(sandbox, { args: ['--read-only'] });
  for (const flags of ['-v', '--verbose', '-vv', '-v -v']) {
    for (const change of ['set-url origin ../two.git', 'add other ../two.git', 'remove origin', 'rename origin x'])
      expect((await client.call('git', { args: words(`remote ${flags} ${change}`) })).error, change).toBeDefined();
  }
  expect(sandbox.read('.git/config')).toBe(config);
  for (const line of ['remote -v', 'remote -v get-url origin'])
    expect((await client.ok('git', { args: words(line) })).data.stdout).toBe(sandbox.git(...words(line)));
});

test.each(['--rebase', '--no-rebase'])('pull %s changes nothing once the upstream branch is gone', async (style) => {
  const { sandbox } = withRemote();
  sandbox.git('clone', 'origin.git', 'mine');
  const mine = (line: string) => sandbox.git('-C', 'mine', ...words(line));
  for (const line of ['switch -c feature', 'commit --allow-empty -m Mine', 'push -u origin feature']) mine(line);
  const client = await connect(sandbox, { args: ['--allow', 'git-network'] });
  await git(client, `pull ${style} --prune`, 'mine');
  sandbox.git('-C', 'origin.git', 'branch', '-D', 'feature');
  const reply = await client.ok('execute_git', { args: ['pull', style, '--prune'], cwd: 'mine' });
  expect([reply.data.exit_code, mine('log --format=%s')]).toEqual([128, 'Mine\nOne\n']);
  expect(reply.text).toContain('deleted');
});

test('merge FETCH_HEAD takes every branch that was fetched for it', async () => {
  const { sandbox, advance } = withRemote();
  sandbox.git('clone', 'origin.git', 'mine');
  advance('two');
  const client = await connect(sandbox, { args: ['--allow', 'git-network'] });
  await git(client, 'fetch origin side main', 'mine');
  const narrow = await connect(sandbox, { args: ['--deny', '.npmrc'] });
  await refused(narrow, 'permission_denied', 'merge FETCH_HEAD', 'mine');
  expect(sandbox.read('mine/.npmrc')).toBe('one');
  await git(client, 'merge FETCH_HEAD', 'mine');
  expect(sandbox.read('mine/.npmrc')).toBe('two');
});
