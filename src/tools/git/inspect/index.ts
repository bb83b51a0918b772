import type { Context, GitReply } from '../context.ts';
import type { InspectingName } from '../table.ts';
import { blame } from './blame.ts';
import { diff, stashShow } from './diff.ts';
import { checkIgnore, grep, lsFiles, lsTree } from './files.ts';
import { history } from './history.ts';
import { describe, listMasked, listRefs, mergeBase, printMasked, reflog, revParse, worktreeList } from './refs.ts';
import { show } from './show.ts';
import { status } from './status.ts';

export type InspectorName = InspectingName | 'branch' | 'tag';

/** Each prints what git would, without what the client may not read. */
export const inspectors: Record<InspectorName, (context: Context) => Promise<GitReply>> = {
  status,
  diff,
  log: history,
  show,
  blame,
  grep,
  shortlog: history,
  describe,
  'reflog show': reflog,
  'rev-parse': revParse,
  'rev-list': history,
  'merge-base': mergeBase,
  'ls-files': lsFiles,
  'ls-tree': lsTree,
  'check-ignore': checkIgnore,
  remote: listMasked,
  'remote get-url': printMasked,
  'stash list': listMasked,
  'stash show': stashShow,
  'worktree list': worktreeList,
  branch: listRefs,
  tag: listRefs,
};
