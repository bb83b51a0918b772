import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs, platform } from '../support/needs.ts';
import { aroundCall, preloading } from '../support/preload.ts';
import { Sandbox } from '../support/sandbox.ts';

/** Another kernel's `ls` and `lsof` are stood in for, in the form that the manuals of macOS give. */
const asOnMac = `const children = require('child_process'), { spawnSync } = children;
  children.spawnSync = (program, args, ...rest) => {
    if (program === '/usr/sbin/lsof') return { stdout: args.at(-1).endsWith('busy.sh') ? '7\\n' : '' };
    if (program !== '/bin/ls') return spawnSync(program, args, ...rest);
    const acl = args.at(-2).endsWith('plain.sh') ? '' : ' 0: user:guest deny read\\n';
    return { stdout: 'drwx------+ 2 me staff 64 Jan 1 00:00 d\\n 0: group:everyone deny delete\\n-rw-r--r--+ 1 me staff 3 Jan 1 00:00 f\\n' + acl };
  };`;

test('a file whose ACL cannot be copied stays the same file, or the user is told', async () => {
  needs('ACLs that cannot be copied');
  const box = new Sandbox({
    'run.sh': 'old',
    'a.bin': '\0old',
    new: '\0new',
    'plain.sh': 'old',
    'busy.sh': 'old',
    linked: 'old',
  });
  fs.linkSync(box.path('linked'), box.path('other'));
  const client = await connect(box, { env: platform === 'darwin' ? preloading(box, asOnMac) : {} });
  const inodeOf = (file: string) => fs.statSync(box.path(file), { bigint: true }).ino;
  const edit = (path: string) => ({ path, old_text: 'old', new_text: 'new' });
  const [before, inodes] = [box.snapshot(), ['run.sh', 'a.bin'].map(inodeOf)];
  const since = (await client.ok('edit', edit('run.sh'))).data.undo_id;
  await client.ok('copy', { source: 'new', destination: 'a.bin', overwrite: true });
  expect([box.read('run.sh'), box.read('a.bin'), ...['run.sh', 'a.bin'].map(inodeOf)]).toEqual([
    'new',
    '\0new',
    ...inodes,
  ]);
  await client.ok('undo', { since });
  expect([box.snapshot(), ...['run.sh', 'a.bin'].map(inodeOf)]).toEqual([before, ...inodes]);

  if (platform === 'win32') {
    expect((await client.ok('edit', edit('linked'))).text).toContain('ACL');
    const hold = `if (args[1] & 0x10000000) throw Object.assign(new Error(), { code: 'EBUSY' }); return call();`;
    const beside = await connect(box, { env: aroundCall(box, 'openSync', hold) });
    expect(await beside.fails('conflict', 'edit', edit('busy.sh'))).toContain('open in another program');
    return;
  }
  for (const path of ['linked', 'busy.sh'])
    expect(await client.fails('confirmation_required', 'edit', edit(path))).toContain('ACL');
  const plain = inodeOf('plain.sh');
  await client.ok('edit', edit('plain.sh'));
  expect(inodeOf('plain.sh')).not.toBe(plain);
});
