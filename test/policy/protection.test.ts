import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

const certificate = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';

test('the secrets that people have are listed as protected, and neither read nor found until they are unprotected', async () => {
  const names = `prod.env .env~ .env-local .envrc .dev.vars terraform.tfstate credentials.json AuthKey_X.p8 id_rsa.bak
    id_ed25519_work .bash_history .zsh_history .mcp.json claude_desktop_config.json server.key both.pem`.split(/\s+/);
  const box = new Sandbox(Object.fromEntries(names.map((name) => [name, 'TOKEN=hunter2\n'])));
  box.write({ 'both.pem': `${certificate}-----BEGIN PRIVATE KEY-----\nhunter2` });
  const client = await connect(box);
  const { items } = (await client.ok('list')).data;
  expect(
    items
      .filter((item: any) => item.protected)
      .map((item: any) => item.name)
      .toSorted(),
  ).toEqual(names.toSorted());
  expect((await client.ok('search', { query: 'hunter2', include_ignored: true })).text).not.toContain('TOKEN');
  const lifts: string[] = [];
  for (const path of names)
    lifts.push(
      '--unprotect',
      /--unprotect '(.*?)'/.exec(await client.fails('permission_denied', 'read', { path }))![1]!,
    );
  const lifted = await connect(box, { args: lifts });
  for (const path of names) expect((await lifted.ok('read', { path })).text).toContain('hunter2');
});

test('a Keynote file, a certificate, a virtualenv and settings with no token are ordinary', async () => {
  const files = {
    'Q3.key': 'PK\x03\x04',
    'ca.pem': certificate,
    '.env/bin/activate': 'x',
    '.env/pyvenv.cfg': '',
    'id_rsa.pub': 'x',
    '.env.example': 'A=',
  };
  const box = new Sandbox({
    ...Object.fromEntries(Object.entries(files).map(([name, text]) => [`site/${name}`, text])),
    '.mcp.json': '{}',
  });
  const client = await connect(box);
  await client.ok('copy', { source: 'site', destination: 'twin' });
  expect(Object.values(box.snapshot('twin'))).toEqual(Object.values(box.snapshot('site')));
  expect((await client.ok('list', { recursive: true })).text).not.toContain('protected');
  await client.ok('read', { path: '.mcp.json' });
});

test('a file that makes something run is changed after a question that shows the diff', async () => {
  const box = new Sandbox({ 'lefthook.yml': 'run: old\n' });
  const answers = ['decline', 'accept'] as const;
  const client = await connect(box, { answer: () => answers[client.questions.length - 1]! });
  const edit = { path: 'lefthook.yml', old_text: 'old', new_text: 'new' };
  expect([(await client.call('edit', edit)).error !== undefined, box.read('lefthook.yml')]).toEqual([
    true,
    'run: old\n',
  ]);
  await client.ok('edit', edit);
  expect([client.questions[1], box.read('lefthook.yml')]).toEqual([
    expect.stringContaining('-run: old\n+run: new'),
    'run: new\n',
  ]);
});

test('so is a hook, wherever core.hooksPath points', async () => {
  const box = new Sandbox({ 'app/tools/hooks/pre-commit': 'old', 'app/staged/hooks/pre-push': '', 'shared/': '' });
  box.git('init', 'app');
  box.git('-C', 'app', 'config', 'core.hooksPath', 'tools/hooks');
  const client = await connect(box);
  const write = (path: string) => ({ path, content: 'x', overwrite: true });
  for (const path of ['app/tools/hooks/pre-commit', 'app/tools/hooks/post-merge'])
    expect(await client.fails('confirmation_required', 'write', write(path))).toContain('--unprotect');
  await client.fails('confirmation_required', 'move', {
    source: 'app/staged',
    destination: 'app/tools',
    overwrite: true,
  });
  await client.ok('write', write('app/tools/other'));
  await (
    await connect(box, { args: ['--unprotect', 'app/tools/hooks'] })
  ).ok('write', write('app/tools/hooks/pre-commit'));

  box.git('config', '--global', 'core.hooksPath', box.path('shared'));
  await client.fails('confirmation_required', 'write', write('shared/pre-commit'));
});

test('a link under a protected name protects its target, and the hints lift that', async () => {
  const key = '-----BEGIN PRIVATE KEY-----';
  const names = ['server.key', 'id_rsa', '.env.local'];
  const box = new Sandbox({
    ...Object.fromEntries(
      names.flatMap((name, index) => [
        [`store/${index}`, key],
        [name, { link: `store/${index}` }],
      ]),
    ),
    'store/3': key,
    'deep/app.key': { link: '../store/3' },
  });
  const client = await connect(box);
  for (const path of [...names, 'store/0', 'store/1', 'store/2', 'deep/app.key'])
    await client.fails('permission_denied', 'read', { path });
  const lift = /--unprotect '(.*?)'/.exec(await client.fails('permission_denied', 'read', { path: 'store/2' }))![1]!;
  await (await connect(box, { args: ['--unprotect', lift] })).ok('read', { path: 'store/2' });
});

test.each([
  ['.m2/settings.xml', '<password>hunter2</password>', '<password>${env.PASS}</password>'],
  ['.gradle/gradle.properties', 'signing.passphrase=hunter2', 'org.gradle.parallel=true'],
  ['a.tfvars', 'db_pass = "hunter2"', 'region = "eu-west-1"'],
  ['a.tfvars', 'api_keys = ["hunter2"]', 'zones = ["north"]'],
])('%s is unreadable with %s in it', async (name, secret, plain) => {
  const client = await connect(new Sandbox({ [`a/${name}`]: secret, [`b/${name}`]: plain }));
  await client.fails('permission_denied', 'read', { path: `a/${name}` });
  await client.ok('read', { path: `b/${name}` });
});

test('the question shows an append in its line and text with odd bytes, and covers linked hooks and moved settings', async () => {
  const box = new Sandbox({
    '.profile': 'rm -rf build',
    odd: Buffer.from('echo one #\0\xe9\n', 'latin1'),
    check: '',
    'vendor/.vscode/tasks.json': '{}',
  });
  box.git('init');
  box.write({ '.git/hooks/pre-commit': { link: '../../check' } });
  const client = await connect(box);
  const asked = (tool: string, args: object) => client.fails('confirmation_required', tool, args);
  expect(await asked('write', { path: '.profile', content: ' ~/docs\n', append: true })).toContain(
    '+rm -rf build ~/docs',
  );
  expect(await asked('copy', { source: 'odd', destination: '.bashrc' })).toMatch(/\+echo one[^]*SHA-256/);
  await asked('write', { path: 'check', content: 'x', append: true });
  await asked('move', { source: 'vendor/.vscode', destination: '.vscode' });
});
