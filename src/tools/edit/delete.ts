import { invalidRequest } from '../../base/errors.ts';
import type { Writable } from '../../guard/checked-path.ts';
import { refuseRoot } from '../../guard/tree-judge.ts';
import { Transaction, type ChangeContext } from '../../journal/transaction.ts';
import type { TreeChange } from './rewrite.ts';

export function deleteEntry(context: ChangeContext, target: Writable, recursive: boolean): Promise<TreeChange> {
  const { guard } = context;
  refuseRoot(guard, target);
  return Transaction.run(context, [target], async (transaction) => {
    const { judge } = transaction;
    const before = await transaction.scan(target, (entry) => {
      if (entry.path === '') return judge.require('write', target, entry);
      if (!recursive)
        throw invalidRequest(
          `${guard.show(target.path)} is not empty. Pass \`recursive\`: true to delete it with all that it holds.`,
        );
      judge.requireOrConfirm(target, entry);
    });
    if (before.length === 0) throw guard.notFound(target);
    const summary = `delete ${target.path}`;
    return {
      entries: before.length,
      undo_id: await transaction.commit({ summary, steps: [{ target, before, after: [] }] }),
    };
  });
}
