// A change is killed half way, and a person goes on working before the next start.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { aroundCall } from '../support/preload.ts';
import { executable, Sandbox } from '../support/sandbox.ts';

const names = ['a', 'b', 'c'];
const paths = names.map((name) => `d/${name}`);
const three = () => new Sandbox({ 'd/a': 'old a', 'd/b': 'old b', 'd/c': 'old c', 'e/': '' });
const kill = "process.kill(process.pid, 'SIGKILL');";

function crash(box: Sandbox, tool: string, args: object, env: object) {
  const command = [executable, 'call', tool, JSON.stringify(args)];
  spawnSync(process.execPath, command, { cwd: box.root, env: { ...box.env, ...env } });
}

/** Starts a server. Gives its log, and the contents of the copies that this names. */
function recover(box: Sandbox, env = {}) {
  const options = { cwd: box.root, env: { ...box.env, ...env }, input: '', encoding: 'utf8' } as const;
  const log = spawnSync(process.execPath, [executable], options).stderr;
  const saved = [...log.matchAll(/saved as (.*)/g)].map(([, copy]) => fs.readFileSync(copy!, 'utf8'));
  return { log, saved: saved.toSorted() };
}

function halfCopied() {
  const box = three();
  const pairs = paths.map((source) => ({ source, destination: 'e/' }));
  crash(box, 'copy', { pairs }, aroundCall(box, 'linkSync', `if (args[1].endsWith('c')) ${kill} return call();`));
  return box;
}

function halfDeleted() {
  const box = three();
  crash(
    box,
    'delete',
    { paths },
    aroundCall(box, 'renameSync', `if (/[/\\\\]c$/.test(args[0])) ${kill} return call();`),
  );
  return box;
}

function removeHidden(box: Sandbox, folder: string) {
  for (const name of fs.readdirSync(box.path(folder)))
    if (name.startsWith('.scopefs-tmp-')) fs.rmSync(box.path(`${folder}/${name}`));
}

test.each(['the same', 'another'])('copies whose originals are gone are set aside on %s disk', (disk) => {
  const box = halfCopied();
  fs.rmSync(box.path('d'), { recursive: true });
  const crossing = "if (args[1].endsWith('-a')) throw Object.assign(new Error(), { code: 'EXDEV' }); return call();";
  const { saved } = recover(box, disk === 'another' ? aroundCall(box, 'renameSync', crossing) : {});
  expect([saved, fs.readdirSync(box.path('e'))]).toEqual([['old a', 'old b'], []]);
});

test('originals that a person has moved to the places of the copies stay', () => {
  const box = halfCopied();
  removeHidden(box, 'e');
  for (const name of names) fs.renameSync(box.path(`d/${name}`), box.path(`e/${name}`));
  recover(box);
  expect(names.map((name) => box.read(`e/${name}`))).toEqual(['old a', 'old b', 'old c']);
});

test('an edit that a person has finished stays in a new file, and is saved from the same file', () => {
  const box = three();
  const env = aroundCall(box, 'openSync', `if (fs.readFileSync('d/a', 'utf8') === 'new a') ${kill} return call();`);
  crash(box, 'edit', { edits: [{ paths, old_text: 'old', new_text: 'new' }] }, env);
  box.write({ 'd/b': 'new b', 'd/saved': 'new c' });
  fs.renameSync(box.path('d/saved'), box.path('d/c'));
  expect(recover(box).saved).toEqual(['new a', 'new b', 'old c']);
  expect(paths.map((path) => box.read(path))).toEqual(['old a', 'old b', 'new c']);
});

test('old content whose hidden names were cleaned away is saved, and its record is kept', () => {
  const box = halfDeleted();
  removeHidden(box, 'd');
  const { log, saved } = recover(box);
  expect(saved).toEqual(['old a', 'old b']);
  expect(fs.readFileSync(/kept as (.*?)\. /.exec(log)![1]!, 'utf8')).toContain('old a');
});

test('the log says that a change waits for its renamed folder', () => {
  const box = halfDeleted();
  fs.renameSync(box.path('d'), box.path('moved'));
  expect(recover(box).log).toMatch(/waits for its folder.*\.scopefs-tmp-/);
  fs.renameSync(box.path('moved'), box.path('d'));
  expect([recover(box).log, fs.readdirSync(box.path('d'))]).toEqual(['', names]);
});

test('a copy says that it left out a file which was renamed just after its folder was listed', async () => {
  const box = three();
  const action = `if (/[/\\\\]c$/.test(args[0]) && fs.existsSync('d/c')) fs.renameSync('d/c', 'd/z'); return call();`;
  const client = await connect(box, { env: aroundCall(box, 'lstatSync', action) });
  expect(JSON.stringify(await client.ok('copy', { source: 'd', destination: 'f' }))).toContain(
    'Left out an entry of d',
  );
});

const rename = { glob: 'd/*', old_text: 'old', new_text: 'new' };

function killAfterFirstEdit(box: Sandbox) {
  const action = `if (fs.readFileSync('d/a', 'utf8') === 'new a') ${kill} return call();`;
  crash(box, 'edit', rename, aroundCall(box, 'openSync', action));
}

test('a running server that rolls back a dead one says so, and does not go on with its plan', async () => {
  const box = three();
  const client = await connect(box);
  await client.ok('list', {});
  killAfterFirstEdit(box);
  expect(await client.fails('conflict', 'edit', rename)).toMatch(/edit of d.a and 2 more.*rolled back/);
  expect(paths.map((path) => box.read(path))).toEqual(['old a', 'old b', 'old c']);
  await client.ok('edit', rename);
  expect(paths.map((path) => box.read(path))).toEqual(['new a', 'new b', 'new c']);
});

test('a failed change is marked and skipped, and keeps nothing beside a file that it never came to', async () => {
  const box = three();
  const client = await connect(box);
  await client.ok('write', { path: 'e/first', content: 'first' });
  const since = fs.readdirSync(`${box.env.SCOPEFS_STATE_DIR}/journal/history`)[0];
  killAfterFirstEdit(box);
  box.write({ 'd/a': 'mine, a', 'd/c': 'mine, c' });
  expect(recover(box).saved).toEqual(['old c']);
  const kept = fs.readdirSync(box.path('d')).filter((name) => name.startsWith('scopefs-kept-'));
  expect(kept.map((name) => box.read(`d/${name}`))).toEqual(['old a']);
  expect(box.run(['history']).stdout).toContain('(failed)');
  expect(box.run(['undo', '--since', since!, '--yes']).status).toBe(0);
  expect([fs.readdirSync(box.path('e')), box.read('d/a')]).toEqual([[], 'mine, a']);
});
