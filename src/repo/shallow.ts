import path from 'node:path';
import { ScopeError } from '../base/errors.ts';
import { restoreFiles, savedText, withScratchFolder } from '../system/git-files.ts';
import type { Git } from './git.ts';
import { findObjects } from './objects.ts';
import type { Delta, Snapshot } from './snapshot.ts';

const shallowFile = ({ repository }: Git): string => path.join(repository.commonDirectory, 'shallow');

/** The commits at which a shallow history ends. */
export function boundaryOf(git: Git, { files }: Snapshot): string[] {
  return savedText(files[shallowFile(git)] ?? '').match(/\w+/g) ?? [];
}

/** The parents that each commit names, whatever the boundary. They may be missing. */
export async function parentsOf(git: Git, commits: readonly string[]): Promise<Map<string, string[]>> {
  if (commits.length === 0) return new Map();
  const input = `${commits.join('\n')}\n`;
  const text = await git.text(['cat-file', '--batch'], { input, encoding: 'latin1' });
  const parents = new Map<string, string[]>();
  for (let at = 0; at < text.length;) {
    const start = text.indexOf('\n', at) + 1;
    const [id, , size] = text.slice(at, start - 1).split(' ');
    at = size === undefined ? start : start + Number(size) + 1;
    const [header] = text.slice(start, at).split('\n\n', 1);
    parents.set(id!, header!.match(/(?<=^parent )[\da-f]+$/gm) ?? []);
  }
  return parents;
}

/**
 * Gives the files of a delta's old side, with that part of the present boundary which must stay. Git cannot read a
 * history whose parents are missing, and later work or a reflog may hold one.
 */
export async function withNeededBoundary(
  git: Git,
  { before, after }: Delta,
  tips: () => Promise<string[]>,
): Promise<Snapshot['files']> {
  const old = boundaryOf(git, before);
  const dropped = boundaryOf(git, after).filter((id) => !old.includes(id));
  if (dropped.length === 0) return before.files;
  const input = [...(await tips()), ''].join('\n');
  const isWhole = (saved: string | undefined): Promise<boolean> =>
    withScratchFolder(async (scratch) => {
      const file = path.join(scratch, 'shallow');
      if (saved) restoreFiles([file], { [file]: saved });
      const options = { input, environment: { GIT_SHALLOW_FILE: file }, config: { 'core.commitGraph': 'false' } };
      return (await git.run(['rev-list', '--quiet', '--stdin'], options)).code === 0;
    });
  const file = shallowFile(git);
  if (await isWhole(before.files[file])) return before.files;

  const parents = await parentsOf(git, dropped);
  const present = new Set((await findObjects(git, [...parents.values()].flat())).map((object) => object?.id));
  const needed = dropped.filter((id) => parents.get(id)!.some((parent) => !present.has(parent)));
  const lines = [...old, ...needed].toSorted().map((id) => `${id}\n`);
  const saved = `${after.files[file]!.split(' ')[0]} ${btoa(lines.join(''))}`;
  if (await isWhole(saved)) return { ...before.files, [file]: saved };
  throw new ScopeError(
    'conflict',
    'Part of the history is missing, so the repository must stay shallow, and nothing was done. Run fetch --unshallow.',
  );
}
