import { once, step, type Step } from './shape.ts';

/** Finds one file by its name: in a server that has just started, then again. */
export function globSteps(root: string, name: string): Step[] {
  const [glob, expected] = [`**/${name}`, new RegExp(`${name}$`, 'm')];
  const ripgrep = ['--files', `--glob=${glob}`];
  return [
    once('glob, first call', 'list', { glob }, expected, {
      ripgrep,
      reference: ['search_files', { path: root, pattern: glob }],
    }),
    once('glob, second call', 'list', { glob }, expected, { ripgrep }),
    step('glob, warm', 'list', { glob }, expected, { ripgrep, fff: (finder) => finder.glob(glob, { pageSize: 100 }) }),
  ];
}

/** Finds the one `source` file with an index, and a word that they all have. */
export function searchSteps(index: number): Step[] {
  const query = `handler${index}End`;
  const found = new RegExp(`function ${query}`);
  const peers = (text: string) => ({
    ripgrep: ['--fixed-strings', text],
    fff: (finder: any) => finder.grep(text, { mode: 'plain', pageSize: 100 }),
  });
  return [
    once('search, first call', 'search', { query }, found, { ripgrep: peers(query).ripgrep }),
    // Ranking waits for the index, so the steps after it are warm.
    once('ranked search, first call', 'search', { query, mode: 'ranked' }, found),
    step('search, rare word', 'search', { query }, found, peers(query)),
    step('search, common word', 'search', { query: 'request' }, /request\.body/, peers('request')),
    // This also looks for the definition of a name that every file uses.
    step('search, common qualified name', 'search', { query: 'request.body' }, /request\.body/),
    step('ranked search, common words', 'search', { query: 'request body', mode: 'ranked' }, /request/),
  ];
}
