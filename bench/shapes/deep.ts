import { globSteps, searchSteps } from './finding.ts';
import { changed, commitAll, nextPage, once, put, range, resourcePages, source, step, undoing } from './shape.ts';
import type { Shape } from './shape.ts';

const filesPerLevel = 20;
const folderAt = (depth: number) => `top${'/sub'.repeat(depth - 1)}`;

export const deep: Shape = {
  fullSize: 200,
  unit: 'folders deep',
  build(root, size) {
    for (const index of range(size * filesPerLevel)) {
      const folder = folderAt(Math.floor(index / filesPerLevel) + 1);
      put(root, `${folder}/file${index}.js`, source(index));
      if (index % filesPerLevel === 0) put(root, `${folder}/.gitignore`, `*.log\nbuild${index}/\n`);
    }
    commitAll(root);
  },
  steps(root, size) {
    const last = size * filesPerLevel - 1;
    const bottom = `${root}/${folderAt(size)}`;
    const file = `${bottom}/file${last}.js`;
    return [
      ...globSteps(root, `file${last}.js`),
      step('list the bottom', 'list', { path: bottom }, /file\d+/, { reference: ['list_directory', { path: bottom }] }),
      step('tree', 'list', { recursive: true }, /file0\.js/, { reference: ['directory_tree', { path: root }] }),
      nextPage('list', /file\d+/),
      resourcePages,
      step('read at the bottom', 'read', { path: file }, /handler/, { reference: ['read_text_file', { path: file }] }),
      ...searchSteps(last),
      step('write at the bottom', 'write', { path: `${bottom}/new.js`, content: 'new', overwrite: true }, /new\.js/, {
        reference: ['write_file', { path: `${bottom}/peer.js`, content: 'new' }],
      }),
      once('edit at the bottom', 'edit', { path: file, old_text: 'body', new_text: 'head' }, changed, {
        reference: ['edit_file', { path: file, edits: [{ oldText: 'head', newText: 'tail' }] }],
      }),
      step('`git status`', 'git', { args: ['status'] }, /modified/, { cyanheads: ['git_status', { path: root }] }),
      once('copy the tree', 'copy', { source: 'top', destination: 'copy' }, changed),
      undoing,
      once('move the tree', 'move', { source: 'top', destination: 'moved' }, changed),
      undoing,
      once('delete the tree', 'delete', { path: 'top', recursive: true }, changed),
      undoing,
    ];
  },
};
