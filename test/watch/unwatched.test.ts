import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { filler, placesOf, untilIndexed } from '../search/support.ts';
import { connect } from '../support/client.ts';
import { aroundCall } from '../support/preload.ts';
import { Sandbox } from '../support/sandbox.ts';
import { followChanges, listAll } from './support.ts';

const withoutInotify = { SCOPEFS_WATCHER: 'chokidar' };
const needle = { query: 'needle', mode: 'literal', output: 'files' };
const date = new Date(2020, 0);

/** Until its times are older than a tick of the clock, a folder is read again whatever they say. */
const settle = () => sleep(80);

/** Makes each status show the times that `coarsen`, which is source text, gives for the real ones. */
function withTimes(sandbox: Sandbox, coarsen: string) {
  const source = `const fs = require('fs'), coarsen = ${coarsen};
    for (const name of ['lstatSync', 'statSync', 'fstatSync']) {
      const real = fs[name];
      fs[name] = (...args) => {
        const stats = real(...args);
        if (typeof stats?.ctimeMs === 'number') for (const time of ['ctimeMs', 'mtimeMs']) stats[time] = coarsen(stats[time], stats);
        return stats;
      };
    }`;
  sandbox.write({ '../times.cjs': source });
  return { NODE_OPTIONS: `--require ${JSON.stringify(sandbox.path('../times.cjs'))}` };
}

const disks: Record<string, (sandbox: Sandbox) => object> = {
  'a usual disk': () => ({}),
  'a disk that ticks every two seconds': (sandbox) => withTimes(sandbox, '(ms) => ms - (ms % 2000)'),
  'a disk whose folders keep their times': (sandbox) =>
    withTimes(sandbox, '(ms, stats) => (stats.isDirectory() ? 1e12 : ms - (ms % 10))'),
};

describe.each(Object.entries(disks))('on %s', (_, environmentOf) => {
  const open = (sandbox: Sandbox) => connect(sandbox, { env: { ...withoutInotify, ...environmentOf(sandbox) } });

  test('an edit that keeps size and date is found, by this process and the next', async () => {
    const long = 'hay\n'.repeat(300_000);
    const sandbox = new Sandbox({ 'src/a': '', 'src/long': '' });
    const write = (word: string) => {
      sandbox.write({ 'src/a': word, 'src/long': long + word });
      for (const file of ['src/a', 'src/long']) fs.utimesSync(sandbox.path(file), date, date);
    };
    const client = await open(sandbox);
    for (const path of [undefined, 'src', undefined]) {
      write('haystk');
      if (path) await settle();
      await untilIndexed(client);
      write('needle');
      expect(await placesOf(client, sandbox, { ...needle, path })).toEqual(['src/a', 'src/long']);
    }
    write('haystk');
    await untilIndexed(client);
    write('needle');
    expect(await placesOf(await open(sandbox), sandbox, needle)).toEqual(['src/a', 'src/long']);
  });

  test('a query of one folder sees new names, and changed ignore files above and below it', async () => {
    const sandbox = new Sandbox({
      '.gitignore': 'x.none\n',
      'up/.gitignore': 'y.none\n',
      'up/here/deep/.gitignore': 'z.none\n',
      ...Object.fromEntries(['x', 'y', 'z'].map((name) => [`up/here/deep/${name}.text`, 'needle'])),
    });
    const client = await open(sandbox);
    await untilIndexed(client);
    const steps: [() => unknown, string][] = [
      [() => sandbox.write({ '.gitignore': 'x.text\n' }), 'yz'],
      [() => sandbox.write({ 'up/.gitignore': 'y.text\n' }), 'z'],
      [() => sandbox.write({ 'up/here/deep/.gitignore': 'z.text\n' }), ''],
      [() => sandbox.write({ 'up/here/.gitignore': '!x.text\n' }), 'x'],
      [() => sandbox.write({ 'up/here/deep/w.text': 'needle' }), 'wx'],
      [() => fs.rmSync(sandbox.path('up/.gitignore')), 'wxy'],
    ];
    for (const [step, names] of steps) {
      await settle();
      await listAll(client, sandbox, { glob: '*.text' });
      step();
      const expected = Array.from(names, (name) => `up/here/deep/${name}.text`);
      expect(await listAll(client, sandbox, { glob: 'up/here/**/*.text' })).toEqual(expected);
      expect(await placesOf(client, sandbox, { ...needle, path: 'up/here' })).toEqual(expected);
    }
  });
});

test('a query looks only at its own folder, and what it passed over is found later', async () => {
  const sandbox = new Sandbox({ 'here/a': 'hay', 'there/b': 'hay', '../looks': '' });
  const log = `fs.appendFileSync(${JSON.stringify(sandbox.path('../looks'))}, args[0] + '\\n'); return call();`;
  await settle();
  const client = await connect(sandbox, { env: { ...withoutInotify, ...aroundCall(sandbox, 'lstatSync', log) } });
  await untilIndexed(client);
  const changes = await followChanges(client, sandbox);
  sandbox.write({ 'there/b': 'needle', 'there/c': 'needle', '../looks': '' });
  expect(await placesOf(client, sandbox, { ...needle, path: 'here' })).toEqual([]);
  expect(sandbox.read('../looks')).toMatch(/here.a/);
  expect(sandbox.read('../looks')).not.toContain('there');
  expect(await placesOf(client, sandbox, needle)).toEqual(['there/b', 'there/c']);
  expect(await changes()).toEqual(['created there/c', 'modified there/b']);
});

test('edits are found among more files than one thread looks at', async () => {
  const sandbox = new Sandbox(filler(4000));
  const client = await connect(sandbox, { env: withoutInotify });
  const changes = await followChanges(client, sandbox);
  for (let round = 0; round < 3; round++) {
    const edited = Array.from({ length: 7 }, (_, at) => `filler/${at}/${at + 700 * round}.txt`);
    sandbox.write(Object.fromEntries(edited.map((file) => [file, 'needle'])));
    expect(await changes()).toEqual(edited.map((file) => `modified ${file}`));
  }
});

test('waiting for changes again does not start the watcher again', async () => {
  const sandbox = new Sandbox({ a: '', '../watches': '' });
  // Where the kernel has no recursive watch, Node makes one out of further calls.
  const log = `if (state.isInside) return call();
    fs.appendFileSync(${JSON.stringify(sandbox.path('../watches'))}, args[0] + '\\n');
    state.isInside = true;
    try { return call(); } finally { state.isInside = false; }`;
  const client = await connect(sandbox, { env: { ...withoutInotify, ...aroundCall(sandbox, 'watch', log) } });
  const { cursor } = (await client.ok('changes')).data;
  const starts = () =>
    sandbox
      .read('../watches')
      .split('\n')
      .filter((path) => path === sandbox.root).length;
  while (starts() === 0) await client.ok('changes', { cursor, wait_ms: 200 });
  for (let round = 0; round < 3; round++) await client.ok('changes', { cursor, wait_ms: 100 });
  expect(starts()).toBe(1);
});
