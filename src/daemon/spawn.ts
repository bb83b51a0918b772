import { once } from 'node:events';
import { limits } from '../base/limits.ts';
import { chooseEnvironment, type Environment } from '../system/environment.ts';
import { FileHandle } from '../system/file-handle.ts';
import { statOrNone } from '../system/files.ts';
import { builtFile } from '../system/installation.ts';
import { startProcess } from '../system/process.ts';
import { logFile } from './directory.ts';

/** The daemon outlives the host that caused it, so it gets none of that host's tokens. */
function daemonEnvironment(): Environment {
  const settings = Object.entries(process.env).filter(([name]) => name.startsWith('SCOPEFS_'));
  return { ...chooseEnvironment(process.env), ...(Object.fromEntries(settings) as Environment) };
}

/** Starts a daemon, and returns once it listens or has exited, as it does when another was quicker. */
export async function spawnDaemon(): Promise<void> {
  const isFull = (statOrNone(logFile())?.size ?? 0) > limits.daemonLogBytes;
  const command = { program: process.execPath, args: [builtFile('scopefs.cjs'), 'daemon', 'run'] };
  const { child } = FileHandle.open(logFile(), isFull ? 'w' : 'a').use((log) =>
    startProcess({ ...command, environment: daemonEnvironment(), log }),
  );
  try {
    await Promise.race([
      once(child.stdout!, 'data', { signal: AbortSignal.timeout(limits.daemonStartMs) }).catch(() => {}),
      once(child, 'exit'),
    ]);
  } finally {
    child.stdout!.destroy();
    child.unref();
  }
}
