import { applyPatch, createPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

const numbered = (count: number) =>
  Array.from({ length: count }, (_, index) => `line ${index} of ${index % 7} é;\n`).join('');

/** Where an edit falls, how much it takes, and what it puts there. */
const move = fc.record({
  at: fc.nat(),
  nearLast: fc.boolean(),
  length: fc.oneof(fc.integer({ min: 3, max: 60 }), fc.constantFrom(700, 9000)),
  added: fc.constantFrom('', 'x', '\n', 'line 1', 'of 3 é;\nline', 'new '.repeat(5000)),
  keeps: fc.boolean(),
});

test.each([
  ['LF', '\n'],
  ['CRLF', '\r\n'],
  ['CR', '\r'],
])('many edits do what one replacement after another does (%s)', async (_, ending) => {
  const box = new Sandbox();
  const client = await connect(box, { args: ['--max-reply-bytes', '10000000'] });
  const original = numbered(5000);
  const stored = (text: string) => text.replaceAll('\n', ending);
  await fc.assert(
    fc.asyncProperty(fc.array(move, { minLength: 1, maxLength: 60, size: 'max' }), async (moves) => {
      let [model, start] = [original, 0];
      const edits: { old_text: string; new_text: string; replace_all: boolean }[] = [];
      for (const { at, nearLast, length, added, keeps } of moves) {
        // Many edits match what an earlier one wrote, or the seam that it left.
        start = (nearLast ? Math.max(0, start - (at % 20)) : at) % (model.length - length);
        const old_text = model.slice(start, start + length);
        const new_text = keeps ? old_text + added : added;
        const edited = model.replaceAll(old_text, () => new_text);
        if (edited.length > 300_000 || edited.length < 20_000) continue;
        edits.push({ old_text, new_text, replace_all: model.indexOf(old_text) !== model.lastIndexOf(old_text) });
        model = edited;
      }
      fc.pre(edits.length > 0 && model !== original);
      box.write({ file: stored(original) });

      const ambiguous = edits.findLastIndex((edit) => edit.replace_all);
      if (ambiguous !== -1) {
        const strict = edits.with(ambiguous, { ...edits[ambiguous]!, replace_all: false });
        const refusal = await client.fails('invalid_request', 'edit', { path: 'file', edits: strict });
        expect(refusal).toMatch(new RegExp(`edits\\[${ambiguous}\\]: old_text matches (over )?\\d+ times`));
      }
      await client.ok('edit', { path: 'file', edits });
      expect(box.read('file') === stored(model)).toBe(true);
    }),
    { seed: 12, numRuns: 12, endOnFailure: true },
  );
});

test('the hunks of a long patch are found off their lines, and the diff in the reply makes the same change', async () => {
  const before = numbered(6000);
  const after = before.replace(/^line \d*00 .*\n/gm, (line) => (line.includes(' of 3') ? '' : `${line}added\n`));
  const box = new Sandbox({ file: `top\n${before}` });
  const client = await connect(box, { args: ['--max-reply-bytes', '1000000'] });
  const { data } = await client.ok('edit', { patch: createPatch('file', before, after) });
  expect(box.read('file')).toBe(`top\n${after}`);
  expect(data.diff).toBe(
    createPatch('file', `top\n${before}`, `top\n${after}`, undefined, undefined, { context: 2 }).replace(
      /^.*\n=+\n/,
      '',
    ),
  );
  expect(applyPatch(`top\n${before}`, data.diff)).toBe(`top\n${after}`);
});

test('a large file is edited, refused and undone like a small one', async () => {
  const before = numbered(200_000);
  const box = new Sandbox({ file: before });
  const client = await connect(box);
  const edits = [0, 199_999].map((number) => ({ old_text: `line ${number} of`, new_text: 'é\nend' }));
  const slip = { old_text: 'LINE 1234 of 2', new_text: '' };
  expect(await client.fails('invalid_request', 'edit', { path: 'file', edits: [...edits, slip] })).toMatch(
    /In file, edits\[2\]: .* differs only in case, first on line 1236/,
  );
  const { data } = await client.ok('edit', { path: 'file', edits });
  expect(data.diff.match(/^@@.*/gm)).toEqual(['@@ -1,3 +1,4 @@', '@@ -199998,3 +199999,4 @@']);
  expect(box.read('file') === before.replace(/line (0|199999) of/g, 'é\nend')).toBe(true);
  await client.ok('undo', { undo_id: data.undo_id });
  expect(box.read('file') === before).toBe(true);
});
