import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { inUri, Sandbox, slashed } from '../support/sandbox.ts';
import { commit, git, lines, refused, words } from './support.ts';
import { shell } from './untidy.ts';

const network = ['--allow', 'git-network'];
const sh = (sandbox: Sandbox, text: string) => shell(sandbox, text, '.');
const subjects = (sandbox: Sandbox) => sandbox.git('log', '--format=%s').trim().split('\n');

test('part of a file is staged, and a commit travels as a mail', async () => {
  const sandbox = new Sandbox({ a: lines('a'), '.gitignore': '*.txt\n' }).commitAll();
  sandbox.write({
    a: lines('a').replace('line 0', 'first').replace('line 19', 'last'),
    'message.txt': 'From a file\n',
  });
  const client = await connect(sandbox);
  const stdin = '--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n-a line 0\n+a first\n a line 1';
  expect((await client.ok('git', { args: words('apply --cached --check'), stdin })).data.exit_code).toBe(0);
  await client.fails('invalid_request', 'git', { args: words('apply --cached'), stdin });
  await client.ok('execute_git', { args: words('apply --cached'), stdin });
  await git(client, '-c core.editor=true -c user.name=Other commit -F message.txt');
  expect(sandbox.git('show', 'HEAD:a')).toBe(lines('a').replace('line 0', 'first'));
  await refused(client, 'permission_denied', 'commit -aF ../home/.gitconfig');

  sandbox.write({ 'mail.txt': (await git(client, 'format-patch --stdout -1 --color=never')).data.stdout });
  for (const line of ['reset --hard HEAD~', 'am mail.txt']) await git(client, line);
  expect(sandbox.git('log', '-1', '--format=%an: %s')).toBe('Other: From a file\n');
});

test('history is rewritten by a to-do list, which runs no program', async () => {
  needs("git's shell");
  const sandbox = new Sandbox().commitAll();
  for (const name of ['one', 'two', 'three']) commit(sandbox, name, { [name]: name });
  const client = await connect(sandbox);
  const rebase = (stdin: string) => ({ args: words('rebase -i HEAD~3'), stdin });
  await client.fails('operation_not_supported', 'execute_git', rebase('pick HEAD\nexec touch ran'));
  await refused(client, 'invalid_request', 'rebase -i HEAD~3');
  const { text } = await client.ok(
    'execute_git',
    rebase('# order\nreword HEAD three\npick HEAD~2 $(touch ran)\ndrop HEAD~1'),
  );
  expect(text).toContain('commit --amend -m');
  for (const line of ['commit --amend -m third', 'rebase --continue']) await git(client, line);
  expect([subjects(sandbox), sandbox.exists('ran')]).toEqual([['one', 'third', 'Initial commit'], false]);
  sandbox.write({ three: 'fixed' });
  for (const line of ['commit -a --fixup HEAD~', 'rebase --autosquash HEAD~3']) await git(client, line);
  expect([subjects(sandbox).length, sandbox.git('show', 'HEAD~:three')]).toEqual([3, 'fixed']);
});

test('bisect finds a commit without naming its hidden files', async () => {
  needs("git's shell");
  const sandbox = new Sandbox({ a: 'good' }).commitAll();
  for (const name of ['one', 'two']) commit(sandbox, name, { [name]: name });
  commit(sandbox, 'culprit', { a: 'bad', 'hidden.p12': '' });
  commit(sandbox, 'four', { four: '' });
  const client = await connect(sandbox);
  let { text } = await git(client, 'bisect start HEAD HEAD~4');
  while (text.includes('Bisecting')) ({ text } = await git(client, `bisect ${sandbox.read('a')}`));
  expect(text).toContain(`${sandbox.git('rev-parse', 'main~').trim()} is the first`);
  expect(text).not.toContain('hidden');
  expect((await git(client, 'bisect reset')).text).toContain('On branch main');
});

test('bisect start takes paths, and says so when a word that names no commit becomes one', async () => {
  needs("git's shell");
  const sandbox = new Sandbox({ a: '0' }).commitAll();
  for (const name of ['a', "it's", "it's", "it's", 'a', 'a', 'a', 'a', 'a', 'a'])
    commit(sandbox, name, { [name]: sandbox.git('rev-parse', 'HEAD') });
  const client = await connect(sandbox);
  await git(client, "bisect start HEAD HEAD~10 -- it's");
  await git(client, 'bisect good');
  expect(sandbox.git('log', '-1', '--format=%s').trim()).toBe("it's");
  expect((await git(client, 'bisect start main v9')).text).toContain('v9 names no commit');
  expect(sandbox.git('rev-parse', 'refs/bisect/bad')).toBe(sandbox.git('rev-parse', 'main'));
});

