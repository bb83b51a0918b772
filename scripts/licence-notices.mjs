import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

/**
 * The licence and notice files of every package that has a file in the bundles. notices/NAME.txt adds what a package
 * leaves out, such as the libraries inside its WebAssembly.
 */
export function licenceNotices(bundledFiles, project) {
  const folders = new Set(
    bundledFiles.map((file) => /^(.*node_modules\/(?:@[^/]+\/)?[^/]+)\//.exec(file)?.[1]).filter(Boolean),
  );
  const notices = [...folders].map((relative) => {
    const folder = path.join(project, relative);
    const { name, version, license } = JSON.parse(readFileSync(path.join(folder, 'package.json'), 'utf8'));
    const added = path.join(import.meta.dirname, 'notices', `${path.basename(name)}.txt`);
    const files = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
      .map((file) => path.join(folder, file));
    if (existsSync(added)) files.push(added);
    if (files.length === 0) throw new Error(`${name} comes with no licence text. Put it in ${added}.`);
    return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(file, 'utf8').trim())].join('\n\n');
  });
  return `${['scopefs bundles the following packages.', ...notices.toSorted()].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
