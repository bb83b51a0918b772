import { expect, test } from 'vitest';
import { connect, eras } from '../support/client.ts';
import { inUri, Sandbox } from '../support/sandbox.ts';
import { commit } from './support.ts';

test.each(eras)('prompts hold what the client may read, and complete their arguments (%s)', async (era) => {
  const sandbox = new Sandbox({ 'src/a.txt': 'first\n', '.env': 'SECRET' }).commitAll('Start the project');
  sandbox.git('switch', '-c', 'feature');
  commit(sandbox, 'Go on', { 'src/a.txt': 'committed\n' });
  sandbox.write({ 'src/a.txt': 'staged\n', '.env': 'SECRET2' });
  sandbox.git('add', '.');
  const { mcp } = await connect(sandbox, { era });
  const get = async (name: string, args = {}) => {
    const { messages } = await mcp.getPrompt({ name, arguments: args });
    const text = messages.map(({ content }) => (content as { text: string }).text).join('\n');
    expect(text).not.toMatch(/SECRET/);
    return text;
  };
  expect((await mcp.listPrompts()).prompts.map(({ name }) => name)).toEqual([
    'review_changes',
    'commit_message',
    'explain_file',
  ]);
  expect(await get('review_changes')).toContain('-committed\n+staged');
  expect(await get('review_changes', { base: 'main', cwd: 'src' })).toContain('-first\n+staged');
  expect(await get('commit_message')).toMatch(/Go on\nStart the project[^]*\+staged/);
  expect(await get('explain_file', { path: 'src/a.txt' })).toMatch(/staged[^]*Test: Go on/);
  await expect(get('explain_file', { path: '.env' })).rejects.toThrow('permission_denied');
  await expect(get('explain_file')).rejects.toThrow('needs `path`');
  await expect(get('review_changes', { base: '--stat' })).rejects.toThrow('starts with a dash');

  const complete = async (prompt: string, name: string, value: string) =>
    (await mcp.complete({ ref: { type: 'ref/prompt', name: prompt }, argument: { name, value } })).completion.values;
  expect(await complete('review_changes', 'base', 'ma')).toEqual(['main']);
  expect(await complete('commit_message', 'cwd', 's')).toEqual([`${inUri(sandbox.path('src'))}/`]);
  expect(await complete('explain_file', 'path', 'src/')).toEqual([inUri(sandbox.path('src/a.txt'))]);
  expect(await complete('explain_file', 'path', '.e')).toEqual([]);
});
