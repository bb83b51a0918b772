import { invalidRequest, toScopeError } from '../../base/errors.ts';
import { pacer } from '../../base/scheduling.ts';
import { andMore } from '../../base/text.ts';
import type { Writable } from '../../guard/checked-path.ts';
import { refuseRoot } from '../../guard/tree-judge.ts';
import { orAcrossDevices } from '../../journal/across-devices.ts';
import { Transaction, type ChangeContext, type Step } from '../../journal/transaction.ts';
import { refuseOverlaps } from './overlaps.ts';
import type { TreeChange } from './rewrite.ts';

type Deleted = TreeChange & { path: string };

export async function deleteEntries(context: ChangeContext, typed: string[], recursive: boolean): Promise<Deleted> {
  const { guard } = context;
  const pace = pacer(context.signal);
  const targets: Writable[] = [];
  for (const each of typed) {
    targets.push(guard.entry('write', each, { mayAsk: true, whole: true }));
    refuseRoot(guard, targets.at(-1)!);
    await pace();
  }
  refuseOverlaps(guard, targets, 'in `paths`', 'Name it once, or only the outer folder.');
  const { path } = targets[0]!;
  const summary = `delete ${path}${andMore(targets.length - 1)}`;
  const remove = async (transaction: Transaction, byCopy = false): Promise<Deleted> => {
    const { judge, notes } = transaction;
    const steps: Step[] = [];
    for (const target of targets) {
      const before = await transaction.scan(target, (entry) => {
        if (entry.path === '' && !entry.isGitDirectory) return judge.require('write', target, entry);
        if (!recursive)
          throw invalidRequest(
            `${guard.show(target.path)} is not empty. Pass \`recursive\`: true to delete it with all that it holds.`,
          );
        judge.requireOrConfirm(target, entry);
      });
      if (before.length === 0) throw guard.notFound(target);
      steps.push({ target, before, after: [] });
    }
    const entries = steps.reduce((sum, { before }) => sum + before.length, 0);
    return { path, entries, undo_id: await transaction.commit({ summary, steps, atOnce: { byCopy } }), notes };
  };
  try {
    return await orAcrossDevices((byCopy) => Transaction.run(context, targets, (open) => remove(open, byCopy)));
  } catch (error) {
    if (!['ENOSPC', 'EDQUOT'].includes(toScopeError(error).details.errno as string)) throw error;
  }
  context.confirm(
    `The disk is too full to keep a copy for undo. Go ahead (${summary}) for good?`,
    'Ask the user to free some space, or to run it with `scopefs call delete JSON --yes`.',
  );
  return Transaction.unrecorded(context, targets, remove);
}
