import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, statSync } from 'node:fs';
import { limits } from '../base/limits.ts';
import { chooseEnvironment } from '../system/environment.ts';
import { builtFile } from '../system/installation.ts';
import { logFile } from './directory.ts';

/** The daemon outlives the host that caused it, so it gets none of that host's tokens. */
function daemonEnvironment(): NodeJS.ProcessEnv {
  const settings = Object.entries(process.env).filter(([name]) => name.startsWith('SCOPEFS_'));
  return { ...chooseEnvironment(process.env), ...Object.fromEntries(settings) };
}

/** Starts a daemon, and returns once it listens or has exited, as it does when another was quicker. */
export async function spawnDaemon(): Promise<void> {
  const isFull = (statSync(logFile(), { throwIfNoEntry: false })?.size ?? 0) > limits.daemonLogBytes;
  const log = openSync(logFile(), isFull ? 'w' : 'a', 0o600);
  const child = spawn(process.execPath, [builtFile('scopefs.cjs'), 'daemon', 'run'], {
    env: daemonEnvironment(),
    stdio: ['ignore', 'pipe', log],
    detached: true,
    windowsHide: true,
  });
  closeSync(log);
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
