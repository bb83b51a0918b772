import { pathToFileURL } from 'node:url';
import type { Browser, Locator } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { anyhow } from '../programs/support.ts';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { browserPath, launchBrowser } from './browser.ts';
import { fakeOpener, patiently, startConsole } from './support.ts';

const expectText = (locator: Locator) => expect.poll(async () => (await locator.allInnerTexts()).join('\n'), patiently);

describe.skipIf(!browserPath || process.platform === 'win32')('the page, in Chromium', () => {
  let browser: Browser;
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser.close());

  /** A script error, a breach of the page's policy or a request to another place fails the test. */
  async function visit(url: string, options: Parameters<Browser['newPage']>[0] = {}) {
    const page = await browser.newPage(options);
    const [faults, hosts] = [[] as string[], new Set<string>()];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on('request', (request) => request.url().startsWith('file:') || hosts.add(new URL(request.url()).host));
    onTestFinished(async () => {
      await page.close();
      expect([faults, hosts.size]).toEqual([[], 1]);
    });
    await page.goto(url);
    const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
    const openTab = (name: string) => page.getByRole('link', { name }).click();
    return { page, button, openTab, main: page.locator('main'), dialog: page.getByRole('dialog') };
  }

  test('a new user sees 50 changed files and a commit, approves a write, takes all back, and learns why a path is closed', async () => {
    const notes = Array.from({ length: 50 }, (_, at) => [`notes/${at}.md`, `colour ${at}\n`]);
    const box = new Sandbox({ ...Object.fromEntries(notes), 'private/diary.md': 'dear' }).commitAll();
    const state = () => [box.snapshot('notes'), box.exists('.vscode'), box.git('log'), box.git('status', '--short')];
    const before = state();
    const opener = fakeOpener(box);
    await startConsole(box, []);
    const { page, button, openTab, main, dialog } = await visit(pathToFileURL(await opener.file()).href);
    await expectText(main).toContain('Nothing has happened yet');
    expect(page.url()).toMatch(/\/#activity$/);

    const assistant = await connect(box, { args: ['--deny', 'private'] });
    await assistant.ok('edit', { edits: [{ glob: 'notes/*.md', old_text: 'colour', new_text: 'color' }] });
    await assistant.ok('execute_git', { args: ['commit', '-am', 'Spell it the other way'] });
    await expectText(main).toMatch(/git commit.*Spell it the other way in .*\ntest \(local\).*Edited .* and 49 more/s);
    await button(/^git commit/).click();
    const [made, first] = box.git('log', '--format=%h', '--abbrev=7').split('\n');
    await expectText(main).toContain(`Moved branch main from ${first} to ${made}.`);
    await button(/^Edited/).click();
    for (const shown of [20, 40]) {
      await expect.poll(() => page.locator('ins').count(), patiently).toBe(shown);
      await button('Show more files').click();
    }
    await expect.poll(() => page.locator('ins').count(), patiently).toBe(50);
    expect((await page.locator('del').allInnerTexts()).toSorted()).toEqual(
      notes.map(([, text]) => text!.trim()).toSorted(),
    );

    const write = { path: '.vscode/tasks.json', content: '{"tasks": []}\n' };
    await assistant.fails('confirmation_required', 'write', write);
    await expect.poll(() => page.title(), patiently).toBe('(1) scopefs');
    await openTab('Questions');
    await expectText(main).toMatch(/test \(local\) wants to use write.*\+\{"tasks": \[\]\}/s);
    await button('Approve').click();
    await expectText(main).toContain('tell your assistant to try again');
    await assistant.ok('write', write);
    await expectText(main).toContain('No question is waiting');

    await openTab('Activity');
    await expectText(page.locator('.row', { hasText: 'Approved by you' })).toMatch(
      /^Wrote [^]*tasks\.json(?![^]*Edited)/,
    );
    await button('Undo this and all later').last().click();
    await expectText(dialog).toMatch(
      new RegExp(`Undo 3 changes\\?.*50 paths to restore.*1 path to remove.*main.* ${first}`, 's'),
    );
    expect(box.read(write.path)).toBe(write.content);
    await button('Undo 3 changes').click();
    await expectText(page.getByRole('status')).toContain('Took back 3 changes');
    expect(state()).toEqual(before);
    await expect.poll(() => page.getByText('Undone', { exact: true }).count(), patiently).toBe(3);

    await assistant.fails('permission_denied', 'read', { path: 'private/diary.md' });
    await button('Why?').click();
    await expectText(page.getByLabel('The deciding rule')).toMatch(
      /diary\.md.*No\s+The deny rule "private" covers it\. You can remove it.*same reason.*same reason/s,
    );
    await page.getByRole('treeitem', { name: 'diary.md', selected: true }).waitFor();
    await page.getByRole('treeitem', { name: 'private Read: No Write: No Execute: No' }).waitFor();
    await page.getByRole('treeitem', { name: 'notes Read: Yes Write: Yes Execute: Yes' }).waitFor();
  });

  test('names and contents stay text, and all works by keyboard in a narrow, dark window', async () => {
    const box = new Sandbox({ 'folder/.env': 'KEY=1' });
    const name = `<img src=x>\u202egnp.exe\nline${'w'.repeat(120)}`;
    const client = await connect(box, { args: ['--exec', 'sleep', ...anyhow] });
    await client.ok('write', { path: name, content: '<b>bold</b>\u2066\u001b[2J\n' });
    const { process_id } = (await client.ok('execute', { command: 'sleep', args: ['300'], background: true })).data;
    const ui = await startConsole(box);
    const { page, main, dialog } = await visit(ui.url, { viewport: { width: 320, height: 640 }, colorScheme: 'dark' });
    const focused = page.locator(':focus');
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    async function tabTo(text: string, key = 'Tab') {
      await page.getByText(text).filter({ visible: true }).first().waitFor();
      for (let presses = 0; presses < 12 && !(await focused.allInnerTexts()).join().startsWith(text); presses++)
        await press(key);
      expect(await focused.innerText()).toContain(text);
    }
    const expectToFit = async () =>
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(320);

    await tabTo('Wrote');
    await press('Enter');
    await expectText(page.locator('ins')).toBe('<b>bold</b>U+2066U+001B[2J');
    expect(await main.innerText()).toContain('<img src=x>U+202Egnp.exeU+000Aline');
    expect(await main.locator('img, b').count()).toBe(0);
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toMatch(
      /^rgb\([12]?\d, [12]?\d, [12]?\d\)$/,
    );
    await expectToFit();
    await press('Tab', 'Tab', 'Enter');
    await expectText(dialog).toContain('1 path to remove');
    await press('Escape');
    await expectText(focused).toBe('Undo');
    expect(box.exists(name)).toBe(true);

    await tabTo('Access', 'Shift+Tab');
    await press('Enter');
    await tabTo(box.root);
    await press('ArrowDown', 'ArrowRight');
    await page.getByRole('treeitem', { name: '.env' }).waitFor();
    await press('ArrowRight');
    await expectText(page.getByLabel('The deciding rule')).toMatch(/folder\/\.env.*Built-in protection/s);
    await expectToFit();

    await tabTo('Status', 'Shift+Tab');
    await press('Enter');
    await tabTo('Stop');
    await expectToFit();
    await press('Enter');
    expect((await client.ok('process', { process_id, wait_ms: 20_000 })).text).toContain('the user pressed Stop');
    await expectText(main).toContain('None. A program');
    await tabTo('Purge');
    await press('Enter');
    await expectText(focused).toBe('Cancel');
    await press('Tab', 'Enter');
    await expectText(main).toContain('Empty. Each change keeps a copy');
    expect(box.run(['undo']).stdout).toBe('The journal has no changes.\n');

    await page.reload();
    await expectText(main).toContain('Connected now');
    await ui.stop();
    await expectText(main).toContain('The console has been closed');
  });
});
