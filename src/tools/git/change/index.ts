import type { CommandName, InspectingName } from '../table.ts';
import { planned } from './carry-out.ts';
import { clone } from './clone.ts';
import { merge, pick, rebase } from './merging.ts';
import { fetch, pull, push } from './network.ts';
import type { Changer } from './plan.ts';
import { branch, tag } from './refs.ts';
import { add, clean, commit, mv, rm } from './staging.ts';
import { stashApply, stashDrop, stashPush } from './stash.ts';
import { checkout, reset, restore, switchBranch } from './switching.ts';
import { init, worktreeAdd, worktreeRemove } from './worktrees.ts';

export type ChangerName = Exclude<CommandName, InspectingName>;

export const changers: Record<ChangerName, Changer> = {
  init: planned(init),
  add: planned(add),
  commit: planned(commit),
  branch: planned(branch),
  tag: planned(tag),
  rm: planned(rm),
  mv: planned(mv),
  restore: planned(restore),
  reset: planned(reset),
  clean: planned(clean),
  switch: planned(switchBranch),
  checkout: planned(checkout),
  'stash push': planned(stashPush),
  'stash apply': planned(stashApply),
  'stash pop': planned(stashApply),
  'stash drop': planned(stashDrop),
  'stash clear': planned(stashDrop),
  merge: planned(merge),
  rebase: planned(rebase),
  'cherry-pick': planned(pick),
  revert: planned(pick),
  'worktree add': worktreeAdd,
  'worktree remove': worktreeRemove,
  fetch: planned(fetch),
  pull,
  push: planned(push),
  clone,
};
