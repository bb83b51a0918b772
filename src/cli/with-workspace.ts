import { warn } from '../base/log.ts';
import { recoverAtStart } from '../files/journal/active.ts';
import type { Launch } from '../workspace/launch.ts';
import { SharedRoots } from '../workspace/shared-roots.ts';
import { Workspace } from '../workspace/workspace.ts';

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
