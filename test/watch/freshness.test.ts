import fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { catalogued, connectWith, eventually, followChanges, knownToGit, listAll, sources } from './support.ts';

describe.each(Object.entries(sources))('with %s', (_, source) => {
  test('a query reflects the write just before it', async () => {
    const sandbox = new Sandbox({ 'src/same.txt': '00' });
    const client = await connectWith(source, sandbox);
    const changes = await followChanges(client, sandbox);
    for (let round = 10; round < 40; round++) {
      sandbox.write({ [`new${round}/deep/a.txt`]: '', 'src/same.txt': String(round) });
      expect(await listAll(client, sandbox, { glob: `new${round}/**/*.txt` })).toEqual([`new${round}/deep/a.txt`]);
      expect(await changes()).toEqual([
        `created new${round}/`,
        `created new${round}/deep/`,
        `created new${round}/deep/a.txt`,
        'modified src/same.txt',
      ]);
    }
    expect(await changes()).toEqual([]);
  });

  test('trees that move, swap or change their kind are followed', async () => {
    const sandbox = new Sandbox({ 'a/x/1': '', 'b/x/2': '', kind: '', '../outside/y/3': '' });
    const client = await connectWith(source, sandbox);
    const changes = await followChanges(client, sandbox);
    const move = (from: string, to: string) => fs.renameSync(sandbox.path(from), sandbox.path(to));

    move('a', 'spare');
    move('b', 'a');
    move('spare', 'b');
    move('../outside', 'in');
    fs.rmSync(sandbox.path('kind'));
    sandbox.write({ 'kind/4': '' });
    expect(await catalogued(client, sandbox)).toEqual(['a/x/2', 'b/x/1', 'in/y/3', 'kind/4']);

    await changes();
    move('b', '../gone');
    sandbox.write({ 'a/x/2': 'new', 'in/y/3': 'new', '../gone/x/5': '' });
    expect(await changes()).toEqual([
      'deleted b/',
      'deleted b/x/',
      'deleted b/x/1',
      'modified a/x/2',
      'modified in/y/3',
    ]);

    fs.rmSync(sandbox.path('in'), { recursive: true });
    sandbox.write({ 'in/y/': '' });
    await changes();
    sandbox.write({ 'in/y/6': '' });
    expect(await changes()).toEqual(['created in/y/6']);
  });

  test('a root may be deleted and made again, or have a folder above it moved', async () => {
    const sandbox = new Sandbox({ 'up/served/old': '' });
    const client = await connectWith(source, sandbox, { args: ['up/served'] });
    const changes = await followChanges(client, sandbox);

    fs.rmSync(sandbox.path('up/served'), { recursive: true });
    expect(await changes()).toContain('deleted up/served/old');
    await client.fails('file_not_found', 'list', { glob: '*' });
    sandbox.write({ 'up/served/second': '' });
    expect(await catalogued(client, sandbox)).toEqual(['up/served/second']);

    fs.rmSync(sandbox.path('up/served'), { recursive: true });
    sandbox.write({ 'up/served/third': '' });
    expect(await catalogued(client, sandbox)).toEqual(['up/served/third']);

    fs.renameSync(sandbox.path('up'), sandbox.path('away'));
    sandbox.write({ 'up/served/fourth': '' });
    await changes();
    sandbox.write({ 'up/served/fifth': '', 'away/served/unrelated': '' });
    expect(await changes()).toEqual(['created up/served/fifth']);
  });

  test('a write through another hard link is seen', async () => {
    const sandbox = new Sandbox({ 'one/a': '1', 'two/b': '1' });
    fs.linkSync(sandbox.path('one/a'), sandbox.path('../outside'));
    const changes = await followChanges(await connectWith(source, sandbox), sandbox);
    sandbox.write({ '../outside': '2' });
    expect(await changes()).toEqual(['modified one/a']);

    fs.linkSync(sandbox.path('two/b'), sandbox.path('one/c'));
    await changes();
    sandbox.write({ 'one/c': '2' });
    expect(await changes()).toEqual(['modified one/c', 'modified two/b']);
  });

  test('ignore rules take effect as they change, wherever they are', async () => {
    const sandbox = new Sandbox({ 'a.log': '', 'b.tmp': '', 'c.bak': '', 'd.old': '', 'out/deep/x': '', 'out/y': '' });
    sandbox.git('init');
    const client = await connectWith(source, sandbox);
    const steps = [
      () => sandbox.write({ '.gitignore': 'out/\n*.log\n' }),
      () => sandbox.write({ '.git/info/exclude': '*.tmp\n' }),
      () => sandbox.write({ '../home/.config/git/ignore': '*.bak\n' }),
      () => (
        sandbox.write({ '../home/mine': '*.old\n' }),
        sandbox.git('config', '--global', 'core.excludesFile', '~/mine')
      ),
      () => sandbox.git('add', '--force', 'out/deep/x', 'a.log'),
      () => sandbox.git('rm', '--cached', 'out/deep/x'),
      () => fs.rmSync(sandbox.path('.gitignore')),
    ];
    let before = await catalogued(client, sandbox);
    for (const step of steps) {
      step();
      const after = await catalogued(client, sandbox);
      expect(after).toEqual(knownToGit(sandbox));
      expect(after).not.toEqual(before);
      before = after;
    }
  });
});

