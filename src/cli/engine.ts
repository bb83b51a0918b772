import { setFlagsFromString } from 'node:v8';
import { lazy } from '../base/lazy.ts';
import { Engine } from '../engine/engine.ts';
import { Workspace } from '../engine/workspace.ts';
import type { Launch } from '../policy/launch.ts';
import { chosenStateFolder } from '../system/state-folder.ts';
import { warn } from './print.ts';
import { beforeSignalExit } from './signals.ts';

/** V8 lets garbage grow to several times the live heap. With a large root that is hundreds of megabytes. */
const keepHeapSmall = lazy(() => setFlagsFromString('--optimize-for-size --heap-growing-percent=15'));

/** Optimising a first search's code takes 200 ms of a core and saves 40. That pays only if a core is free for it. */
function pauseOptimizer(): () => void {
  setFlagsFromString('--no-opt');
  return () => setFlagsFromString('--opt');
}

/** The engine of a process that scopefs has to itself. */
export function createEngine(isShortLived = false): Engine {
  const hints = { onLargeRoot: keepHeapSmall, onFullCores: pauseOptimizer, isShortLived };
  const engine = new Engine({ stateFolder: chosenStateFolder(), warn }, hints);
  if (!isShortLived)
    engine.showQuestions = async (host) => (await import('../console/ask-in-browser.ts')).askInBrowser(engine, host);
  beforeSignalExit(() => engine.journal.close());
  return engine;
}

/** Runs a command that is its engine's only client. */
export async function withWorkspace<Result>(
  engine: Engine,
  launch: Launch,
  action: (workspace: Workspace) => Promise<Result>,
): Promise<Result> {
  const workspace = await Workspace.open(engine, launch);
  try {
    return await action(workspace);
  } finally {
    workspace.close();
    await engine.close();
  }
}
