import { spawnSync } from 'node:child_process';

/** Asked of bubblewrap itself, so that a fault in scopefs cannot turn the tests off. */
export const hasSandbox =
  process.platform === 'linux' && spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']).status === 0;

export function setup(project: { name: string }) {
  if (hasSandbox || project.name !== 'stdio') return;
  const message = 'bubblewrap is missing, or cannot make a user namespace';
  if (process.env.TEST_REQUIRE_SANDBOX) throw new Error(`The tests of the sandbox must run, but ${message}.`);
  console.warn(`The tests of the sandbox are skipped: ${message}.`);
}
