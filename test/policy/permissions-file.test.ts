import fs from 'node:fs';
import { expect, test } from 'vitest';
import { onWindows } from '../support/needs.ts';
import { project, Sandbox } from '../support/sandbox.ts';

const lines = [
  '{',
  '"version": 1,',
  '"roots": ["root"], // beside this file',
  '"clients": [{',
  '"client_id": "one",',
  '"permissions": {',
  '"read": ["*"],',
  '"deny": ["privé"],',
  '}}]}',
];
const valid = lines.join('\n');

function check(box: Sandbox, content: string | Uint8Array, ...args: string[]) {
  box.write({ '../p.json': content });
  return box.run(['check', '--permissions', '../p.json', ...args, 'privé', 'public']);
}

test('reads the file as editors and Windows save it', () => {
  const box = new Sandbox();
  const expected = check(box, valid).stdout;
  expect(expected).toMatch(
    /privé\n {2}read +no +the deny rule "privé".*public\n {2}read +yes +granted by "\*"\n {2}write +no/s,
  );
  const utf16 = Buffer.from(`\ufeff${lines.join('\r\n')}`, 'utf16le');
  for (const form of [`\ufeff${lines.join('\r\n')}`, utf16, Buffer.from(utf16).swap16(), valid.normalize('NFD')])
    expect(check(box, form).stdout.normalize()).toBe(expected);
  expect(check(box, Buffer.from(valid, 'latin1'))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('not UTF-8'),
  });
});

test.each([
  ['"read"', '"raed"', ':7: unknown key "raed". Did you mean "read"?'],
  ['"read": ["*"],', '"read": ["*"]', ':8: comma expected'],
  ['"read": ["*"]', '"read": "*"', ':7: "read": Invalid input: expected array'],
  ['"read": ["*"]', '"deny": ["a"]', ':8: the key "deny" stands twice'],
  ['"version": 1', '"version": 2', ':2: "version"'],
  ['"roots": ["root"],', '', ':1: "roots" is missing'],
  ['"one"', '“one”', ':5: invalid symbol at “one”. Use straight double quotes'],
  ['"*"', '"/drafts/*"', 'write "drafts/*"'],
  ['"privé"', '"/privé"', ':8: the deny pattern "/privé" can match nothing'],
  ...(onWindows ? [] : [['"privé"', '"notes\\\\private"', 'has a backslash']]),
  ['"privé"', '"notes\\temp"', 'control character'],
  ['"privé"', '"privé "', 'ends with a space'],
  ['"privé"', '"!public"', 'cannot be negated'],
  ['"privé"', '"$HOME/x"', 'variable'],
  ['"privé"', '"[abc"', 'not a valid glob'],
])('with %s as %s, the launch stops and says why', (from, to, message) => {
  expect(
    check(
      new Sandbox(),
      valid.replace(from, () => to),
    ),
  ).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('the client must be named when there are several, and must exist', () => {
  const box = new Sandbox({ '../home/projects/my-repo/': '' });
  const example = fs.readFileSync(`${project}/permissions.example.json`);
  expect(check(box, example).stderr).toContain('Pass --client with one of: claude-desktop, reviewer');
  expect(check(box, example, '--client', 'reveiwer').stderr).toContain('Did you mean "reviewer"?');
  expect(check(box, example, '--client', 'claude-desktop', 'my-repo').stdout).toMatch(
    /execute +yes +granted by "my-repo"/,
  );
});

test("the manual's recipes are valid", () => {
  const box = new Sandbox();
  const recipes = [...fs.readFileSync(`${project}/docs/permissions.md`, 'utf8').matchAll(/```json\n(.*)\n```/g)].map(
    (match) => JSON.parse(match[1]!),
  );
  const writable = recipes.map((recipe) =>
    /write +yes/.test(box.run(['check', '--permissions', box.permissions({ recipe }), 'inbox/a', 'app/a']).stdout),
  );
  expect(writable).toEqual([true, true, false]);
  expect(box.run(['check', '--permissions', '../permissions.json', 'app/.env.test']).stdout).toMatch(/read +yes/);
});
