import { bisectLog } from '../change/bisect.ts';
import type { Context, GitReply } from '../context.ts';
import { inspectPatch } from '../patch-input.ts';
import type { InspectingName } from '../table.ts';
import { blame } from './blame.ts';
import { readSettings } from './config.ts';
import { diff, stashShow } from './diff.ts';
import { lfsFiles, lfsPatterns, sparseList, submoduleStatus } from './extensions.ts';
import { checkAttr, checkIgnore, grep, lsFiles, lsTree } from './files.ts';
import { history } from './history.ts';
import { catFile } from './objects.ts';
import { diffTree, formatPatch, rangeDiff } from './patches.ts';
import { reflog } from './reflog.ts';
import { countObjects, describe, listRefs, printMasked, revParse, worktreeList } from './refs.ts';
import { show } from './show.ts';
import { status } from './status.ts';

export type InspectorName = InspectingName | 'branch' | 'tag' | 'config' | 'apply' | 'lfs track';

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
  'diff-tree': diffTree,
  'format-patch': formatPatch,
  'range-diff': rangeDiff,
  'merge-base': printMasked,
  cherry: printMasked,
  'name-rev': printMasked,
  'show-branch': printMasked,
  'verify-commit': printMasked,
  'verify-tag': printMasked,
  'show-ref': printMasked,
  'symbolic-ref': printMasked,
  'count-objects': countObjects,
  version: printMasked,
  'bisect log': bisectLog,
  'lfs version': printMasked,
  'lfs ls-files': lfsFiles,
  'lfs track': lfsPatterns,
  'submodule status': submoduleStatus,
  'sparse-checkout list': sparseList,
  'cat-file': catFile,
  'check-attr': checkAttr,
  'for-each-ref': listRefs,
  config: readSettings,
  apply: inspectPatch,
  'ls-files': lsFiles,
  'ls-tree': lsTree,
  'check-ignore': checkIgnore,
  remote: printMasked,
  'remote get-url': printMasked,
  'stash list': printMasked,
  'stash show': stashShow,
  'worktree list': worktreeList,
  branch: listRefs,
  tag: listRefs,
};
