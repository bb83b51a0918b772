// Makes a checkout runnable: installs the dependencies if they are missing, and builds if the source has changed.
// npx runs this at each launch from a checkout, so it is quick when there is nothing to do, and keeps off stdout.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';

const project = path.dirname(import.meta.dirname);
const at = (...names) => path.join(project, ...names);
const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const run = (args, env) => execFileSync(process.execPath, args, { cwd: project, stdio: ['ignore', 2, 2], env });

if (!existsSync(at('node_modules', 'esbuild'))) {
  run([process.env.npm_execpath, 'ci', '--include=dev', '--ignore-scripts', '--global=false', `--prefix=${project}`]);
}

const sources = ['src', 'scripts'].flatMap((folder) =>
  readdirSync(at(folder), { recursive: true }).map((file) => at(folder, file)),
);
const newest = Math.max(...[...sources, at('package.json'), at('package-lock.json')].map(changedAt));
if (newest > changedAt(at('dist', 'THIRD-PARTY-NOTICES.txt'))) run([at('scripts', 'build.mjs')]);
