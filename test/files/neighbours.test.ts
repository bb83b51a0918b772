// Beside a program that appends or saves.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs, onWindows } from '../support/needs.ts';
import { aroundCall } from '../support/preload.ts';
import { executable, Sandbox } from '../support/sandbox.ts';

/** Runs once, as soon as the file has been changed and another is opened. */
const onceChanged = (box: Sandbox, file: string, then: string) =>
  aroundCall(
    box,
    'openSync',
    `if (!state.seen && /^[abc]$/.test(String(args[0]).split(/[/\\\\]/).pop()) && !String(args[0]).endsWith('${file}')
      && fs.readFileSync('${file}', 'utf8') !== ${JSON.stringify(box.read(file))}) { state.seen = true; ${then} }
    return call();`,
  );

const editAll = (new_text: string) => ({ edits: [{ paths: ['a', 'b', 'c'], old_text: 'drop\n', new_text }] });
const old = 'drop\nping\nping\n';
const three = () => new Sandbox({ a: old, b: old, c: old });

test.each([
  ['', 'ping\n'],
  ['dro\n', '\n## next\n'],
  ['', 'x\n'],
  ['same\n', 'ping\n'],
  ['drop!\n', 'ping\n'],
  ['a much longer line\n', 'x\n'],
])('the rollback of an edit to %j keeps the appended %j', async (new_text, line) => {
  const box = three();
  const env = onceChanged(box, 'a', `for (const name of 'ac') fs.appendFileSync(name, ${JSON.stringify(line)});`);
  const text = await (await connect(box, { env })).fails('conflict', 'edit', editAll(new_text));
  expect(text).toContain('changed c at the same moment, so nothing was written');
  expect(fs.readdirSync(box.root).map((name) => box.read(name))).toEqual([old + line, old, old + line]);
});

test('recovery does not take an appended line for the old tail', () => {
  const box = killedAfter('b', '');
  fs.appendFileSync(box.path('a'), 'ping\n');
  expect(box.run([]).stderr).toContain('scopefs-kept-');
  expect(fs.readdirSync(box.root).map((name) => box.read(name))).toEqual(['ping\nping\nping\n', old, old, old]);
});

test.each([
  ['', 'drop\nping\npong pong\n'],
  ['drop!\n', `${old}\nmore\n`],
])('the rollback of an edit to %j leaves alone the saved %j', async (new_text, saved) => {
  const box = three();
  const env = onceChanged(box, 'a', `for (const name of 'ac') fs.writeFileSync(name, ${JSON.stringify(saved)});`);
  const text = await (await connect(box, { env })).fails('conflict', 'edit', editAll(new_text));
  expect(['a', 'b', /scopefs-kept-[\w-]+/.exec(text)![0]].map((name) => box.read(name))).toEqual([saved, old, old]);
});

function killedAfter(file: string, new_text: string) {
  const box = three();
  const kill = onceChanged(box, file, "process.kill(process.pid, 'SIGKILL');");
  const args = [executable, 'call', 'edit', JSON.stringify(editAll(new_text))];
  spawnSync(process.execPath, args, { cwd: box.root, env: { ...box.env, ...kill } });
  return box;
}

test.each(['a', 'b'])('recovery leaves %s alone once its last line has been deleted', (name) => {
  const box = killedAfter('b', 'a much longer line\n');
  box.write({ [name]: 'a much longer line\nping\n' });
  expect(box.run([]).stderr).toContain('scopefs-kept-');
  expect(box.read(name)).toBe('a much longer line\nping\n');
});

test('recovery first saves a file that it takes for half written, and says where', () => {
  const box = killedAfter('a', 'DROP\n');
  box.write({ a: 'Drop\nping\nping\n' });
  const copy = /saved as (.*)/.exec(box.run([]).stderr)![1]!;
  expect([box.read('a'), fs.readFileSync(copy, 'utf8')]).toEqual([old, 'Drop\nping\nping\n']);
});

