import path from 'node:path';
import { sha256 } from '../base/digest.ts';
import { parseJsonIfValid } from '../base/text.ts';
import { exists, namesInFolder, remove, replaceFile, textIn } from '../system/files.ts';
import { ensureStateFolder } from '../system/state-folder.ts';
import type { Git } from './git.ts';
import { alternatesOf } from './repository.ts';

/** The identity that stands for each server that is launched without a permissions file, whatever its roots. */
export const everyLocalServer = JSON.stringify({ roots: [] });

/** The file's name is a digest of the identity and the repository. */
export interface TrustRecord {
  version: 1;
  repository: string;
  fingerprint: string;
  /** Only for showing, as are `roots`. The first release did not store them. */
  identity?: string;
  /** Those of the client, on which the fingerprint depends. */
  roots?: readonly string[];
}

export function trustFile(stateFolder: string, identity: string, repository: string): string {
  return path.join(stateFolder, 'trust', `${sha256(JSON.stringify([identity, repository]))}.json`);
}

function recordIn(file: string): TrustRecord | undefined {
  const record = parseJsonIfValid(textIn(file) ?? '') as Partial<TrustRecord> | null | undefined;
  return record?.version === 1 && typeof record.repository === 'string' ? (record as TrustRecord) : undefined;
}

/** Whether the user has let these very hooks run for a client. */
export function isTrusted(identity: string, { repository, host }: Git, fingerprint: string): boolean {
  const isLocal = 'roots' in (JSON.parse(identity) as object);
  return [identity, ...(isLocal ? [everyLocalServer] : [])].some(
    (each) => recordIn(trustFile(host.runtime.stateFolder, each, repository.top))?.fingerprint === fingerprint,
  );
}

export function rememberTrust(identity: string, { repository: { top }, host }: Git, fingerprint: string): void {
  const { stateFolder } = host.runtime;
  const record: TrustRecord = { version: 1, repository: top, fingerprint, identity, roots: host.roots };
  ensureStateFolder(stateFolder, 'trust');
  replaceFile(trustFile(stateFolder, identity, top), JSON.stringify(record));
}

export function listTrust(stateFolder: string): (TrustRecord & { file: string })[] {
  const folder = path.join(stateFolder, 'trust');
  return namesInFolder(folder)
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => {
      const file = path.join(folder, name);
      const record = recordIn(file);
      return record ? [{ ...record, file }] : [];
    });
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
