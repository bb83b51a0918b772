import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { project, Sandbox, type Tree } from '../support/sandbox.ts';

/** A copy of the source, with some files added. */
export function projectWith(added: Tree) {
  const box = new Sandbox({ node_modules: { link: path.join(project, 'node_modules') } });
  for (const name of ['src', 'scripts', 'package.json', 'tsconfig.json', '.oxlintrc.json'])
    fs.cpSync(path.join(project, name), box.path(name), { recursive: true });
  box.write(added);
  /** All that a Node script prints, whether or not it fails. */
  const node = (...args: string[]) =>
    new Promise<string>((resolve) =>
      execFile(process.execPath, args, { cwd: box.root }, (_, stdout, stderr) => resolve(stdout + stderr)),
    );
  return { box, node, compile: () => node('node_modules/typescript/bin/tsc', '--pretty', 'false') };
}
