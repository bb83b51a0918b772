import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { has } from '../support/needs.ts';
import { aroundCall } from '../support/preload.ts';
import { executable, modeOf, Sandbox } from '../support/sandbox.ts';

const site = { 'site/a': 'a', 'site/cache/old': 'old', 'site/deep/b': 'b', 'new/n': 'n' };

/** A neighbour writes in `site` just before it is set aside, and makes it anew just after. */
const neighbour = (box: Sandbox, file: string, then = '') =>
  aroundCall(
    box,
    'renameSync',
    `if (!args[1].endsWith('-old')) return call();
    fs.writeFileSync('site/cache/early', 'early');
    call();
    fs.mkdirSync('site/cache', { recursive: true });
    fs.writeFileSync('${file}', 'late');
    ${then}`,
  );

function privateSite() {
  const box = new Sandbox(site);
  fs.chmodSync(box.path('site'), 0o700);
  const added = { 'site/cache/early': `${modeOf('644')} early`, 'site/cache/late': `${modeOf('644')} late` };
  return { box, expected: { ...box.snapshot(), ...added } };
}

test.each([
  ['delete', { path: 'site', recursive: true }],
  ['copy', { source: 'new', destination: 'site', overwrite: true }],
  ['move', { source: 'new', destination: 'site', overwrite: true }],
])('%s of a folder that another program makes anew is a conflict, with every file in place', async (tool, args) => {
  const { box, expected } = privateSite();
  const client = await connect(box, { env: neighbour(box, 'site/cache/late') });
  await client.fails('conflict', tool, args);
  expect(box.snapshot()).toEqual(expected);
  await (await connect(box)).ok(tool, args);
});

test('a folder that is made anew as a private one stays private', async () => {
  const box = new Sandbox(site);
  const client = await connect(box, { env: neighbour(box, 'site/late', "fs.chmodSync('site', 0o700);") });
  await client.fails('conflict', 'delete', { path: 'site', recursive: true });
  expect([
    (fs.statSync(box.path('site')).mode & 0o77) === 0 || process.platform === 'win32',
    box.read('site/a'),
  ]).toEqual([true, 'a']);
});

test('so it is in recovery', () => {
  const { box, expected } = privateSite();
  const env = { ...box.env, ...neighbour(box, 'site/cache/late', "process.kill(process.pid, 'SIGKILL');") };
  const args = [executable, 'call', 'delete', '{"path": "site", "recursive": true}'];
  expect(spawnSync(process.execPath, args, { cwd: box.root, env })).toMatchObject(
    has('signals') ? { signal: 'SIGKILL' } : { status: 1 },
  );
  expect(box.run([]).stderr).toBe('');
  expect(box.snapshot()).toEqual(expected);
});

test('what cannot go back stays under a visible, protected name that the reply gives', async () => {
  const box = new Sandbox(site);
  const client = await connect(box, { env: neighbour(box, 'site/a') });
  const text = await client.fails('conflict', 'delete', { path: 'site', recursive: true });
  const kept = /scopefs-kept-[\w-]+/.exec(text)![0];
  expect([box.read('site/a'), box.read('site/deep/b'), box.read(`${kept}/a`)]).toEqual(['late', 'b', 'a']);
  await client.fails('permission_denied', 'read', { path: `${kept}/a` });
});

test.each([
  ['move', { source: 'new', destination: 'run.sh', overwrite: true }],
  ['copy', { source: 'new', destination: 'run.sh', overwrite: true }],
  ['edit', { path: 'run.sh', old_text: 'old', new_text: 'new' }],
])('%s keeps a line that is appended just as the file is replaced', async (tool, args) => {
  const box = new Sandbox({ 'run.sh': 'old\n', new: 'new\n' });
  // With a second name, it is replaced on every system.
  fs.linkSync(box.path('run.sh'), box.path('../other'));
  const action = `if (args.some((name) => name.endsWith('run.sh')) && !state.seen) fs.appendFileSync('run.sh', state.seen = 'theirs\\n'); return call();`;
  const client = await connect(box, { env: aroundCall(box, 'renameSync', action) });
  const expected = { ...box.snapshot(), 'run.sh': `${modeOf('644')} old\ntheirs\n` };
  await client.fails('conflict', tool, args);
  expect(box.snapshot()).toEqual(expected);
  await client.ok(tool, args);
});

test.for([
  ['before a shorter text', 'writeSync', 'x', 'append(); return call();', 'first\ntheirs\n'],
  ['before a longer text', 'writeFileSync', 'first!?', 'append(); return call();', 'first!?\ntheirs\n'],
  ['after a longer text', 'writeFileSync', 'first!?', 'call(); append();', 'first!?\ntheirs\n'],
] as const)('a line appended just %s leaves one whole file', async ([, name, new_text, then, content]) => {
  const box = new Sandbox({ log: 'first\n' });
  const action = `const append = () => fs.appendFileSync('log', state.seen = 'theirs\\n');
    if (state.seen || !/^[x?]\\n$/.test(args[1])) return call(); ${then}`;
  const client = await connect(box, { env: aroundCall(box, name, action) });
  const { error } = await client.call('edit', { path: 'log', old_text: 'first', new_text });
  expect(error?.code).toBe(content.startsWith(new_text) ? undefined : 'conflict');
  expect(box.snapshot()).toEqual({ log: `${modeOf('644')} ${content}` });
});
