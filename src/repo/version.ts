import { LRUCache } from 'lru-cache';
import path from 'node:path';
import { notSupported } from '../base/errors.ts';
import { GitFailure, locateGit, startGit, type GitEnvironment } from './start-git.ts';

/** Older ones ignore GIT_CONFIG_COUNT, through which all hardening is passed. */
const oldestMinor = 31;

const createVersions = (): LRUCache<string, number> => new LRUCache({ max: 10 });

/** The N of git 2.N. Refuses a git that is too old. */
export async function requireVersion(host: GitEnvironment): Promise<number> {
  const [versions, program] = [host.runtime.service(createVersions), locateGit(host)];
  const known = versions.get(program);
  if (known) return known;
  const output = await startGit(host, ['version'], { cwd: path.parse(program).root, environment: host.environment });
  const [found, major, minor] = /(\d+)\.(\d+)/.exec(output.stdout) ?? [];
  if (found === undefined) throw new GitFailure(output);
  const version = (Number(major) - 2) * 1000 + Number(minor);
  if (version < oldestMinor)
    throw notSupported(
      `git ${found} is too old to be kept in scope. Ask the user to install 2.${oldestMinor} or later.`,
    );
  versions.set(program, version);
  return version;
}
