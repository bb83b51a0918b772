import { ScopeError } from '../../base/errors.ts';
import type { Writable } from '../../guard/guard.ts';
import { refuseRoot, TreeJudge } from '../../guard/tree-judge.ts';
import { scanTree } from '../../journal/scan.ts';
import { changePaths, type ChangeContext, type TreeChange } from './context.ts';

export function deleteEntry(context: ChangeContext, target: Writable, recursive: boolean): Promise<TreeChange> {
  const { guard } = context;
  refuseRoot(guard, target);
  return changePaths(context, [target], async (commit, pace) => {
    const judge = new TreeJudge(guard);
    const before = await scanTree(target.real, pace, (entry) => {
      if (entry.path === '') return judge.require('write', target, entry);
      if (!recursive)
        throw new ScopeError(
          'invalid_request',
          `${guard.show(target.path)} is not empty. Pass \`recursive\`: true to delete it with all that it holds.`,
        );
      judge.requireOrConfirm(target, entry);
    });
    if (before.length === 0) throw guard.notFound(target);
    const summary = `delete ${target.path}`;
    judge.confirmProtected(summary, context.confirm);
    return {
      entries: before.length,
      undoId: await commit({ summary, steps: [{ path: target.real, before, after: [] }] }),
    };
  });
}
