import { warn } from '../base/log.ts';
import { SharedRoots } from '../catalog/shared-roots.ts';
import type { Launch } from '../engine/launch.ts';
import { Workspace } from '../engine/workspace.ts';
import { recoverAtStart } from '../journal/active.ts';

/** Runs a command that is its process's only client. */
export async function withWorkspace<Result>(
  launch: Launch,
  action: (workspace: Workspace) => Promise<Result>,
): Promise<Result> {
  const sharedRoots = new SharedRoots();
  const workspace = await Workspace.open(launch, sharedRoots);
  workspace.access.warnings.forEach(warn);
  await recoverAtStart();
  try {
    return await action(workspace);
  } finally {
    workspace.close();
    await sharedRoots.close();
  }
}
