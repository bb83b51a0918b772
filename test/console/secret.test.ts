import { once } from 'node:events';
import fs from 'node:fs';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { hasSandbox, shell } from '../programs/support.ts';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { consoleAt, fakeOpener, patiently, startConsole } from './support.ts';

const write = { path: '.vscode/tasks.json', content: '{}\n' };

test('only the page, with the secret, may ask anything', async () => {
  const box = new Sandbox();
  const [client, ui] = await Promise.all([connect(box), startConsole(box)]);
  const answer = { id: (await client.call('write', write)).error.details.approval_id, state: 'approved' };
  const statusWith = async (headers: object) => {
    const all = { authorization: `Bearer ${ui.secret}`, ...headers };
    const sent = request(`${ui.origin}/api/answer`, { method: 'POST', headers: all }).end(JSON.stringify(answer));
    return (await once(sent, 'response'))[0].resume().statusCode;
  };
  expect(await statusWith({ authorization: '' })).toBe(401);
  expect(await statusWith({ authorization: `Bearer ${ui.secret.slice(1)}` })).toBe(401);
  expect(await statusWith({ host: 'example.com' })).toBe(403);
  for (const origin of ['http://example.com', 'http://127.0.0.1:1', 'null'])
    expect(await statusWith({ origin })).toBe(403);
  await client.fails('confirmation_required', 'write', write);
  expect(await statusWith({ origin: ui.origin })).toBe(200);
  await client.ok('write', write);

  const page = await fetch(ui.origin);
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
  expect(await page.text()).not.toContain(ui.secret);
  expect((await ui.post('constructor')).status).toBe(404);
  expect((await ui.post('undo', { choice: 3 })).status).toBe(400);
  expect((await ui.reply('stop', { id: '../../x' })).error.code).toBe('invalid_request');
  expect((await ui.reply('forget', { id: '../pruned' })).error.code).toBe('invalid_request');
});

test('--ask-in-browser opens one page, whose URL no tool or program learns', async () => {
  needs('a shell');
  const box = new Sandbox();
  box.env.SCOPEFS_STATE_DIR = box.path('state');
  const [opener, planted] = [fakeOpener(box), fakeOpener(box, 'bin')];
  await (await connect(box)).fails('confirmation_required', 'write', write);
  const { client, sh } = await shell(box, ['--ask-in-browser', '--allow', 'network']);
  expect(opener.calls()).toEqual([]);
  const asked = await client.fails('confirmation_required', 'write', write);
  expect(asked).toContain('in their browser');
  await client.fails('confirmation_required', 'write', { ...write, content: 'another' });
  const file = await opener.file();
  const ui = consoleAt(/url=([^"]+)/.exec(box.read(file))![1]!);
  expect([fs.statSync(file).mode & 0o777, ui.url]).toEqual([0o600, expect.stringMatching(/\/questions$/)]);
  expect([file, opener.environment(), asked, client.stderr].join()).not.toContain(ui.secret);

  box.write({
    '.config/chromium/Default/History': ui.url,
    '.mozilla/firefox/a/places.sqlite': ui.url,
    open: 'http://127.0.0.1',
  });
  await client.fails('permission_denied', 'read', { path: file });
  const found = await client.ok('search', { query: '127.0.0.1', output: 'files' });
  expect(JSON.stringify(found.data)).toContain(box.path('open'));
  expect(found.text).not.toMatch(/History|places|\.html/);
  const look = 'cat state/console/*.html .config/*/*/* .mozilla/*/*/* open /proc/[0-9]*/cmdline';
  if (hasSandbox) {
    const { text } = await sh(look);
    expect(text).toContain('http://127.0.0.1');
    expect(text).not.toContain(ui.secret);
    const unconfined = await shell(box, ['--allow', 'unconfined']);
    expect((await unconfined.sh('cat state/console/*.html')).text).toContain(ui.secret);
  }

  const [first, second] = (await ui.overview()).questions;
  await ui.ask('answer', { id: first.id, state: 'approved' });
  await ui.ask('answer', { id: second.id, state: 'denied' });
  await client.fails('permission_denied', 'write', { ...write, content: 'another' });
  await client.ok('write', write);
  expect([opener.calls(), planted.calls()]).toEqual([[file], []]);
  await client.mcp.close();
  await expect.poll(() => box.exists(file), patiently).toBe(false);
});
