import type { CommandName, InspectingName } from '../table.ts';
import { bisect } from './bisect.ts';
import { planned } from './carry-out.ts';
import { configureRemote, writeSetting } from './configuring.ts';
import { lfsTrack } from './lfs-track.ts';
import { lfsInstall, lfsPull } from './lfs.ts';
import { merge, pick, rebase } from './merging.ts';
import { askRemote, fetch, push, remoteUpdate } from './network.ts';
import { am, apply } from './patching.ts';
import type { Changer } from './plan.ts';
import { branch, tag } from './refs.ts';
import { sparseCheckout } from './sparse.ts';
import { add, clean, commit, mv, rm, updateIndex } from './staging.ts';
import { stashApply, stashBranch, stashDrop, stashPush } from './stash.ts';
import { clone, pull, submoduleAdd, submoduleInit, submoduleUpdate } from './submodules.ts';
import { checkout, reset, restore, switchBranch } from './switching.ts';
import { init, worktreeAdd, worktreePrune, worktreeRemove } from './worktrees.ts';

export type ChangerName = Exclude<CommandName, InspectingName>;

export const changers: Record<ChangerName, Changer> = {
  init,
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
  config: planned(writeSetting),
  'update-index': planned(updateIndex),
  apply: planned(apply),
  am: planned(am),
  'stash branch': planned(stashBranch),
  'worktree prune': worktreePrune,
  'bisect start': bisect,
  'bisect good': bisect,
  'bisect bad': bisect,
  'bisect skip': bisect,
  'bisect reset': bisect,
  'sparse-checkout init': planned(sparseCheckout),
  'sparse-checkout set': planned(sparseCheckout),
  'sparse-checkout add': planned(sparseCheckout),
  'sparse-checkout disable': planned(sparseCheckout),
  'remote add': planned(configureRemote),
  'remote set-url': planned(configureRemote),
  'remote rename': planned(configureRemote),
  'remote remove': planned(configureRemote),
  'remote show': planned(askRemote),
  'remote prune': planned(askRemote),
  'remote set-head': planned(askRemote),
  'remote update': planned(remoteUpdate),
  'ls-remote': planned(askRemote),
  'submodule init': submoduleInit,
  'submodule update': submoduleUpdate,
  'submodule add': submoduleAdd,
  'lfs install': planned(lfsInstall),
  'lfs track': lfsTrack,
  'lfs untrack': lfsTrack,
  'lfs pull': planned(lfsPull),
};
