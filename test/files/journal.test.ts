import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { has, needs } from '../support/needs.ts';
import { executable, modeOf, Sandbox } from '../support/sandbox.ts';

const day = 24 * 60 * 60 * 1000;
const idAt = (time: number) => (time * 36).toString(36).padStart(10, '0') + '0123456789abcdef';

/** A stored record, with the paths and modes that it would have had in this sandbox. */
function rootedIn(box: Sandbox, record: string) {
  const inJson = (text: string) => JSON.stringify(text).slice(1, -1);
  return record
    .replaceAll('/ROOT\\"', () => `${inJson(inJson(box.root))}\\"`)
    .replace(/\/ROOT([\w/.-]*)/g, (_, below) => inJson(box.path(`.${below}`)))
    .replaceAll('"mode":420', `"mode":${Number.parseInt(modeOf('644'), 8)}`);
}

/** Puts the stored record of format 1 in the journal: an edit of `a` from "old" to "new", and the deletion of a tree. */
function plantRecord(box: Sandbox, id: string, change = (text: string) => text) {
  const stored = fs.readFileSync(path.join(import.meta.dirname, '../fixtures/journal-format-1'), 'utf8');
  box.write({
    [`../state/journal/history/${id}`]: change(rootedIn(box, stored).replaceAll('THE_ID', id)),
  });
}

function lastPrunedAt(box: Sandbox, time: number) {
  box.write({ '../state/journal/pruned': '\n' });
  fs.utimesSync(`${box.state}/journal/pruned`, time / 1000, time / 1000);
}

test('a record of format 1 opens whole', () => {
  needs('modes', 'symbolic links');
  const box = new Sandbox({ a: 'new\n' });
  fs.chmodSync(box.path('a'), 0o644);
  const id = idAt(Date.now());
  plantRecord(box, id);
  expect(box.run(['history', id]).stdout).toContain('-old\n+new\n');
  expect(box.run(['undo', id])).toMatchObject({ status: 0 });
  expect(box.snapshot()).toEqual({ a: '644 old\n', 'tree/': '750', 'tree/run': '755 run\n', 'tree/link': '-> run' });
});

test('a damaged record, or one of a later format, restores nothing', () => {
  const box = new Sandbox({ a: 'new\n' });
  fs.chmodSync(box.path('a'), 0o644);
  const id = idAt(Date.now());
  plantRecord(box, id, (text) => text.replace('old\n', 'odd\n'));
  expect(box.run(['undo', id]).stderr).toContain('damaged');
  plantRecord(box, id, (text) => text.replace('"format":1', '"format":2'));
  expect(box.run(['undo', id]).stderr).toContain('newer scopefs');
  expect(box.snapshot()).toEqual({ a: `${modeOf('644')} new\n` });
});

test('changes past the age limit leave the journal, which is private to the user', () => {
  const box = new Sandbox();
  const [old, recent] = [idAt(Date.now() - 32 * day), idAt(Date.now() - 29 * day)];
  for (const id of [old, recent]) plantRecord(box, id);
  lastPrunedAt(box, Date.now() - 1.5 * day);
  const { undo_id } = JSON.parse(box.run(['call', 'write', '{"path": "b", "content": ""}', '--json']).stdout);
  expect(fs.readdirSync(`${box.state}/journal/history`)).toEqual([recent, undo_id]);
  if (has('modes')) expect(fs.statSync(`${box.state}/journal/history/${undo_id}`).mode & 0o077).toBe(0);
});

test('a write with the clock 40 days ahead, or a damaged record, touches no other record', () => {
  const box = new Sandbox({
    a: 'new\n',
    '../clock.cjs': `const now = Date.now; Date.now = () => now() + ${40 * day};`,
  });
  const id = idAt(Date.now() - day);
  plantRecord(box, id);
  lastPrunedAt(box, Date.now() - day);
  const damages = [
    () => '7\n',
    () => '{}\n',
    (text: string) => text.replace('"steps":[', '"steps":[null,'),
    (text: string) => text.replace('old\n', 'odd\n'),
  ];
  for (const [index, damage] of damages.entries()) plantRecord(box, idAt(Date.now() - index - 1), damage);
  const env = { ...box.env, NODE_OPTIONS: `--require ${JSON.stringify(box.path('../clock.cjs'))}` };
  for (const name of ['b', 'c'])
    execFileSync(process.execPath, [executable, 'call', 'mkdir', JSON.stringify({ path: name })], {
      cwd: box.root,
      env,
    });
  const { status, stdout } = box.run(['history', '--diff']);
  expect([status, stdout]).toEqual([0, expect.stringContaining('-old\n+new\n')]);
});

// Written by the first release: some finished changes, and an edit of two files that kill -9 stopped between them.
test('a journal of the first release is listed, diffed, undone and recovered', () => {
  const stored = JSON.parse(
    fs.readFileSync(path.join(import.meta.dirname, '../fixtures/released-journal.json'), 'utf8'),
  );
  const box = new Sandbox({
    '../clock.cjs': `const now = Date.now, by = ${stored.time} - now(); Date.now = () => now() + by;`,
  });
  box.env.NODE_OPTIONS = `--require ${JSON.stringify(box.path('../clock.cjs'))}`;
  for (const [name, text] of Object.entries<string>(stored.files)) {
    box.write({ [`../${name}`]: rootedIn(box, text) });
    fs.chmodSync(box.path(`../${name}`), 0o644);
  }
  // The old entry had been linked aside, and not yet replaced.
  const aside = box.path(`../${Object.keys(stored.files).find((name) => name.endsWith('-1-old'))}`);
  fs.rmSync(aside);
  fs.linkSync(box.path('y'), aside);
  const { stdout } = box.run(['history', '--diff']);
  expect([box.read('x'), box.read('y')]).toEqual(['x old\n', 'y old\n']);
  expect(stdout).toContain('-a old\n+a new\n');
  const ids = stdout.match(/^\w{26}/gm)!;
  expect(ids).toHaveLength(4);
  for (const id of ids) expect(box.run(['undo', id]).stderr).toBe('');
  const texts = Object.entries(box.snapshot()).flatMap(([name, entry]) =>
    name.endsWith('/') ? [] : [[name, entry.slice(4)]],
  );
  expect(Object.fromEntries(texts)).toEqual({
    a: 'a old\n',
    log: '1\n',
    from: 'moved\n',
    'tree/f': 'deleted\n',
    x: 'x old\n',
    y: 'y old\n',
  });
});
