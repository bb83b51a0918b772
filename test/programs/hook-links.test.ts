import fs from 'node:fs';
import { expect, test } from 'vitest';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { shell } from './support.ts';

test.each([
  ['.git/hooks/pre-commit', '../../scripts/check.sh'],
  ['.git/hooks', '../scripts'],
])('a hook that %s links to is kept from programs and from write', async (link, target) => {
  needs('bubblewrap');
  const sandbox = new Sandbox({ 'scripts/check.sh': 'old' }).commitAll();
  fs.rmSync(sandbox.path(link), { recursive: true, force: true });
  sandbox.write({ [link]: { link: target } });
  const { sh, client } = await shell(sandbox);
  await sh('echo bad > scripts/check.sh');
  await client.fails('confirmation_required', 'write', { path: 'scripts/check.sh', content: 'bad', overwrite: true });
  expect(sandbox.read('scripts/check.sh')).toBe('old');
  await (await shell(sandbox, ['--unprotect', 'scripts'])).sh('echo new > scripts/check.sh');
  expect(sandbox.read('scripts/check.sh')).toBe('new\n');
});
