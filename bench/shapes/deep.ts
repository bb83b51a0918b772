import { globSteps, searchSteps } from './finding.ts';
import {
  changed,
  commitAll,
  nextPage,
  once,
  put,
  range,
  resourcePages,
  source,
  step,
  undoing,
  type Shape,
} from './shape.ts';

const files = 4000;
const folderAt = (depth: number) => `top${'/sub'.repeat(depth - 1)}`;

/** The same files at each size, spread over more levels. */
export const deep: Shape = {
  fullSize: 200,
  unit: 'folders deep',
  build(root, size) {
    const filesPerLevel = files / size;
    for (const index of range(files)) {
      const folder = folderAt(Math.floor(index / filesPerLevel) + 1);
      put(root, `${folder}/file${index}.js`, source(index));
      if (index % filesPerLevel > 0) continue;
      put(root, `${folder}/.gitignore`, `build${index}/\n`);
      put(root, `${folder}/run.log`, '');
    }
    put(root, '.gitignore', '*.log\n');
    commitAll(root);
  },
  steps(root, size) {
    const last = files - 1;
    const bottom = `${root}/${folderAt(size)}`;
    const file = `${bottom}/file${last}.js`;
    return [
      ...globSteps(root, `file${last}.js`),
      step('list the bottom', 'list', { path: bottom }, /file\d+/, { reference: ['list_directory', { path: bottom }] }),
      step('tree', 'list', { recursive: true }, /top\/\t/, { reference: ['directory_tree', { path: root }] }),
      nextPage('list', /top/),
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
