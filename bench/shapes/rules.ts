import path from 'node:path';
import { scratchFolder } from '../support/servers.ts';
import { globSteps, searchSteps } from './finding.ts';
import { changed, commitAll, once, put, range, resourcePages, source, step, undoing, type Shape } from './shape.ts';

const [teams, filesPerTeam] = [100, 100];

/** The tree is the same at each size. Two rules in five are grants, and the others are denies of three kinds. */
export const rules: Shape = {
  fullSize: 500,
  unit: 'rules in a permissions file',
  build(root, size) {
    for (const index of range(teams * filesPerTeam))
      put(root, `teams/t${Math.floor(index / filesPerTeam)}/src/m${index % 10}/file${index}.js`, source(index));
    put(root, 'teams/t1/src/keys.secret3', source(123));
    commitAll(root);
    const each = (pattern: (index: number) => string) => range(size / 5).map(pattern);
    const permissions = {
      read: ['/*', ...each((team) => `teams/t${team}/**/*.js`)],
      write: each((team) => `teams/t${team}/src`),
      deny: [
        ...each((index) => `*.secret${index}`),
        ...each((team) => `teams/t${team}/private`),
        ...each((index) => `**/customer${index}/**/*.csv`),
      ],
    };
    const folder = scratchFolder();
    const clients = [{ client_id: 'bench', permissions }];
    put(folder, 'permissions.json', JSON.stringify({ version: 1, roots: [root], clients }));
    return ['--permissions', path.join(folder, 'permissions.json')];
  },
  steps(root) {
    const folder = `${root}/teams/t1/src/m3`;
    const file = `${folder}/file123.js`;
    return [
      ...globSteps(root, 'file123.js'),
      step('list', 'list', { path: folder }, /file123/, { reference: ['list_directory', { path: folder }] }),
      once('tree, first call', 'list', { recursive: true }, /10,?000 files/, {
        reference: ['directory_tree', { path: root }],
      }),
      resourcePages,
      step('read', 'read', { path: file }, /handler123End/, { reference: ['read_text_file', { path: file }] }),
      ...searchSteps(123),
      step('search, counting', 'search', { query: 'request.body', output: 'count' }, /10,?000/, {
        ripgrep: ['--count', 'request.body'],
      }),
      step('write', 'write', { path: `${folder}/new.js`, content: 'new', overwrite: true }, /new\.js/, {
        reference: ['write_file', { path: `${folder}/peer.js`, content: 'new' }],
      }),
      step('`git status`', 'git', { args: ['status'] }, /new\.js/, { cyanheads: ['git_status', { path: root }] }),
      step('`git show --stat`', 'git', { args: ['show', '--stat'] }, /file0\.js/),
      once('delete a folder', 'delete', { path: 'teams/t2/src/m0', recursive: true }, changed),
      undoing,
    ];
  },
};
