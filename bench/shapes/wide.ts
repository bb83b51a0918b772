import fs from 'node:fs';
import path from 'node:path';
import { globSteps, searchSteps } from './finding.ts';
import { changed, nextPage, once, range, resourcePages, source, step, undoing, type Shape } from './shape.ts';

export const wide: Shape = {
  fullSize: 200_000,
  unit: 'files in one folder',
  build(root, size) {
    fs.mkdirSync(path.join(root, 'all'));
    // An empty file takes no block, which keeps the build short.
    for (const index of range(size)) fs.writeFileSync(`${root}/all/file${index}.js`, index % 10 ? '' : source(index));
  },
  steps(root) {
    const [folder, file] = [`${root}/all`, `${root}/all/file1230.js`];
    return [
      ...globSteps(root, 'file1230.js'),
      step('list', 'list', { path: folder }, /file0\.js/, { reference: ['list_directory', { path: folder }] }),
      nextPage('list', /file1\d+\.js/),
      once('list, largest first', 'list', { path: folder, sort: 'size' }, /file\d+0\.js/, {
        reference: ['list_directory_with_sizes', { path: folder, sortBy: 'size' }],
      }),
      step('tree', 'list', { recursive: true }, /all\/\t[\d,]+ files/, {
        reference: ['directory_tree', { path: root }],
      }),
      resourcePages,
      step('read', 'read', { path: file }, /handler1230End/, { reference: ['read_text_file', { path: file }] }),
      {
        measure: 'read a mistyped name',
        run: (server) => server.call('read', { path: `${folder}/fiel1230.js` }).catch(String),
        expected: /file_not_found/,
      },
      ...searchSteps(1230),
      once('write', 'write', { path: `${folder}/new.js`, content: source(-1) }, changed, {
        reference: ['write_file', { path: `${folder}/peer.js`, content: source(-1) }],
      }),
      once('glob after that', 'list', { glob: 'new.js' }, /new\.js/),
      once('search after that', 'search', { query: 'handler-1End' }, /new\.js/),
      once('move the folder', 'move', { source: folder, destination: `${root}/moved` }, changed),
      undoing,
    ];
  },
};
