import fs from 'node:fs';
import path from 'node:path';
import { globSteps, searchSteps } from './finding.ts';
import { changed, commitAll, once, put, range, resourcePages, source, step, undoing, type Shape } from './shape.ts';

const [sourcesPerPackage, librariesPerPackage, filesPerLibrary, linksPerFolder] = [20, 5, 10, 10];
const installed = (library: number) => `node_modules/.pnpm/lib${library}@1.0.0/node_modules`;

function link(root: string, from: string, to: string) {
  const place = path.join(root, from);
  fs.mkdirSync(path.dirname(place), { recursive: true });
  fs.symlinkSync(path.relative(path.dirname(place), path.join(root, to)), place, 'junction');
}

/** As pnpm lays it out: files are hard links into a store, and each dependency is a symbolic link. They form cycles. */
export const monorepo: Shape = {
  fullSize: 300,
  unit: 'packages in a pnpm monorepo',
  build(root, size) {
    const libraries = size * librariesPerPackage;
    const linkLibraries = (folder: string, after: number) => {
      for (const library of range(linksPerFolder).map((offset) => (after + offset + 1) % libraries))
        link(root, `${folder}/lib${library}`, `${installed(library)}/lib${library}`);
    };
    put(root, '.gitignore', 'node_modules\n.pnpm-store\n');
    for (const library of range(libraries)) {
      const folder = `${root}/${installed(library)}/lib${library}`;
      fs.mkdirSync(folder, { recursive: true });
      for (const file of range(filesPerLibrary)) {
        const stored = `.pnpm-store/${library % 256}/${library}-${file}`;
        put(root, stored, `exports.library${library}Part${file} = true;\n`);
        fs.linkSync(`${root}/${stored}`, `${folder}/part${file}.js`);
      }
      linkLibraries(installed(library), library);
    }
    for (const each of range(size)) {
      for (const index of range(sourcesPerPackage).map((file) => each * sourcesPerPackage + file))
        put(root, `packages/p${each}/src/file${index}.js`, source(index));
      linkLibraries(`packages/p${each}/node_modules`, each);
      link(root, `packages/p${each}/node_modules/@repo/next`, `packages/p${(each + 1) % size}`);
    }
    commitAll(root);
  },
  steps(root) {
    const linked = `${root}/packages/p0/node_modules/@repo/next/node_modules/lib3/part0.js`;
    const library = { query: 'library7Part3', include_ignored: true };
    return [
      ...globSteps(root, 'file123.js'),
      step('glob, ignored files too', 'list', { glob: '**/lib77/part3.js', include_ignored: true }, /part3\.js/, {
        ripgrep: ['--files', '--no-ignore', '--glob=**/lib77/part3.js'],
      }),
      step('tree of node_modules', 'list', { path: 'node_modules', recursive: true }, /lib0@/, {
        reference: ['directory_tree', { path: `${root}/node_modules` }],
      }),
      resourcePages,
      step('read through two links', 'read', { path: linked }, /library3Part0/, {
        reference: ['read_text_file', { path: linked }],
      }),
      ...searchSteps(123),
      step('search, ignored files too', 'search', library, /part3\.js/, { ripgrep: ['--no-ignore', library.query] }),
      step('`git status`', 'git', { args: ['status'] }, /main/, { cyanheads: ['git_status', { path: root }] }),
      once('copy a package', 'copy', { source: 'packages/p1', destination: 'packages/copy' }, changed),
      undoing,
      once('delete node_modules', 'delete', { path: 'node_modules', recursive: true }, changed),
      undoing,
    ];
  },
};
