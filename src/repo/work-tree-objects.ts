import path from 'node:path';
import { savedText, saveFiles, type SavedFiles } from '../system/git-files.ts';
import type { Git } from './git.ts';
import { findObjects } from './objects.ts';
import { blobsLeft } from './restore.ts';
import { noSnapshot } from './snapshot.ts';

/** The records of the linked work trees that one set of files has and another lacks. */
export function recordsOnlyIn({ repository }: Git, files: SavedFiles, others: SavedFiles): string[] {
  const folder = path.join(repository.commonDirectory, 'worktrees');
  return Object.keys(files).filter((file) => path.dirname(file) === folder && others[file] === undefined);
}

/** Empty if the record is too broken for git to read. */
async function ask(git: Git, record: string, args: string[]): Promise<string> {
  // That work tree's own config has not been judged, and may name a monitor.
  const options = { environment: { GIT_DIR: record }, config: { 'core.fsmonitor': '' }, encoding: 'latin1' } as const;
  const { code, stdout } = await git.run(args, options);
  return code === 0 ? stdout : '';
}

/** The blobs in a linked work tree's index that its HEAD does not hold. The work tree itself may be gone. */
export async function stagedIn(git: Git, record: string): Promise<string[]> {
  const [listing, head] = await Promise.all([
    ask(git, record, ['ls-files', '-z', '--stage', '-v']),
    ask(git, record, ['rev-parse', '--verify', '--quiet', 'HEAD^{commit}']),
  ]);
  const before = { ...noSnapshot(), entries: listing.split('\0').slice(0, -1), headId: head.trim() || undefined };
  return blobsLeft(git, { before, after: noSnapshot() });
}

/** What a `gc` may take once these records are gone: staged content, and what their own refs and reflogs lead to. */
export async function heldBy(git: Git, records: readonly string[]): Promise<string[]> {
  const ids: string[][] = [];
  for (const record of records) {
    const files: SavedFiles = {};
    for (const name of ['HEAD', 'logs', 'refs']) saveFiles(path.join(record, name), files);
    const texts = Object.values(files).map((saved) => savedText(saved));
    if (git.hasReftable) texts.push(await ask(git, record, ['rev-list', '--no-walk', '--all', '--reflog']));
    const named = new Set(texts.join('\n').match(/\b[\da-f]{40}(?:[\da-f]{24})?\b/g));
    const found = await findObjects(git, [...named, ...(await stagedIn(git, record))]);
    ids.push(found.flatMap((object) => object?.id ?? []));
  }
  return ids.flat();
}
