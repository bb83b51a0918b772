import fs from 'node:fs';
import { beforeEach, describe, expect, test } from 'vitest';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { during, savedIn, shell } from './support.ts';

describe("the user's own work beside a program", () => {
  beforeEach(() => needs('bubblewrap'));

  test('a file whose name is not UTF-8 is read-only, and with no sandbox it is asked about', async () => {
    const sandbox = new Sandbox({ 'plain.txt': 'old' });
    const misnamed = Buffer.from(sandbox.path('caf\xE9.txt'), 'latin1');
    fs.writeFileSync(misnamed, 'old');
    const { data } = await (await shell(sandbox)).sh('cat caf*; for f in *.txt; do rm "$f"; echo new > "$f"; done');
    expect([data.stdout, fs.readFileSync(misnamed, 'utf8'), sandbox.read('plain.txt')]).toEqual([
      'old',
      'old',
      'new\n',
    ]);
    const { client, sh } = await shell(sandbox, ['--allow', 'unconfined']);
    await client.fails('confirmation_required', 'execute', { command: 'sh', args: ['-c', 'rm caf*'] });
    sandbox.write({ '.gitignore': 'out', 'out/': '' });
    fs.renameSync(misnamed, Buffer.from(sandbox.path('out/caf\xE9.txt'), 'latin1'));
    await sh('true');
    expect((await (await shell(sandbox)).sh('rm out/*')).data.exit_code).toBe(0);
  });

  test('a file that the config of git includes is protected', async () => {
    const sandbox = new Sandbox({ 'team.cfg': '' }).commitAll();
    sandbox.git('config', 'include.path', '../team.cfg');
    sandbox.git('config', '--add', 'include.path', '../absent.cfg');
    const { sh, client } = await shell(sandbox);
    fs.renameSync(sandbox.path('.git/config'), sandbox.path('linked'));
    sandbox.write({ '.git/config': { link: '../linked' } });
    expect((await sh('echo >> linked')).data.stderr).toMatch(/read-only/i);
    await sh('echo "[a]" > team.cfg; echo "[a]" > absent.cfg');
    await client.fails('confirmation_required', 'write', { path: 'team.cfg', content: '[a]', overwrite: true });
    expect([sandbox.read('team.cfg'), sandbox.exists('absent.cfg')]).toEqual(['', false]);
    await (await shell(sandbox, ['--unprotect', 'team.cfg'])).sh('echo "[a]" > team.cfg');
    expect(sandbox.read('team.cfg')).toBe('[a]\n');
  });

  test.each([
    ['out of scope has appeared', (sandbox: Sandbox) => sandbox.write({ private: { link: 'docs' } })],
    ['given hooks', (sandbox: Sandbox) => sandbox.git('config', 'core.hooksPath', 'docs')],
  ])('a background program is stopped: %s', async (reason, act) => {
    const sandbox = new Sandbox({ 'docs/a': '' }).commitAll();
    const { client, start } = await shell(sandbox, ['--deny', 'private']);
    const id = await start('echo up; sleep 300');
    await client.ok('process', { ...id, wait_for: 'up' });
    act(sandbox);
    expect((await client.ok('process', { ...id, wait_ms: 20_000 })).text).toContain(reason);
  });

  test('a file that was there stays, though a new secret shares its line', async () => {
    const line = 'API_URL=https://api.example.com/v1\n';
    const sandbox = new Sandbox({ README: line });
    const save = (): void => {
      sandbox.write({ '.env': line, saved: `${line}more` });
      fs.renameSync(sandbox.path('saved'), sandbox.path('README'));
    };
    const { data } = await during(sandbox, [], save, 'echo no answer from https://api.example.com/v1');
    expect([sandbox.read('README'), data.stdout]).toEqual([
      `${line}more`,
      'no answer from https://api.example.com/v1\n',
    ]);
  });

  test.each([
    ['true', true],
    ['echo bad >> .husky/pre-commit', false],
  ])('a hook that a checkout brings stays only as it was committed: %s', async (text, stays) => {
    const sandbox = new Sandbox({ a: '' }).commitAll();
    sandbox.git('switch', '-c', 'hooks');
    sandbox.write({ '.husky/pre-commit': 'lint' });
    sandbox.commitAll();
    sandbox.git('switch', '-');
    await during(sandbox, [], () => sandbox.git('switch', 'hooks'), text);
    expect(sandbox.exists('.husky/pre-commit')).toBe(stays);
  });

  test('a repository that is moved in keeps its git directory, unless the program has written in it', async () => {
    for (const text of ['true', 'echo >> moved/.git/config']) {
      const [sandbox, other] = [new Sandbox(), new Sandbox({ a: '1' }).commitAll()];
      await during(sandbox, [], () => fs.renameSync(other.root, sandbox.path('moved')), text);
      expect(sandbox.exists('moved/.git')).toBe(text === 'true');
    }
  });

  test.each(['d', 'f'])('an old entry keeps a denied name only if it came from outside: %s', async (name) => {
    const files = { 'd/a': '', f: '' };
    const [sandbox, outside, own] = [new Sandbox(files), new Sandbox(files), new Sandbox(files)];
    const move = () => fs.renameSync(outside.path(name), sandbox.path('private'));
    await during(sandbox, ['--deny', 'private'], move, 'true');
    await (await shell(own, ['--deny', 'private'])).sh(`mv ${name} private; touch ${name}`);
    expect([sandbox.exists('private'), own.exists('private')]).toEqual([true, false]);
  });

  test('a work tree that the user adds stays', async () => {
    const sandbox = new Sandbox({ a: '' }).commitAll();
    await during(sandbox, [], () => sandbox.git('worktree', 'add', 'added'), 'cp -r added copy');
    expect([sandbox.exists('added/.git'), sandbox.exists('copy/.git')]).toEqual([true, false]);
  });

  test('undo sets aside what may have taken in an ignored file, and the reply names a mode that it leaves', async () => {
    const logs = { 'a.log': 'a long first log', 'b.log': 'a long second log' };
    const sandbox = new Sandbox({ '.gitignore': '*.log', all: '', 'd/e': '', ...logs }).commitAll();
    const { sh, client } = await shell(sandbox);
    const { data, text } = await sh(
      'gzip -c a.log > a.gz; echo cut > a.log; cat b.log >> all; echo > b.log; chmod 777 d',
    );
    const undone = await client.ok('undo', { undo_id: data.undo_id });
    expect([sandbox.exists('a.gz'), sandbox.read('all'), savedIn(undone.text, 'all')]).toEqual([
      false,
      '',
      logs['b.log'],
    ]);
    expect(text).toContain('mode of a folder: d');
  });
});