test('config is read with secrets masked, and only plain keys are written', async () => {
  const sandbox = new Sandbox({ '.env': '[a]\nb = SECRET\n' }).commitAll();
  sh(sandbox, 'git config http.extraHeader SECRET; git config my.token SECRET; git config include.path ../.env');
  sh(
    sandbox,
    'git remote add origin https://me:SECRET@example.invalid/r; git config url.https://SECRET@example.invalid/.insteadOf x:',
  );
  const client = await connect(sandbox);
  for (const line of [
    'config --list --show-origin',
    'config --get-regexp .',
    'config my.token',
    'config remote.origin.url',
  ])
    expect((await git(client, line)).text, line).not.toMatch(/SECRET|a\.b/);
  await git(client, 'config pull.rebase true');
  for (const line of ['config pull.rebase', 'config --global user.name', 'config --get-regexp ^user'])
    expect((await client.ok('git', { args: words(line) })).data.stdout).toBe(sandbox.git(...words(line)));
  for (const line of [
    'core.hooksPath x',
    'alias.x !y',
    'credential.helper x',
    'branch.main.remote ../x',
    '--global user.name x',
  ])
    expect((await refused(client, 'operation_not_supported', `config ${line}`)).split('\n')).toHaveLength(2);
  for (const url of ['ext::true', '../outside'])
    await refused(client, 'permission_denied', `remote set-url origin ${url}`);
});

test('submodules are added, cloned and updated, each within the scope', async () => {
  const sandbox = new Sandbox({ 'lib/l': 'one', 'lib/vendor/v': 'v', 'app/a': 'a' });
  sh(sandbox, 'for r in lib app; do (cd $r; git init -q; git add .; git commit -qm One); done');
  const client = await connect(sandbox, { args: network });
  for (const line of [`submodule add ${slashed(sandbox.path('lib'))} deps/lib`, 'commit -m Add'])
    await git(client, line, 'app');
  await git(client, 'clone --recurse-submodules app copy');
  expect([sandbox.read('copy/deps/lib/l'), sh(sandbox, 'git -C copy status -s')]).toEqual(['one', '']);

  sh(sandbox, 'cd lib; printf two > l; git commit -qam Two');
  for (const line of ['submodule update --remote', 'commit -am Bump']) await git(client, line, 'app');
  await git(client, 'pull --recurse-submodules', 'copy');
  expect(sandbox.read('copy/deps/lib/l')).toBe('two');
  expect((await git(client, 'submodule status', 'copy')).data.stdout).toBe(sh(sandbox, 'git -C copy submodule status'));

  sh(sandbox, 'git clone -q app plain');
  const narrow = await connect(sandbox, { args: [...network, '--deny', 'plain/deps/lib/vendor'] });
  await refused(narrow, 'permission_denied', 'submodule update --init', 'plain');
  expect(sandbox.exists('plain/deps/lib/l')).toBe(false);
  await git(client, 'submodule update --init', 'plain');
  expect(sandbox.read('plain/deps/lib/l')).toBe('two');
});

test('a partial, sparse clone fetches what it lacks with git-network, and otherwise says so', async () => {
  const sandbox = new Sandbox({ 'origin/a': 'one', 'origin/in/b': 'b', 'origin/out/c': 'c' });
  sh(
    sandbox,
    'cd origin; git init -q; git add .; git commit -qm One; printf two > a; git commit -qam Two; git config uploadpack.allowFilter true',
  );
  const client = await connect(sandbox, { args: network });
  await git(client, `clone --filter=blob:none file://${inUri(sandbox.path('origin'))} copy`);
  const show = { args: ['show', 'HEAD~:a'], cwd: 'copy' };
  expect((await (await connect(sandbox)).ok('git', show)).text).toContain('git-network');
  expect((await client.ok('git', show)).data.stdout).toBe('one');
  for (const line of ['sparse-checkout init --cone', 'sparse-checkout set in']) await git(client, line, 'copy');
  expect(['a', 'in/b', 'out/c'].map((name) => sandbox.exists(`copy/${name}`))).toEqual([true, true, false]);
});

test('LFS content is uploaded and downloaded with no question', async () => {
  needs('git-lfs');
  const sandbox = new Sandbox();
  sh(sandbox, 'git lfs install --skip-repo; git init -q --bare origin.git');
  const client = await connect(sandbox, { args: network });
  const url = `file://${inUri(sandbox.path('origin.git'))}`;
  await git(client, `clone ${url} mine`);
  sandbox.write({ 'mine/big.bin': 'large content' });
  for (const line of ['lfs track *.bin', 'add -A', 'commit -m Big', 'push origin HEAD:main'])
    await git(client, line, 'mine');
  expect((await git(client, 'lfs ls-files -n', 'mine')).data.stdout).toBe('big.bin\n');
  expect(sh(sandbox, 'git -C origin.git show main:big.bin')).toContain('oid sha256');
  await git(client, `clone ${url} theirs`);
  expect(sandbox.read('theirs/big.bin')).toBe('large content');
  await git(client, 'commit --allow-empty -m Later', 'theirs');

  // Without leave to reach the remote, only what has been downloaded is checked out.
  sandbox.write({ 'mine/new.bin': 'new content' });
  sh(
    sandbox,
    'cd mine; git add -A; git commit -qm New; git push -q origin HEAD:main; cd ../theirs; git fetch -q; rm big.bin',
  );
  const offline = await connect(sandbox, { answer: () => 'accept' });
  const { text } = await git(offline, 'reset --hard origin/main', 'theirs');
  expect(text).toContain('Run lfs pull');
  expect(text).not.toContain('Error');
  expect(sandbox.read('theirs/big.bin')).toBe('large content');
  expect(sandbox.read('theirs/new.bin')).toContain('oid sha256');
  await git(offline, 'lfs pull', 'theirs');
  expect([sandbox.read('theirs/new.bin'), offline.questions.length]).toEqual(['new content', 1]);
  await git(offline, `clone ${url} third`);
  expect(sandbox.read('third/new.bin')).toBe('new content');
});
