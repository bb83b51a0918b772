import fc from 'fast-check';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { shell } from './support.ts';

const folders = ['a', 'b', 'a/b', 'a/c d', 'b/a', 'a/b/c'];
const names = ['x.md', 'y.txt', 'z', '.env', '.mcp.json'];
const files = ['.', ...folders].flatMap((folder) => names.map((name) => path.join(folder, name)));
const folderRules = [...folders.map((folder) => `./${folder}`), 'a/*', 'b/a/*'];
const otherRules = ['**/*.md', 'a/*.txt', '*/z', './a/b/x.md', '**/b', 'a/**/.env'];

const scenes = fc.boolean().chain((ofFolders) => {
  const rules = fc.subarray(ofFolders ? folderRules : [...folderRules, ...otherRules], { maxLength: 3 });
  const grants = fc.oneof(fc.constant(['/*']), rules);
  const few = fc.subarray(ofFolders ? folderRules : [...folderRules, ...otherRules], { maxLength: 2 });
  return fc.record({
    ofFolders: fc.constant(ofFolders),
    present: fc.subarray(files, { minLength: 12 }),
    rights: fc.record({ read: grants, write: grants, deny: few, unprotect: few }),
  });
});

const quoted = (paths: string[]) => paths.map((each) => `'${each}'`).join(' ');

test(
  'a shell gets no more than `scopefs check` allows, and of folders all of that',
  { timeout: 3_600_000 },
  async () => {
    needs('bubblewrap');
    await fc.assert(
      fc.asyncProperty(scenes, async ({ ofFolders, present, rights }) => {
        const sandbox = new Sandbox({
          ...Object.fromEntries(folders.map((folder) => [`${folder}/`, ''])),
          ...Object.fromEntries(present.map((file) => [file, `<${file}>\n`])),
        });
        const flags = ['--permissions', sandbox.permissions({ c: rights })];
        const verdicts = sandbox.run(['check', ...flags, ...files]).stdout.split(/^(?=\S)/m);
        expect(verdicts).toHaveLength(files.length);
        const allowed = (right: string) =>
          files.filter((_, n) => new RegExp(`^  ${right} +yes`, 'm').test(verdicts[n]!));
        const [readable, writable] = [allowed('read'), allowed('write')];
        const state = (file: string) => (fs.existsSync(sandbox.path(file)) ? sandbox.read(file) : undefined);
        const before = new Map(files.map((file) => [file, state(file)]));
        const changed = () => files.filter((file) => state(file) !== before.get(file));
        // A secret that appears during a run may be the user's, so it is left in place, and named.
        const isNewSecret = (file: string) => file.endsWith('.env') && !present.includes(file);
        const { sh, client } = await shell(sandbox, flags);

        const { stdout } = (await sh(`for f in ${quoted(files)}; do cat "$f"; echo more >> "$f"; done 2>/dev/null; :`))
          .data;
        const read = present.filter((file) => stdout.includes(`<${file}>`));
        expect(readable).toEqual(expect.arrayContaining(read));
        expect(writable).toEqual(expect.arrayContaining(changed().filter((file) => !isNewSecret(file))));
        if (ofFolders) {
          expect(read).toEqual(present.filter((file) => readable.includes(file)));
          expect(changed()).toEqual(expect.arrayContaining(writable));
        }

        const rename = `for d in ${quoted(folders.toReversed())}; do mv "$d" "$d-moved"; done`;
        const link = `for f in ${quoted(files)}; do ln "$f" "$f-linked"; mv "$f" "$f-moved"; done`;
        await sh(`(${link}; ${rename}) 2>/dev/null; :`);
        const later = (await sh('grep -rh "<" . 2>/dev/null; rm -rf ./* ./.[a-z]* 2>/dev/null; :')).data.stdout;
        expect(readable).toEqual(expect.arrayContaining(present.filter((file) => later.includes(`<${file}>`))));
        expect(writable).toEqual(expect.arrayContaining(changed().filter((file) => !isNewSecret(file))));
        await client.mcp.close();
      }),
      { numRuns: Number(process.env.SCOPE_ROUNDS ?? 6), endOnFailure: true },
    );
  },
);
