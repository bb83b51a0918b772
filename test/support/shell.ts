import { execFileSync } from 'node:child_process';

/** The paths below a folder that bash expands a glob to. */
export function shellGlob(cwd: string, glob: string) {
  const script = `for path in ${glob}; do [ -e "$path" ] && printf '%s\\0' "$path"; done; :`;
  const options = ['globstar', 'dotglob', 'nullglob', 'extglob'].flatMap((name) => ['-O', name]);
  const env = { PATH: process.env.PATH, LC_ALL: 'C.UTF-8' };
  const paths = execFileSync('bash', ['--norc', ...options, '-c', script], { cwd, env, encoding: 'utf8' }).split('\0');
  return new Set(paths.filter(Boolean).map((path) => path.replace(/\/$/, '')));
}
