import fs from 'node:fs';
import { beforeEach, describe, expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { during, patiently, secret, shell } from './support.ts';

const setting = `TOKEN=${secret}\n`;

describe('what becomes hidden while a program runs', () => {
  beforeEach(() => needs('bubblewrap'));

  test.each(['.env', 'private/x'])('the content of %s is kept from its output and its files', async (name) => {
    const text = `echo before; cat ${name}; grep -H TOKEN ${name}; cp ${name} copy; cp ${name} /tmp/copy; echo fine > kept`;
    const sandbox = new Sandbox();
    const reply = await during(sandbox, ['--deny', 'private'], () => sandbox.write({ [name]: setting }), text);
    expect(reply.data.stdout).toMatch(/^before\n\[withheld: [^\n]*\]\n$/);
    expect([sandbox.exists('copy'), sandbox.read('kept')]).toEqual([false, 'fine\n']);
    expect((await reply.sh('cat /tmp/copy')).text).not.toContain(secret);

    const twin = new Sandbox();
    const open = await during(twin, ['--unprotect', '.env'], () => twin.write({ [name]: setting }), text);
    expect([open.text.includes(secret), twin.read('copy')]).toEqual([true, setting]);
  });

  test.each([
    ['a read-only folder', 'docs/.env'],
    ['an --exec-read folder', '../cache/a/b/c/d/e/.env'],
  ])('no output is shown if a secret appears in %s', async (_, name) => {
    const sandbox = new Sandbox({ 'docs/a': '', '../cache/a/b/c/d/e/old.env': secret });
    const args = [sandbox.root, '--read', sandbox.path('docs'), '--exec-read', '../cache'];
    const reply = await during(sandbox, args, () => sandbox.write({ [name]: setting }), `base64 ${name}`);
    expect(reply.data.stdout).toBe('');
    expect(reply.text).toContain('has appeared, which its sandbox does not cover');
    const later = await reply.sh(`echo ran; cat ${name} ../cache/a/b/c/d/e/old.env`);
    expect(later.data.stdout).toBe('ran\n');
  });

  test('what another client writes under a deny stops the program, and stays', async () => {
    const sandbox = new Sandbox();
    const { sh } = await shell(sandbox, ['--deny', 'private']);
    const other = await connect(sandbox);
    const running = sh('echo > up; until base64 private/x; do sleep 0.01; done; sleep 300');
    await expect.poll(() => sandbox.exists('up'), patiently).toBe(true);
    await other.ok('write', { path: 'private/x', content: setting });
    expect([(await running).data.stdout, sandbox.read('private/x')]).toEqual(['', setting]);
  });

  test('no output is shown if a secret enters the git directory, but a commit of open files changes nothing', async () => {
    const sandbox = new Sandbox({ a: 'open', '.gitignore': '.env', '.env': setting }).commitAll();
    const everything = 'git cat-file --batch-all-objects --batch';
    expect((await during(sandbox, [], () => sandbox.commitAll(), everything)).data.stdout).toContain('open');
    for (const name of ['up', 'go']) fs.rmSync(sandbox.path(name));
    const { data, text } = await during(sandbox, [], () => sandbox.git('add', '-f', '.env'), everything);
    expect([data.stdout, text.includes('the repository has gained')]).toEqual(['', true]);
  });

  test.each(['private/d', '../elsewhere'])('a program is stopped if its folder is moved to %s', async (place) => {
    const sandbox = new Sandbox({ 'private/': '', 'd/a': '' });
    const { client, start } = await shell(sandbox, ['--deny', 'private']);
    const id = await start('cd d; echo up; while read _; do cat a; done');
    await client.ok('process', { ...id, wait_for: 'up' });
    fs.renameSync(sandbox.path('d'), sandbox.path('open'));
    sandbox.write({ 'open/a': 'fine' });
    expect((await client.ok('process', { ...id, input: '\n', wait_for: 'fine' })).text).toBe('fine\n[running]');
    fs.renameSync(sandbox.path('open'), sandbox.path(place));
    expect((await client.ok('process', { ...id, wait_ms: 20_000 })).text).toContain('moved out of scope');
  });

  test('a program is stopped if a file that it was granted gets another name', async () => {
    const sandbox = new Sandbox({ 'd/a.md': '' });
    const { client, start } = await shell(sandbox, [
      '--permissions',
      sandbox.permissions({ c: { read: ['**/*.md'] } }),
    ]);
    const id = await start('echo up; sleep 300');
    await client.ok('process', { ...id, wait_for: 'up' });
    fs.renameSync(sandbox.path('d/a.md'), sandbox.path('d/a.txt'));
    expect((await client.ok('process', { ...id, wait_ms: 20_000 })).text).toContain('d/a.md was replaced or moved');
  });

  test('a program that makes its own secrets runs to its end, with its output and files', async () => {
    const sandbox = new Sandbox({ '.env.example': 'API_KEY=change-me-1234\n', 'test/': '' });
    const { sh } = await shell(sandbox);
    const { data } = await sh(`cp .env.example .env; cat .env | tee built
      mkdir sub sub/.env; sleep 0.2; echo > sub/.env/pyvenv.cfg; head -c 9000000 /dev/zero > sub/.env/lib
      head -c 90 /dev/urandom | base64 > test/key.pem; sleep 0.2; wc -l < test/key.pem`);
    expect([data.stdout, data.exit_code]).toEqual(['API_KEY=change-me-1234\n2\n', 0]);
    expect(['built', '.env', 'test/key.pem'].every((name) => sandbox.exists(name))).toBe(true);
  });
});

describe('what is hidden from the start', () => {
  beforeEach(() => needs('bubblewrap'));

  test('a read-only folder names no denied entry and no hidden link', async () => {
    const sandbox = new Sandbox({
      'docs/a': 'open',
      'docs/b': { link: 'a' },
      'docs/merger/plan': '',
      'docs/.env': { link: '../vault' },
      'docs/sub/c': '',
    });
    const args = [sandbox.root, '--read', sandbox.path('docs')];
    const look = 'ls -A docs docs/sub; cat docs/b; echo > docs/new';
    expect((await (await shell(sandbox, [...args, '--deny', 'merger'])).sh(look)).data).toMatchObject({
      stdout: 'docs:\na\nb\nsub\n\ndocs/sub:\nc\nopen',
      stderr: expect.stringMatching(/read-only/i),
    });
    expect((await (await shell(sandbox, args)).sh(look)).text).toContain('merger');
  });

  test('what was staged and never committed cannot be read, though git works', async () => {
    const sandbox = new Sandbox({ a: '1' }).commitAll('First');
    sandbox.write({ '.env': setting });
    for (const step of ['add .env', 'rm -f .env']) sandbox.git(...step.split(' '));
    const look = 'git log --format=%s; git status -s; git cat-file --batch-all-objects --batch';
    expect((await (await shell(sandbox)).sh(look)).data.stdout).toMatch(/^First\n(?![^]*MARKER)/);
    expect((await (await shell(sandbox, ['--allow', 'unconfined'])).sh(look)).text).toContain(secret);
  });

  test('a package cache with very many sample keys can be used', async () => {
    const keys = Array.from({ length: 410 }, (_, n) => [`../cache/x/tls/testdata/${n}.key`, secret]);
    const sandbox = new Sandbox({ ...Object.fromEntries(keys), '../cache/x/tls/code': 'open' });
    const { sh } = await shell(sandbox, ['--exec-read', '../cache']);
    expect((await sh('cd ../cache/x/tls; cat code testdata/1.key')).data.stdout).toBe('open');
  });
});
