import fc from 'fast-check';
import fs from 'node:fs';
import { test, expect } from 'vitest';
import { placesOf } from '../search/support.ts';
import { Sandbox } from '../support/sandbox.ts';
import { catalogued, connectWith, followChanges, knownToGit, sources } from './support.ts';

const path = fc.array(fc.constantFrom('a', 'b', 'c.o'), { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
const step = fc.tuple(fc.constantFrom('write', 'write', 'mkdir', 'remove', 'move', 'move', 'ignore'), path, path);

test.each(Object.entries(sources))(
  'after random changes the catalog and the feed agree with the disk, with %s',
  async (_, source) => {
    const sandbox = new Sandbox();
    sandbox.git('init');
    const client = await connectWith(source, sandbox);
    const changes = await followChanges(client, sandbox);
    let writes = 0;
    const actions = {
      write: (at: string) => sandbox.write({ [at]: `text ${writes++}` }),
      mkdir: (at: string) => sandbox.write({ [`${at}/`]: '' }),
      remove: (at: string) => fs.rmSync(sandbox.path(at), { recursive: true }),
      move: (at: string, to: string) => fs.renameSync(sandbox.path(at), sandbox.path(to)),
      ignore: (at: string, rule: string) => sandbox.write({ [`${at}/../.gitignore`]: rule }),
    };

    let before = new Map<string, string>();
    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 8 }), async (steps) => {
        // Rules change last: what is deleted once it is ignored is rightly not reported.
        for (const [action, at, to] of steps.toSorted(([a], [b]) => Number(a === 'ignore') - Number(b === 'ignore'))) {
          try {
            actions[action](at, to);
          } catch {
            // Many random steps are impossible, such as a move of what is not there.
          }
        }
        const reported = new Set((await changes()).map((line) => line.split(' ')[1]));
        const after = new Map(knownToGit(sandbox).map((file) => [file, sandbox.read(file)]));
        expect(await catalogued(client, sandbox)).toEqual([...after.keys()]);
        const found = await placesOf(client, sandbox, { query: 'text', mode: 'literal', output: 'files' });
        expect(found).toEqual([...after].flatMap(([file, text]) => (text.includes('text') ? file : [])));
        const differing = [...after].filter(([file, text]) => before.get(file) !== text).map(([file]) => file);
        const gone = [...before.keys()].filter((file) => !fs.existsSync(sandbox.path(file)));
        expect([...differing, ...gone].filter((file) => !reported.has(file))).toEqual([]);
        before = after;
      }),
      { seed: 11, numRuns: 60, endOnFailure: true },
    );
  },
);
