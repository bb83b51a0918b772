import { ScopeError } from '../../base/errors.ts';
import type { Writable } from '../../guard/guard.ts';
import type { LiveEntry } from '../../journal/entry.ts';
import { scanTop } from '../../journal/scan.ts';
import { changePaths, type ChangeContext, type TreeChange } from './context.ts';

/** A folder that is there already is no failure, and no change. */
export function makeFolder(context: ChangeContext, target: Writable): Promise<TreeChange> {
  const { guard } = context;
  return changePaths(context, [target], async (commit) => {
    const old = scanTop(target.real);
    if (old?.type === 'directory') return { entries: 0 };
    if (old)
      throw new ScopeError(
        'already_exists',
        `${guard.show(target.path)} already exists, and is not a folder. Choose another name.`,
      );
    const folder: LiveEntry = { path: '', type: 'directory', mode: 0o777 & ~context.umask, size: 0 };
    return {
      entries: 1,
      undoId: await commit({
        summary: `mkdir ${target.path}`,
        steps: [{ path: target.real, before: [], after: [folder] }],
      }),
    };
  });
}
