// The console with a full journal. It makes its own tree, and needs Chromium on PATH.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { launchBrowser } from '../../test/console/browser.ts';
import { median, time } from '../support/measure.ts';
import { report } from '../support/report.ts';
import { executable, scratchFolder, startScopefsWith, withNewState } from '../support/servers.ts';

const [changes, refusals] = [10_000, 10_000];

async function fillJournal(root: string, env: Record<string, string>) {
  fs.writeFileSync(path.join(root, '.env'), '');
  const server = await startScopefsWith(env, root);
  for (let at = 0; at < refusals; at++) await server.call('read', { path: '.env' }).catch(() => {});
  for (let at = 0; at < changes; at++)
    await server.call('write', { path: `${at % 100}/note-${at}.md`, content: 'text\n' });
  await server.close();
}

export async function run() {
  const [root, state] = [scratchFolder(), withNewState()];
  await fillJournal(root, state);
  const env = { ...process.env, ...state };
  const ui = spawn(process.execPath, [executable, 'ui', '--no-open'], { env });
  const url = String((await once(ui.stdout, 'data'))[0]).trim();
  const browser = await launchBrowser();
  const measure = async (name: string, action: () => unknown, atMost?: number) =>
    report({ measure: name, ours: await time(action), atMost });
  try {
    const page = await browser.newPage();
    const shows = (text: string) =>
      page.waitForFunction((wanted) => document.querySelector('main')?.innerText.includes(wanted), text);
    const click = (name: string) => page.getByRole('button', { name, exact: true }).first().dispatchEvent('click');
    await measure(
      'first page of 10,000 changes and 10,000 refusals',
      () => page.goto(url).then(() => shows('note-9999.md')),
      1000,
    );
    const find = (name: string) =>
      page
        .getByLabel('Find')
        .fill(name)
        .then(() => shows(name));
    await measure('find the oldest change, at once', () => find('note-0.md'), 1000);
    const finds: number[] = [];
    for (let at = 1; at <= 9; at++) finds.push(await time(() => find(`note-${at}.md`)));
    report({ measure: 'find another', ours: median(finds), atMost: 200 });
    await find('note-0.md');
    await measure(
      'open its diff',
      () =>
        page
          .locator('button.headline')
          .dispatchEvent('click')
          .then(() => shows('text')),
      200,
    );
    await measure('preview the undo of all 10,000', async () => {
      await click('Undo this and all later');
      await page.waitForFunction(() => document.querySelector('dialog'));
    });
    const history = [executable, 'history', '--json', '--path', path.join(root, '0/note-0.md')];
    await measure('`scopefs history --path` for the oldest', () => spawnSync(process.execPath, history, { env }));
  } finally {
    await browser.close();
    ui.kill();
  }
}
