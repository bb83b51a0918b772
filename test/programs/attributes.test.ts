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