test('a file grows between two appended lines, though they hold its new tail', async () => {
  const box = new Sandbox({ log: 'first\n' });
  const action = `if (String(args[1]) !== '\\n') return call();
    fs.appendFileSync('log', 'one\\n'); call(); fs.appendFileSync('log', 'two\\n');`;
  const client = await connect(box, { env: aroundCall(box, 'writeFileSync', action) });
  await client.ok('edit', { path: 'log', old_text: 'first', new_text: 'first!' });
  expect(fs.readdirSync(box.root).map((name) => box.read(name))).toEqual(['first!\none\ntwo\n']);
});

test.each([
  ['is not made shorter while a program appends to it', "fs.appendFileSync('log', 'line\\n')", 'first\n'],
  ['is made shorter if that was the last write', '', '1\n'],
])('a file that has just been written %s', async (_, appender, start) => {
  const box = new Sandbox({ log: 'first\n' });
  // However slow the machine is, the last write seems to be this moment's.
  const action = `const stats = call();
    if (!String(args[0]).endsWith('log') || !new Error().stack.includes('letRest')) return stats;
    setTimeout(() => { ${appender} }, 20);
    return Object.assign(stats, { mtimeMs: Date.now(), mtimeNs: BigInt(Date.now()) * 1000000n });`;
  const client = await connect(box, { env: aroundCall(box, 'lstatSync', action) });
  const { text } = await client.call('edit', { path: 'log', old_text: 'first', new_text: '1' });
  expect([box.read('log'), text.startsWith('conflict')]).toEqual([start + (appender && 'line\n'), appender !== '']);
});

const atEachOpen = (box: Sandbox, then: string) =>
  aroundCall(box, 'openSync', `if (String(args[0]).endsWith('dev.log')) ${then}; return call();`);

test('a log that keeps growing is copied, and made executable', async () => {
  const box = new Sandbox({ 'app/a': 'a', 'app/dev.log': 'line\n' });
  const client = await connect(box, { env: atEachOpen(box, "fs.appendFileSync('app/dev.log', 'line\\n')") });
  const { undo_id } = (await client.ok('copy', { source: 'app', destination: 'bak' })).data;
  await client.ok('copy', { source: 'app/dev.log', destination: 'one' });
  expect(box.read('bak/a')).toBe('a');
  for (const name of ['bak/dev.log', 'one']) expect(box.read(name)).toMatch(/^(line\n)+$/);
  await client.ok('undo', { undo_id });
  expect(fs.existsSync(box.path('bak'))).toBe(false);
  if (onWindows) return;
  await client.ok('write', { path: 'app/dev.log', executable: true });
  expect(fs.statSync(box.path('app/dev.log')).mode & 0o100).toBe(0o100);
});

test('a folder is copied while its files are replaced and removed', async () => {
  const box = new Sandbox({ 'app/a': 'a', 'app/status': '0', 'app/tmp0': '' });
  const action = `if (String(args[0]).includes('.scopefs-tmp')) {
      const n = state.n = (state.n ?? 0) + 1;
      fs.writeFileSync('next', 'x'.repeat(n)); fs.renameSync('next', 'app/status'); fs.renameSync('app/tmp' + (n - 1), 'app/tmp' + n);
    } return call();`;
  const client = await connect(box, { env: aroundCall(box, 'mkdirSync', action) });
  await client.ok('copy', { source: 'app', destination: 'bak' });
  expect([box.read('bak/a'), box.read('bak/status')]).toEqual(['a', expect.stringMatching(/^x+$/)]);
});

test('a FIFO that stops a move is named', async () => {
  needs('FIFOs');
  const box = new Sandbox({ 'app/a': 'a' });
  spawnSync('mkfifo', [box.path('app/ctl')]);
  const { text } = await (await connect(box)).call('move', { source: 'app', destination: 'b' });
  expect(text).toContain('app/ctl is a FIFO');
});

test('a file that keeps being rewritten is not copied in part, and is named', async () => {
  const box = new Sandbox({ 'app/dev.log': '0' });
  const env = atEachOpen(box, "fs.writeFileSync('app/dev.log', String(state.n = (state.n ?? 0) + 1).repeat(state.n))");
  const text = await (await connect(box, { env })).fails('conflict', 'copy', { source: 'app', destination: 'bak' });
  expect(text).toContain('app/dev.log');
  expect(fs.readdirSync(box.root)).toEqual(['app']);
});
