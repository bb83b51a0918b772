import { changed, commitAll, nextPage, once, put, range, step, undoing, type Shape } from './shape.ts';

const recordsPerMegabyte = 2 ** 20 / 64;
const record = (index: number) => `{"id":${index},"name":"record"`.padEnd(62) + '},';

export const line: Shape = {
  fullSize: 50,
  unit: 'MB in one line',
  build(root, size) {
    const records = range(size * recordsPerMegabyte).map(record);
    put(root, 'data.json', `[${records.join('')}"lastWord"]`);
    commitAll(root);
  },
  steps(root) {
    const path = `${root}/data.json`;
    return [
      step('read', 'read', { path }, /"id":0/, { reference: ['read_text_file', { path }] }),
      nextPage('read', /record/),
      step('read the last line', 'read', { path, offset: -1 }, /record/),
      once('search, first call', 'search', { query: 'lastWord' }, /lastWord/, { ripgrep: ['-o', 'lastWord'] }),
      once('ranked search', 'search', { query: 'last word', mode: 'ranked' }, /data\.json/),
      step('search, rare word', 'search', { query: 'lastWord' }, /lastWord/, { ripgrep: ['-o', 'lastWord'] }),
      step('search, common word', 'search', { query: 'record' }, /record/, { ripgrep: ['-l', 'record'] }),
      step('search, regex', 'search', { query: 'last\\w+"\\]', mode: 'regex' }, /lastWord/, {
        ripgrep: ['-o', 'last\\w+"\\]'],
      }),
      {
        measure: 'edit that matches nowhere',
        run: (server) => server.call('edit', { path, old_text: '"lastWorm"]', new_text: '' }).catch(String),
        expected: /old_text/,
        once: true,
      },
      once('edit', 'edit', { path, old_text: 'lastWord', new_text: 'finalWord' }, /finalWord/, {
        reference: ['edit_file', { path, edits: [{ oldText: 'finalWord', newText: 'finalWord' }] }],
      }),
      once('`git diff`', 'git', { args: ['diff'] }, /data\.json/, { cyanheads: ['git_diff', { path: root }] }),
      once('append', 'write', { path, content: ' ', append: true }, changed),
      undoing,
      once('copy', 'copy', { source: path, destination: 'copy.json' }, changed),
      once('delete', 'delete', { path }, changed),
      undoing,
    ];
  },
};
