import { onTestFinished } from 'vitest';
import { Engine } from '../../src/engine/engine.ts';
import { launchOf } from '../../src/engine/launch.ts';
import { Workspace } from '../../src/engine/workspace.ts';
import type { Sandbox } from './sandbox.ts';

/** An engine in the test's own process, for what no client can reach. */
export async function openWorkspace(sandbox: Sandbox, flags: Parameters<typeof launchOf>[0] = {}) {
  const engine = new Engine({ stateFolder: sandbox.state, warn: () => {} });
  const launch = { ...launchOf({ roots: [sandbox.root], ...flags }), environment: sandbox.env };
  const workspace = await Workspace.open(engine, launch);
  onTestFinished(() => (workspace.close(), engine.close()));
  return { engine, workspace, root: workspace.rootOf(workspace.guard.policy, sandbox.root) };
}
