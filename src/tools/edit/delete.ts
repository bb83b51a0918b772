import { invalidRequest, toScopeError } from '../../base/errors.ts';
import type { Writable } from '../../guard/checked-path.ts';
import { refuseRoot } from '../../guard/tree-judge.ts';
import { Transaction, type ChangeContext } from '../../journal/transaction.ts';
import type { TreeChange } from './rewrite.ts';

export async function deleteEntry(context: ChangeContext, target: Writable, recursive: boolean): Promise<TreeChange> {
  const { guard } = context;
  refuseRoot(guard, target);
  const summary = `delete ${target.path}`;
  const remove = async (transaction: Transaction): Promise<TreeChange> => {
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
    return {
      entries: before.length,
      undo_id: await transaction.commit({ summary, steps: [{ target, before, after: [] }] }),
      notes: transaction.notes,
    };
  };
  try {
    return await Transaction.run(context, [target], remove);
  } catch (error) {
    if (!['ENOSPC', 'EDQUOT'].includes(toScopeError(error).details.errno as string)) throw error;
  }
  context.confirm(
    `The disk is too full to keep a copy for undo. Go ahead (${summary}) for good?`,
    'Ask the user to free some space, or to run it with `scopefs call delete JSON --yes`.',
  );
  return Transaction.unrecorded(context, [target], remove);
}
