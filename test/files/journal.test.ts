import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Sandbox } from '../support/sandbox.ts';

const day = 24 * 60 * 60 * 1000;
const idAt = (time: number) => (time * 36).toString(36).padStart(10, '0') + '0123456789abcdef';

/** Puts the stored record of format 1 in the journal: an edit of `a` from "old" to "new", and the deletion of a tree. */
function plantRecord(box: Sandbox, id: string, change = (text: string) => text) {
  const stored = fs.readFileSync(path.join(import.meta.dirname, '../fixtures/journal-format-1'), 'utf8');
  box.write({
    [`../state/journal/history/${id}`]: change(stored.replaceAll('/ROOT', box.root).replaceAll('THE_ID', id)),
  });
}

test('a record of format 1 opens whole', () => {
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
  expect(box.snapshot()).toEqual({ a: '644 new\n' });
});

test('changes past the age limit leave the journal, which is private to the user', () => {
  const box = new Sandbox();
  const [old, recent] = [idAt(Date.now() - 31 * day), idAt(Date.now() - 29 * day)];
  for (const id of [old, recent]) plantRecord(box, id);
  const { undo_id } = JSON.parse(box.run(['call', 'write', '{"path": "b", "content": ""}', '--json']).stdout);
  expect(fs.readdirSync(`${box.state}/journal/history`)).toEqual([recent, undo_id]);
  expect(fs.statSync(`${box.state}/journal/history/${undo_id}`).mode & 0o077).toBe(0);
});
