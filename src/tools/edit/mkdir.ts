import { ScopeError } from '../../base/errors.ts';
import type { Writable } from '../../guard/checked-path.ts';
import type { LiveEntry } from '../../journal/entry.ts';
import { Transaction, type ChangeContext } from '../../journal/transaction.ts';
import type { TreeChange } from './rewrite.ts';

/** A folder that is there already is no failure, and no change. */
export function makeFolder(context: ChangeContext, target: Writable): Promise<TreeChange> {
  const { guard } = context;
  return Transaction.run(context, [target], async (transaction) => {
    const old = transaction.scanTop(target);
    if (old?.type === 'directory') return { entries: 0 };
    if (old)
      throw new ScopeError(
        'already_exists',
        `${guard.show(target.path)} already exists, and is not a folder. Choose another name.`,
      );
    const folder: LiveEntry = { path: '', type: 'directory', mode: 0o777 & ~transaction.umaskAt(target), size: 0 };
    return {
      entries: 1,
      undo_id: await transaction.commit({
        summary: `mkdir ${target.path}`,
        steps: [{ target, before: [], after: [folder] }],
      }),
    };
  });
}