test('nothing is lost when the queue of events overflows', async () => {
  needs('inotify');
  const sandbox = new Sandbox({ 'busy/a': '', 'busy/b': '', 'calm/edited': '', 'calm/removed': '', 'calm/left': '' });
  const client = await connect(sandbox);
  const changes = await followChanges(client, sandbox);
  const queueLength = Number(fs.readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'));

  onTestFinished(() => void process.kill(client.pid, 'SIGCONT'));
  process.kill(client.pid, 'SIGSTOP');
  await eventually(() => expect(fs.readFileSync(`/proc/${client.pid}/status`, 'utf8')).toMatch(/State:\s+T/));
  // The kernel merges equal events that follow one another, so two files take turns.
  for (let event = 0; event <= queueLength; event++) fs.utimesSync(sandbox.path(event % 2 ? 'busy/a' : 'busy/b'), 1, 1);
  sandbox.write({ 'calm/edited': 'new', 'calm/fresh/file': '' });
  fs.rmSync(sandbox.path('calm/removed'));
  process.kill(client.pid, 'SIGCONT');

  expect(await changes()).toEqual([
    'created calm/fresh/',
    'created calm/fresh/file',
    'deleted calm/removed',
    'modified busy/a',
    'modified busy/b',
    'modified calm/edited',
  ]);
});

test('running out of watches is told once, with the sysctl to raise', async () => {
  needs('inotify');
  const sandbox = new Sandbox({ 'a/1': '', 'b/2': '', 'c/3': '' });
  const client = await connect(sandbox, { env: { SCOPEFS_MAX_WATCHES: '2' } });
  expect(await catalogued(client, sandbox)).toEqual(['a/1', 'b/2', 'c/3']);
  await eventually(() => expect(client.stderr.match(/sysctl fs\.inotify\.max_user_watches/g)).toHaveLength(1));
});

test('a root past the limit stays usable, and says what is left out', async () => {
  const sandbox = new Sandbox({ 'a/1': '', 'a/2': '', 'a/3': '', 'b/deep/4': '', 'secret/5': '' });
  const client = await connect(sandbox, { env: { SCOPEFS_MAX_FILES: '5' }, args: ['--deny', 'secret'] });
  const { text, data } = await client.ok('list', { recursive: true });
  expect(text).toContain('Not entered: b/.');
  expect(text).not.toContain('secret');
  expect(data.items.find((item: any) => item.name === 'b')).toBeDefined();
  expect(await listAll(client, sandbox, { path: 'b', recursive: true })).toEqual(['b/deep/', 'b/deep/4']);
  expect((await client.ok('changes')).text).toContain('too large');

  const changes = await followChanges(client, sandbox, { path: 'b/deep' });
  sandbox.write({ 'b/deep/4': 'new' });
  expect(await changes()).toEqual(['modified b/deep/4']);
});

test('a named folder that the limit cuts short is listed whole, under its ignore rules', async () => {
  const many = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`z/${index}`, '']));
  const sandbox = new Sandbox({ ...many, '.gitignore': '*.o', 'A/src/x.c': '', 'A/src/x.o': '' });
  const client = await connect(sandbox, { env: { SCOPEFS_MAX_FILES: '20' } });
  expect((await client.ok('list', { recursive: true })).text).toContain('Not entered: A/src/.');
  expect(await listAll(client, sandbox, { path: 'A', recursive: true })).toEqual(['A/src/', 'A/src/x.c']);
  expect(await listAll(client, sandbox, { path: 'A/src', glob: 'x.*' })).toEqual(['A/src/x.c']);
});

test('a folder that the system will not list is named, and read once it will', async () => {
  needs('unreadable files');
  const sandbox = new Sandbox({ 'locked/a': '' });
  const client = await connect(sandbox);
  fs.chmodSync(sandbox.path('locked'), 0);
  const { text } = await client
    .ok('list', { recursive: true })
    .finally(() => fs.chmodSync(sandbox.path('locked'), 0o755));
  expect(text).toMatch(/^\[Refused by the system.*: locked\/\.\]\nlocked\/$/);
  expect(await catalogued(client, sandbox)).toEqual(['locked/a']);
});

test('the catalog needs no state folder', async () => {
  const sandbox = new Sandbox({ a: '', '../blocked': '' });
  const client = await connect(sandbox, { env: { SCOPEFS_STATE_DIR: sandbox.path('../blocked/state') } });
  const changes = await followChanges(client, sandbox);
  sandbox.write({ b: '' });
  expect(await changes()).toEqual(['created b']);
});
