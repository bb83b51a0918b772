import path from 'node:path';
import { sha256 } from '../base/digest.ts';
import { exists, remove, replaceFile, textIn } from '../system/files.ts';
import { ensureStateFolder } from '../system/state-folder.ts';
import type { Git } from './git.ts';
import { alternatesOf } from './repository.ts';

function recordOf(
  identity: string,
  { repository: { top }, host }: Git,
  fingerprint: string,
): [file: string, text: string] {
  return [
    path.join(host.runtime.stateFolder, 'trust', `${sha256(JSON.stringify([identity, top]))}.json`),
    JSON.stringify({ version: 1, repository: top, fingerprint }),
  ];
}

/** Whether the user has let these very hooks run for a client. */
export function isTrusted(identity: string, git: Git, fingerprint: string): boolean {
  const [file, text] = recordOf(identity, git, fingerprint);
  return textIn(file) === text;
}

export function rememberTrust(identity: string, git: Git, fingerprint: string): void {
  ensureStateFolder(git.host.runtime.stateFolder, 'trust');
  replaceFile(...recordOf(identity, git, fingerprint));
}

function markOf({ repository, host }: Git): string {
  return path.join(host.runtime.stateFolder, 'refused-fetches', sha256(repository.commonDirectory));
}

/** Notes that a repository holds the objects of a fetch that was taken back. */
export function markRefusedFetch(git: Git): void {
  ensureStateFolder(git.host.runtime.stateFolder, 'refused-fetches');
  replaceFile(markOf(git), git.repository.top);
  remove(path.join(git.repository.gitDirectory, 'FETCH_HEAD'));
}

/** Whether an id can name a commit that is not the repository's own. */
export function holdsForeignObjects(git: Git): boolean {
  return alternatesOf(git.repository).length > 0 || exists(markOf(git));
}
