import { expect, test } from 'vitest';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { shell } from './support.ts';

test('undo brings back the attributes that a run dropped from a file', async () => {
  needs('extended attributes');
  const { getAttributeSync, setAttributeSync } = await import('@napi-rs/xattr');
  const sandbox = new Sandbox({ a: 'old' });
  setAttributeSync(sandbox.path('a'), 'user.tag', 'kept');
  const { sh, client } = await shell(sandbox);
  await client.ok('undo', { undo_id: (await sh('rm a; echo new > a')).data.undo_id });
  expect([sandbox.read('a'), getAttributeSync(sandbox.path('a'), 'user.tag')?.toString()]).toEqual(['old', 'kept']);
});

test.each(['true', 'chmod +x d/*'])('a file that has lost only an attribute gets it back: %s', async (more) => {
  needs('extended attributes');
  const { getAttributeSync, setAttributeSync } = await import('@napi-rs/xattr');
  const sandbox = new Sandbox({ 'd/committed': '1', 'e/': '' }).commitAll();
  sandbox.write({ 'd/untracked': '2' });
  const files = ['d/committed', 'd/untracked'].map((name) => sandbox.path(name));
  for (const real of [...files, sandbox.path('e')]) setAttributeSync(real, 'user.tag', 'kept');
  const { sh, client } = await shell(sandbox);
  const { data, text } = await sh(`for f in d/*; do cat $f > t; mv t $f; done; rmdir e; mkdir e; ${more}`);
  expect(text).toMatch(/attributes or the mode of a folder: e\b[^]*modified: d\/committed, d\/untracked/);
  await client.ok('undo', { undo_id: data.undo_id });
  expect(files.map((real) => getAttributeSync(real, 'user.tag')?.toString())).toEqual(['kept', 'kept']);
});
