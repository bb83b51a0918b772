import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

/** The licence and notice files of every package that has a file in the bundles. */
export function licenceNotices(bundledFiles, project) {
  const folders = new Set(
    bundledFiles.map((file) => /^(.*node_modules\/(?:@[^/]+\/)?[^/]+)\//.exec(file)?.[1]).filter(Boolean),
  );
  const notices = [...folders].map((relative) => {
    const folder = path.join(project, relative);
    const { name, version, license } = JSON.parse(readFileSync(path.join(folder, 'package.json'), 'utf8'));
    const texts = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
      .map((file) => readFileSync(path.join(folder, file), 'utf8').trim());
    return [`${name} ${version} (${license})`, ...texts].join('\n\n');
  });
  return `${['scopefs bundles the following packages.', ...notices.toSorted()].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
